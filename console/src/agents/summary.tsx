import { Grid, Group, SimpleGrid, Stack, Text, Textarea } from '@mantine/core';
import { useForm } from '@mantine/form';
import { api, client } from '../api/client';
import type { Agent, Usage } from '../api/types';
import { ChangeButton, ChangeForm } from '../ui/dialog';
import { count, label, money, moneys } from '../ui/format';
import { PolicyLink } from '../ui/links';
import { Facts, Figure, Section } from '../ui/page';
import { Empty, Loaded } from '../ui/states';
import { Id, Meter, Time } from '../ui/values';
import { EditForm, keyIn, PUBLIC_KEY_FIELD } from './agent-forms';
import { RevokeButton } from './revoke';

export function Summary({ agent }: { agent: Agent }) {
  const usage = api.useQuery(
    'get',
    '/v1/agents/{id}/usage',
    { params: { path: { id: agent.id } } },
    { refetchInterval: 15_000 },
  );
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

const WINDOWS = new Map([
  [1, 'this second'],
  [60, 'this minute'],
  [3600, 'this hour'],
  [86_400, 'today'],
  [604_800, 'this week'],
]);
const LONGEST_MONTH = 31 * 86_400;

function windowOf(seconds: number | null): string {
  if (seconds === null) return 'in all';
  return WINDOWS.get(seconds) ?? (seconds > LONGEST_MONTH ? 'this year' : 'this month');
}

function LimitMeter({ policy, version, target, limit, remaining, reset_at, period }: Usage['limits'][number]) {
  const used = limit - remaining;
  const name = (
    <>
      {target ?? 'All intents'}, under <PolicyLink name={policy} version={version} />
      <Text size="xs" c="dimmed">
        {reset_at ? (
          <>
            Resets <Time at={reset_at} />
          </>
        ) : (
          'Never resets'
        )}
      </Text>
    </>
  );
  return (
    <Meter
      name={name}
      value={`${count(used)} of ${count(limit)} ${windowOf(period)}`}
      parts={[{ share: limit ? used / limit : 1, color: remaining ? 'var(--allowed)' : 'var(--denied)' }]}
    />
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
      <Facts
        of={{
          'May sign': (
            <Group gap="2px 12px">
              {policies.length ? policies.map((name) => <PolicyLink key={name} name={name} />) : 'Nothing'}
            </Group>
          ),
          Groups: groups.join(', ') || 'None',
          Billing: billing ? `${label(billing.method)}, ${billing.id}` : 'None, so priced calls are denied',
          Attributes: Object.keys(attributes).length > 0 && <span className="mono">{JSON.stringify(attributes)}</span>,
          Added: <Time at={created_at} />,
        }}
      />
    </Section>
  );
}

const Key = ({ agent: { id, key_thumbprint, key_revoked } }: { agent: Agent }) => (
  <Section
    title="Key fingerprint"
    actions={
      <>
        <ChangeButton label="Replace" title={`Replace the key of ${id}`} size="compact-sm">
          <ReplaceKeyForm id={id} />
        </ChangeButton>
        {!key_revoked && (
          <RevokeButton
            label="Revoke the key"
            title={`Revoke the key of ${id}`}
            size="compact-sm"
            subject={{ key_thumbprint }}
          >
            The key never signs again.
          </RevokeButton>
        )}
      </>
    }
  >
    <Id name="fingerprint">{key_thumbprint}</Id>
  </Section>
);

function ReplaceKeyForm({ id }: { id: string }) {
  const form = useForm({ initialValues: { public_key: '' } });
  const replace = async () =>
    client.PATCH('/v1/agents/{id}', { params: { path: { id } }, body: { public_key: keyIn(form.values.public_key) } });
  return (
    <ChangeForm action="Replace the key" danger submit={replace} form={form} done="The key is replaced.">
      <Text>A new key ends the agent’s tokens and agreements.</Text>
      <Textarea {...PUBLIC_KEY_FIELD} data-autofocus {...form.getInputProps('public_key')} />
    </ChangeForm>
  );
}
