import { Text } from '@mantine/core';
import type { Usage } from '../api/types';
import { count, plural } from '../ui/format';
import { PolicyLink } from '../ui/links';
import { Meter, Timestamp } from '../ui/values';

const DAY = 86_400;
const UNITS = Object.entries({ day: DAY, hour: 3600, minute: 60 });

/** By their length in seconds. */
const WINDOWS = new Map([
  [1, 'this second'],
  [60, 'this minute'],
  [3600, 'this hour'],
  [DAY, 'today'],
  [7 * DAY, 'this week'],
  ...[28, 29, 30, 31].map((days) => [days * DAY, 'this month'] as const),
  ...[365, 366].map((days) => [days * DAY, 'this year'] as const),
]);

/** The wait that a policy sets between calls can have any length. */
function waitOf(seconds: number): string {
  const [unit, length] = UNITS.find(([, length]) => seconds % length === 0) ?? ['second', 1];
  return `every ${plural(seconds / length, unit)}`;
}

const windowOf = (seconds: number | null): string =>
  seconds === null ? 'in all' : (WINDOWS.get(seconds) ?? waitOf(seconds));

export function LimitMeter({ policy, version, target, limit, remaining, reset_at, period }: Usage['limits'][number]) {
  const used = limit - remaining;
  const name = (
    <>
      {target ?? 'All intents'}, under <PolicyLink name={policy} version={version} />
      <Text size="xs" c="dimmed">
        {reset_at ? (
          <>
            Resets <Timestamp at={reset_at} />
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
      parts={[{ fraction: limit ? used / limit : 1, color: remaining ? 'var(--allowed)' : 'var(--denied)' }]}
    />
  );
}
