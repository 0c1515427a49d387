/** Rates are counted in fixed UTC windows: calendar months and years, and weeks that start on Monday. */
import { DateTime } from 'luxon';
import type { TimeUnit } from '../../lib/odrl/model.js';
import { DAY, HOUR, MINUTE, SECOND, timestamp } from '../../lib/time.js';

export interface Window {
  start: number;
  end: number;
  /** `end`, in RFC 3339. */
  resetAt: string;
}

/** For comparing rates and for a token's `lmt`. */
export const USUAL_LENGTH: Record<TimeUnit, number> = {
  second: SECOND,
  minute: MINUTE,
  hour: HOUR,
  day: DAY,
  week: 7 * DAY,
  month: 30 * DAY,
  year: 365 * DAY,
};

export const isTimeUnit = (unit: string): unit is TimeUnit => Object.hasOwn(USUAL_LENGTH, unit);

const latest = new Map<TimeUnit, Window>();

export function windowAt(unit: TimeUnit, now: number): Window {
  const known = latest.get(unit);
  if (known && known.start <= now && now < known.end) return known;
  const first = DateTime.fromMillis(now, { zone: 'utc' }).startOf(unit);
  const end = first.plus({ [unit]: 1 }).toMillis();
  const window = { start: first.toMillis(), end, resetAt: timestamp(end) };
  latest.set(unit, window);
  return window;
}
