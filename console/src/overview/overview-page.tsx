import { Group, Progress, SegmentedControl, SimpleGrid, Stack, Text } from '@mantine/core';
import { lazy, Suspense } from 'react';
import { useOverview } from '../api/queries';
import type { Overview } from '../api/types';
import { useIsAdmin } from '../session/session';
import { stepsDone } from '../setup/progress';
import { count, money, plural } from '../ui/format';
import { AgentLink, auditPath, LinkButton, To } from '../ui/links';
import { Figure, Page, Section } from '../ui/page';
import { Empty, Loaded } from '../ui/states';
import { Notice } from '../ui/status';
import { useUrlChoice } from '../ui/url-state';
import { Meter, Timestamp } from '../ui/values';
import { Attention } from './attention';

// Loaded lazily, so that the numbers show before the charting library arrives.
const Charts = lazy(() => import('./charts'));

const RANGES = { hour: 'Hour', day: '24 hours', week: '7 days', month: '30 days' };
const percent = new Intl.NumberFormat('en', { style: 'percent', maximumFractionDigits: 1 });

export default function OverviewPage() {
  const [range, setRange] = useUrlChoice('range', ['day', 'hour', 'week', 'month']);
  const query = useOverview(range);
  const periods = Object.entries(RANGES).map(([value, label]) => ({ value, label }));
  return (
    <Page
      title="Overview"
      about="How agents are keeping to your terms."
      actions={<SegmentedControl aria-label="Period" data={periods} value={range} onChange={setRange} />}
    >
      <Loaded query={query}>
        {(overview) => (
          <>
            {!overview.setup.call_allowed && <Welcome setup={overview.setup} />}
            {overview.uncounted_records > 0 && (
              <Notice tone="info">
                The totals are catching up, and leave out {plural(overview.uncounted_records, 'record')} for now.
              </Notice>
            )}
            <Totals {...overview} />
            <Attention {...overview} />
            <Traffic {...overview} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Welcome({ setup }: Pick<Overview, 'setup'>) {
  const steps = stepsDone(setup);
  const done = steps.filter(Boolean).length;
  if (!useIsAdmin()) return null;
  return (
    <Section
      title="Get to a first allowed call"
      about="Describe your service, say what agents may do, and let one in. It takes a few minutes."
      actions={<LinkButton to="/setup">{done ? 'Continue setting up' : 'Start setting up'}</LinkButton>}
    >
      <Group wrap="nowrap">
        <Progress value={(100 * done) / steps.length} flex={1} aria-label="Steps done" />
        <Text c="dimmed">
          {done} of {steps.length} steps
        </Text>
      </Group>
    </Section>
  );
}

function Totals({ calls: { allowed, denied }, charges, ledger, from }: Overview) {
  const shareOf = (calls: number) =>
    allowed + denied ? `${percent.format(calls / (allowed + denied))} of calls` : 'No calls';
  return (
    <SimpleGrid cols={{ base: 2, sm: 4 }} className="card" spacing="lg">
      <Figure name="Allowed" note={shareOf(allowed)}>
        {count(allowed)}
      </Figure>
      <Figure
        name="Denied"
        note={denied ? <To path={auditPath({ allowed: 'false', from })}>{shareOf(denied)}</To> : shareOf(denied)}
      >
        {count(denied)}
      </Figure>
      <Figure name="Charged" note="Less credits">
        {charges.length ? charges.map((charge) => <div key={charge.currency}>{money(charge)}</div>) : '0'}
      </Figure>
      <Figure
        name="Ledger records"
        note={
          <To path={`/audit/${ledger.size - 1}`}>
            Latest <Timestamp at={ledger.latest_at} />
          </To>
        }
      >
        {count(ledger.size)}
      </Figure>
    </SimpleGrid>
  );
}

function Traffic(overview: Overview) {
  const { calls, denials, busiest_agents, charges } = overview;
  const mostCalls = Math.max(...busiest_agents.map(({ allowed, denied }) => allowed + denied));
  if (calls.allowed + calls.denied + charges.length === 0) {
    return (
      <Section title="Calls">
        <Empty title="No calls in this period">
          Calls appear here as agents make them. Choose a longer period to see earlier ones.
        </Empty>
      </Section>
    );
  }
  return (
    <>
      <Suspense fallback={<div className="card" style={{ height: 320 }} aria-busy />}>
        <Charts {...overview} />
      </Suspense>
      <SimpleGrid cols={{ base: 1, lg: 2 }} spacing="lg">
        <Section title="Denials by reason">
          {!denials.length && <Empty title="Nothing was denied">Every call in this period kept to its terms.</Empty>}
          <Stack gap="sm">
            {denials.map((denial) => (
              <Meter
                key={denial.code}
                name={denial.reason}
                value={count(denial.count)}
                parts={[{ fraction: denial.count / calls.denied, color: 'var(--denied)' }]}
              />
            ))}
          </Stack>
        </Section>
        <Section title="Busiest agents">
          <Stack gap="sm">
            {busiest_agents.map(({ agent_id, allowed, denied }) => (
              <Meter
                key={agent_id}
                name={<AgentLink id={agent_id} />}
                value={`${count(allowed)} allowed, ${count(denied)} denied`}
                parts={[
                  { fraction: allowed / mostCalls, color: 'var(--allowed)' },
                  { fraction: denied / mostCalls, color: 'var(--denied)' },
                ]}
              />
            ))}
          </Stack>
        </Section>
      </SimpleGrid>
    </>
  );
}
