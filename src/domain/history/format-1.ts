/** The code that is needed only to read what format 1 stored. Its records otherwise have the shapes of format 2. */

import { MINUTE } from '../../lib/time.js';
import type { DedupKeyRow } from '../kernel/rows.js';
import { FORMAT_1_ZONES } from './format-1-zones.js';

const [FIRST_MINUTE, END] = [Date.UTC(2023, 0), Date.UTC(2031, 0)];

let zones: Map<string, number[][]> | undefined;

function readZones(): Map<string, number[][]> {
  return new Map(
    FORMAT_1_ZONES.split('\n').flatMap((line) => {
      const [names = [], changes = []] = line.split(' | ').map((part) => part.split(' '));
      const offsets = changes.map((change) => change.split(':').map(Number));
      return names.map((name) => [name.toLowerCase(), offsets] as const);
    }),
  );
}

/** For a record that does not say by which offset it was decided. Undefined if the zone or the year is not listed. */
export function shippedOffset(timeZone: string, now: number): number | undefined {
  const minute = (now - FIRST_MINUTE) / MINUTE;
  return now < END
    ? (zones ??= readZones()).get(timeZone.toLowerCase())?.findLast(([from = 0]) => from <= minute)?.[1]
    : undefined;
}

/** Format 1 kept the whole first answer with an idempotency key, and its record may have been pruned since. */
export const storedAnswerOf = ({ value, record }: DedupKeyRow): object | undefined =>
  value?.answer && { ...value.answer, record };
