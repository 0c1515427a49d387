import { Button, Group, SimpleGrid, Stack, Text, Title } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { client, dataOf, withPolicy } from '../api/client';
import type { DraftReplay } from '../api/types';
import { count, label, money, moneys, plural } from '../ui/format';
import { AgentLink, RecordLink } from '../ui/links';
import { Figure } from '../ui/page';
import { ErrorAlert } from '../ui/states';
import { Notice } from '../ui/status';
import { titleOfCode } from '../ui/verdict';

const CHANGES = ['newly_denied', 'newly_allowed', 'charged_otherwise'];
const EXAMPLES_OF_EACH = 2;

/** A replay reads a week of records, so it runs when asked, not at each edit. */
export function LastWeek({ name, text, disabled }: { name: string; text: string; disabled: boolean }) {
  const replay = useMutation({
    mutationFn: (policy: string) =>
      dataOf(client.POST('/v1/policies/{name}/replay', { params: { path: { name } }, ...withPolicy(policy) })),
  });
  const isCurrent = replay.variables === text;
  if (isCurrent && replay.data) return <Outcome {...replay.data} />;
  return (
    <Stack gap="sm">
      <Text c="dimmed">
        Decide the last 7 days of calls again, as if agents had signed this draft. Nothing is changed.
      </Text>
      {isCurrent && replay.error && <ErrorAlert error={replay.error} />}
      <Group>
        <Button variant="light" disabled={disabled} loading={replay.isPending} onClick={() => replay.mutate(text)}>
          Replay last week
        </Button>
      </Group>
    </Stack>
  );
}

function Outcome({ replayed, changed, newly_denied, newly_allowed, charged_otherwise, totals, examples }: DraftReplay) {
  if (!replayed)
    return (
      <Notice tone="plain">
        No call was made under this policy in the last 7 days, so there is nothing to compare.
      </Notice>
    );
  if (!changed) return <Notice tone="good">This draft changes none of last week’s {plural(replayed, 'call')}.</Notice>;
  return (
    <Stack>
      <Notice tone="warn">
        This draft changes {count(changed)} of last week’s {plural(replayed, 'call')}.
      </Notice>
      <SimpleGrid cols={3}>
        <Figure name="Newly denied">{count(newly_denied)}</Figure>
        <Figure name="Newly allowed">{count(newly_allowed)}</Figure>
        <Figure name="Priced otherwise">{count(charged_otherwise)}</Figure>
      </SimpleGrid>
      {totals.map(({ currency, recorded, draft }) => (
        <Text key={currency}>
          Charges would have been <b>{money({ amount: draft, currency })}</b>, against{' '}
          {money({ amount: recorded, currency })}.
        </Text>
      ))}
      <Title order={3}>For example</Title>
      {CHANGES.flatMap((kind) => examples.filter(({ change }) => change === kind).slice(0, EXAMPLES_OF_EACH)).map(
        (example) => (
          <div key={example.record}>
            <Text>
              <RecordLink index={example.record} /> by <AgentLink id={example.agent_id} />
            </Text>
            <Text c="dimmed">{changeIn(example)}</Text>
          </div>
        ),
      )}
    </Stack>
  );
}

function changeIn({ change, recorded, draft }: DraftReplay['examples'][number]): string {
  if (change === 'charged_otherwise')
    return `${moneys(draft.charges, 'Free')}, not ${moneys(recorded.charges, 'free')}`;
  return change === 'newly_denied' ? `Newly denied. ${titleOfCode(draft.code)}` : label(change);
}
