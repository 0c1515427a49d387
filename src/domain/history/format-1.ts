/** The code that is needed only to read what format 1 stored. Its records otherwise have the shapes of format 2. */

import { runtimeOffset } from '../../lib/odrl/evaluate/calendar.js';
import { MINUTE } from '../../lib/time.js';
import { versionId } from '../kernel/ids.js';
import type { DedupKeyRow, ServiceRow } from '../kernel/rows.js';
import type { State } from '../kernel/state.js';
import { EARLIER_FORMAT_1_ZONES, FORMAT_1_ZONES } from './format-1-zones.js';

const [FIRST_MINUTE, END] = [Date.UTC(2023, 0), Date.UTC(2031, 0)];

function readZones(table: string): Map<string, number[][]> {
  return new Map(
    table.split('\n').flatMap((line) => {
      const [names = [], changes = []] = line.split(' | ').map((part) => part.split(' '));
      const offsets = changes.map((change) => change.split(':').map(Number));
      return names.map((name) => [name.toLowerCase(), offsets] as const);
    }),
  );
}

/** Undefined if the zone or the year is not known. */
export type ZoneSource = (timeZone: string, now: number) => number | undefined;

function sourceFor(table: string): ZoneSource {
  let zones: Map<string, number[][]> | undefined;
  return (timeZone, now) => {
    const minute = (now - FIRST_MINUTE) / MINUTE;
    const changes = now < END ? (zones ??= readZones(table)).get(timeZone.toLowerCase()) : undefined;
    return changes?.findLast(([from = 0]) => from <= minute)?.[1];
  };
}

/** For a record that does not say by which offset it was decided. */
export const shippedOffset = sourceFor(FORMAT_1_ZONES);

/** Format 1 was decided by whichever zone rules its server's Node had. If those were not the shipped ones, they were likely these. */
export const OTHER_ZONE_SOURCES: readonly ZoneSource[] = [sourceFor(EARLIER_FORMAT_1_ZONES), runtimeOffset];

/** Format 1 kept the whole first answer with an idempotency key, and its record may have been pruned since. */
export const storedAnswerOf = ({ value, record }: DedupKeyRow): object | undefined =>
  value?.answer && { ...value.answer, record };

/** Format 1 gave each renewal the server's default life, however short the first token's was. */
export const renewalsCouldGrow = ({ format }: ServiceRow): boolean => format === 1;

/**
 * The ends that a policy's record implies. Format 1 kept one grace period, for the version before the newest. Its tables
 * forgot any earlier one, so such a version is taken to have ended when its successor was published.
 */
export function endsInFormat1(
  state: State,
  { policy, version, grace_until }: { policy: string; version: number; grace_until: string | null },
): { version: number; at: number }[] {
  const replacedAt = (number: number): number => state.versions.require(versionId(policy, number + 1)).published_at;
  return [version - 1, version - 2]
    .filter((number) => number > 0)
    .map((number) => ({
      version: number,
      at: number === version - 1 && grace_until !== null ? Date.parse(grace_until) : replacedAt(number),
    }));
}
