/** The length of a count's window or of a fee's period, in one spelling, so that two can be compared. */
import { Duration } from 'luxon';
import { DAY, HOUR, MINUTE, SECOND } from '../time.js';
import type { TimeUnit } from './model.js';

export interface Length {
  /** A unit's name where one fits, as `week` does for `P7D`, and otherwise ISO 8601. */
  name: string;
  /** Months are of the calendar, and so are kept apart from fixed time. */
  months: number;
  milliseconds: number;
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

const UNITS = new Map(
  Object.keys(USUAL_LENGTH).map((name) => [plainly(Duration.fromObject({ [name]: 1 })).name, name]),
);

function plainly(duration: Duration): Length {
  const months = duration.years * 12 + duration.months;
  const milliseconds = duration.set({ years: 0, months: 0 }).toMillis();
  return { name: `P${months}MT${milliseconds / SECOND}S`, months, milliseconds };
}

/** `text` is a unit of time or an ISO 8601 duration. */
export function lengthOf(text: string): Length {
  const length = plainly(isTimeUnit(text) ? Duration.fromObject({ [text]: 1 }) : Duration.fromISO(text));
  return { ...length, name: UNITS.get(length.name) ?? length.name };
}

export const usualMilliseconds = ({ months, milliseconds }: Length): number =>
  Math.floor(months / 12) * USUAL_LENGTH.year + (months % 12) * USUAL_LENGTH.month + milliseconds;
