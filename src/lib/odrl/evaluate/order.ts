/** One value of a fact against one value of a policy. The policy's value decides how the fact is read. */
import Big from 'big.js';
import type { Value } from '../model.js';
import { readValueAs } from '../values.js';
import { endAfter } from './calendar.js';
import { Span } from './facts.js';

/** Negative when the fact is less, zero when it is equal, and undefined when the two cannot be compared. */
export type Comparator = (fact: unknown) => number | undefined;

/** Empty text states nothing. */
export const nonEmptyText = (fact: unknown): string | undefined =>
  typeof fact === 'string' && fact ? fact : undefined;

export const isOrdered = ({ type }: Value): boolean => type !== 'text' && type !== 'boolean' && type !== 'dailyWindow';

export function orderAgainst(value: Value): Comparator {
  switch (value.type) {
    case 'text':
      return (fact) => (nonEmptyText(fact) === undefined ? undefined : Number(fact !== value.text));
    case 'boolean':
      return (fact) => {
        const flag = readValueAs(fact, 'boolean');
        return flag?.type === 'boolean' ? Number(flag.boolean !== value.boolean) : undefined;
      };
    case 'number':
      return againstNumber(value.decimal);
    case 'time':
      return (fact) => againstStretch(timeOf(fact), value.from, value.until);
    case 'timeOfDay':
      return (fact) => againstStretch(timeOfDayOf(fact), value.milliseconds, value.milliseconds + 1);
    case 'dailyWindow':
      return (fact) => {
        const time = timeOfDayOf(fact)?.from;
        if (time === undefined) return undefined;
        const { start, end } = value;
        return Number(!(start <= end ? time >= start && time < end : time >= start || time < end));
      };
    case 'duration': {
      const end = endAfter(value.iso);
      return (fact) => {
        const span = durationOf(fact);
        return span && span.until - end(span.from);
      };
    }
  }
}

/** Rounding to a float keeps order, so only a tie, or a number given as text, needs the exact digits. */
function againstNumber(decimal: string): Comparator {
  const exact = new Big(decimal);
  const rounded = Number(decimal);
  return (fact) => {
    if (typeof fact === 'number' && Number.isFinite(fact) && fact !== rounded) return fact - rounded;
    const number = readValueAs(fact, 'number');
    return number?.type === 'number' ? new Big(number.decimal).cmp(exact) : undefined;
  };
}

/** A date is its whole day: earlier is before it starts, later is after it ends, and equal is during it. */
function againstStretch(fact: Span | undefined, from: number, until: number): number | undefined {
  if (!fact) return undefined;
  if (fact.until <= from) return -1;
  if (fact.from >= until) return 1;
  return fact.from >= from && fact.until <= until ? 0 : undefined;
}

export function timeOf(fact: unknown): Span | undefined {
  if (fact instanceof Span) return fact;
  const value = readValueAs(fact, 'time');
  return value?.type === 'time' ? new Span(value.from, value.until) : undefined;
}

function timeOfDayOf(fact: unknown): Span | undefined {
  if (fact instanceof Span) return fact;
  const value = readValueAs(fact, 'timeOfDay');
  return value?.type === 'timeOfDay' ? Span.at(value.milliseconds) : undefined;
}

/** A supplied duration has no start, so its months are counted from the epoch, as the policy's then are. */
export function durationOf(fact: unknown): Span | undefined {
  if (fact instanceof Span) return fact;
  const value = readValueAs(fact, 'duration');
  return value?.type === 'duration' ? new Span(0, endAfter(value.iso)(0)) : undefined;
}
