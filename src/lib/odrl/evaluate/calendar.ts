import { LRUCache } from 'lru-cache';
import { DateTime, Duration, IANAZone } from 'luxon';
import { DAY, SECOND } from '../../time.js';

/** The end of RFC 3339's years. A longer duration ends here. */
const END_OF_TIME = Date.UTC(9999, 11, 31, 23, 59, 59);

/** When a duration that starts at some time ends. Months and years go by the UTC calendar. */
export function endAfter(iso: string): (start: number) => number {
  const duration = Duration.fromISO(iso);
  const length = duration.toMillis();
  const byCalendar = duration.months !== 0 || duration.years !== 0;
  return (start) => {
    const end = byCalendar ? DateTime.fromMillis(start, { zone: 'utc' }).plus(duration).toMillis() : start + length;
    return end < END_OF_TIME ? Math.round(end) : END_OF_TIME;
  };
}

const latestOffsets = new LRUCache<string, { second: number; minutes: number }>({ max: 1000 });

/** Minutes ahead of UTC, by Node's own list of zones; NaN if it lacks this one. Asking is slow, so an answer is kept for its second. */
export function runtimeOffset(timeZone: string, now: number): number {
  const second = Math.floor(now / SECOND);
  let latest = latestOffsets.get(timeZone);
  if (latest?.second !== second)
    latestOffsets.set(timeZone, (latest = { second, minutes: IANAZone.create(timeZone).offset(now) }));
  return latest.minutes;
}

const modulo = (value: number, divisor: number): number => ((value % divisor) + divisor) % divisor;

/** Milliseconds since midnight. `wallClock` is a zone's time, read as if it were UTC. */
export const timeOfDayAt = (wallClock: number): number => modulo(wallClock, DAY);

/** Monday is 1. The epoch fell on a Thursday. */
export const dayOfWeekAt = (wallClock: number): number => modulo(Math.floor(wallClock / DAY) + 3, 7) + 1;
