/** Times are epoch milliseconds in the code and the tables, and RFC 3339 in answers and records. */

import { LRUCache } from 'lru-cache';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** How far another party's clock may be from ours. It never extends a token or delays a revocation. */
export const CLOCK_LEEWAY = 30 * SECOND;

// A commit's records share their few times, and writing one is slow.
const written = new LRUCache<number, string>({
  max: 16,
  memoMethod: (time) => new Date(time).toISOString().replace('.000Z', 'Z'),
});

export const timestamp = (time: number): string => written.memo(time);

export const timestampOrNull = (time: number | null): string | null => (time === null ? null : timestamp(time));
