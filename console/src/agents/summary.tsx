import { Grid, Group, SimpleGrid, Stack } from '@mantine/core';
import { useUsage } from '../api/queries';
import type { Agent } from '../api/types';
import { ChangeButton } from '../ui/dialog';
import { count, label, money, moneys } from '../ui/format';
import { PolicyLink } from '../ui/links';
import { FactList, Figure, Section } from '../ui/page';
import { Empty, Loaded } from '../ui/states';
import { Timestamp } from '../ui/values';
import { EditForm } from './agent-forms';
import { Key } from './key';
import { LimitMeter } from './limit-meter';

export function AgentSummary({ agent }: { agent: Agent }) {
  const usage = useUsage(agent.id);
  return (
    <Stack gap="lg">
      <div className="card">
        <Loaded query={usage}>
          {({ balances, charges, credit_limit, duties }) => (
            <SimpleGrid cols={{ base: 2, sm: 4 }}>
              <Figure name="Owes" note="Charges less payments">
                {moneys(balances, '0')}
              </Figure>
              <Figure name="Credit limit">{credit_limit ? money(credit_limit) : 'None'}</Figure>
              <Figure name="Charged so far">{moneys(charges, '0')}</Figure>
              <Figure name="Open duties">{count(duties.filter(({ state }) => state !== 'fulfilled').length)}</Figure>
            </SimpleGrid>
          )}
        </Loaded>
      </div>
      <Grid gap="lg">
        <Grid.Col span={{ base: 12, md: 6 }}>
          <Section title="Usage against limits">
            {usage.data?.limits.length === 0 && (
              <Empty title="No limit applies">
                Limits show here once the agent has signed current terms that set one.
              </Empty>
            )}
            {usage.data?.limits.map((limit, at) => (
              <LimitMeter key={at} {...limit} />
            ))}
          </Section>
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 6 }}>
          <Stack gap="lg">
            <Account agent={agent} />
            <Key agent={agent} />
          </Stack>
        </Grid.Col>
      </Grid>
    </Stack>
  );
}

function Account({ agent }: { agent: Agent }) {
  const { id, policies, groups, billing, attributes, created_at } = agent;
  return (
    <Section
      title="Terms and billing"
      actions={
        <ChangeButton label="Edit" title={`Edit ${id}`} size="compact-sm" wide>
          <EditForm agent={agent} />
        </ChangeButton>
      }
    >
      <FactList
        of={{
          'May sign': (
            <Group gap="2px 12px">
              {policies.length ? policies.map((name) => <PolicyLink key={name} name={name} />) : 'Nothing'}
            </Group>
          ),
          Groups: groups.join(', ') || 'None',
          Billing: billing ? `${label(billing.method)}, ${billing.id}` : 'None, so priced calls are denied',
          Attributes: Object.keys(attributes).length > 0 && <span className="mono">{JSON.stringify(attributes)}</span>,
          Added: <Timestamp at={created_at} />,
        }}
      />
    </Section>
  );
}
