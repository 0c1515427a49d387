import { DateTime, Duration, IANAZone } from 'luxon';
import { DAY, MINUTE, SECOND } from '../../time.js';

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

/** The wall clock of a zone, as if it were UTC. Asking a zone is slow, so its answer is kept for the second. */
function wallClock(timeZone: string | undefined): (now: number) => number {
  if (timeZone === undefined) return (now) => now;
  const zone = IANAZone.create(timeZone);
  let asked = NaN;
  let offset = 0;
  return (now) => {
    const second = Math.floor(now / SECOND);
    if (second !== asked) [asked, offset] = [second, zone.offset(now) * MINUTE];
    return now + offset;
  };
}

const modulo = (value: number, divisor: number): number => ((value % divisor) + divisor) % divisor;

/** Milliseconds since midnight. */
export function timeOfDayIn(timeZone: string | undefined): (now: number) => number {
  const local = wallClock(timeZone);
  return (now) => modulo(local(now), DAY);
}

/** Monday is 1. The epoch fell on a Thursday. */
export function dayOfWeekIn(timeZone: string | undefined): (now: number) => number {
  const local = wallClock(timeZone);
  return (now) => modulo(Math.floor(local(now) / DAY) + 3, 7) + 1;
}
