/**
 * Rates are counted in fixed windows that follow the clock, in UTC or in a count's own zone. Months are calendar months,
 * weeks start on Monday, and a window of any other length starts at a multiple of that length since 1970.
 */
import { LRUCache } from 'lru-cache';
import type { EvaluationContext } from '../../lib/odrl/evaluate/facts.js';
import { type Length, lengthOf, USUAL_LENGTH, usualMilliseconds } from '../../lib/odrl/length.js';
import type { Comparison } from '../../lib/odrl/model.js';
import { DAY, MINUTE } from '../../lib/time.js';

/** What a counter holds: calls `ever`, `metered` milliseconds, the time of the `last` call, or calls in a window. */
export type Measure = string;

export interface Window extends Length {
  timeZone: string | undefined;
}

export interface Clock extends Pick<EvaluationContext, 'now'> {
  offsetOf(timeZone: string, at?: number): number;
}

const FIRST_MONDAY = 4 * DAY;

export const measureOfCount = ({ unit, timeZone }: Comparison): Measure =>
  unit === undefined ? 'ever' : [lengthOf(unit).name, timeZone ?? []].flat().join(' ');

const windows = new LRUCache<Measure, Window>({
  max: 1000,
  memoMethod(measure) {
    const [length = '', timeZone] = measure.split(' ');
    return { ...lengthOf(length), timeZone };
  },
});

export const hasWindow = (measure: Measure): boolean =>
  measure !== 'ever' && measure !== 'metered' && measure !== 'last';

export const windowOf = (measure: Measure): Window | undefined =>
  hasWindow(measure) ? windows.memo(measure) : undefined;

/** About how long a counter goes on before it starts again. */
export function usualLengthOf(measure: Measure): number {
  const window = windowOf(measure);
  return window ? usualMilliseconds(window) : measure === 'last' ? 0 : Infinity;
}

/** The start and the end of the window that holds a time. All three are a zone's time, read as if it were UTC. */
export function boundsAt({ months, milliseconds }: Length, wallClock: number): [start: number, end: number] {
  if (months) {
    const date = new Date(wallClock);
    const month = (date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth();
    const first = month - (month % months);
    return [Date.UTC(1970, first), Date.UTC(1970, first + months)];
  }
  const origin = milliseconds % USUAL_LENGTH.week ? 0 : FIRST_MONDAY;
  const start = origin + Math.floor((wallClock - origin) / milliseconds) * milliseconds;
  return [start, start + milliseconds];
}

/** When the window that is now open ends. */
export function endOfWindow(window: Window, clock: Clock): number {
  const { timeZone, months, milliseconds } = window;
  // A zone that Node has dropped since it was published still needs its limit, so it is taken as UTC.
  const aheadAt = (at?: number): number => (timeZone === undefined ? 0 : (clock.offsetOf(timeZone, at) || 0) * MINUTE);
  const ahead = aheadAt();
  const [, end] = boundsAt(window, clock.now + ahead);
  if (!months && milliseconds < DAY) return end - ahead;
  // The clocks may change before the window ends. If they skip its very end, it ends as they do.
  const later = aheadAt(end - ahead);
  return later !== ahead && end - later > clock.now && aheadAt(end - later) === later ? end - later : end - ahead;
}
