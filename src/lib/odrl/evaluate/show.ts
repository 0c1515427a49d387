/** Values as they are quoted in reasons and reports. These can be stored, so each is short. */
import { Duration } from 'luxon';
import { DAY, timestamp } from '../../time.js';
import type { Comparison, Value } from '../model.js';
import { Alternatives, Span, type EvaluationContext } from './facts.js';

const MOST = { characters: 120, items: 4 };

export function clip(text: string, most = MOST.characters): string {
  return (text.length <= most ? text : `${text.slice(0, most - 1).replace(/[\uD800-\uDBFF]$/, '')}…`).toWellFormed();
}

/** As JSON, so that no control character comes through. */
export const quoteAsJson = (text: string): string => JSON.stringify(clip(text));

function showList<T>(items: readonly T[], show: (item: T) => string): string {
  const shown = items.slice(0, MOST.items).map(show).join(', ');
  return items.length > MOST.items ? `${shown} and ${items.length - MOST.items} more` : shown;
}

const showTimeOfDay = (milliseconds: number): string => new Date(milliseconds).toISOString().slice(11, 19);

function showValue(value: Value): string {
  switch (value.type) {
    case 'text':
      return quoteAsJson(value.text);
    case 'number':
      return clip(value.decimal);
    case 'boolean':
      return String(value.boolean);
    case 'time':
      return value.until - value.from === DAY && value.from % DAY === 0
        ? timestamp(value.from).slice(0, 10)
        : timestamp(value.from);
    case 'duration':
      return clip(value.iso);
    case 'timeOfDay':
      return showTimeOfDay(value.milliseconds);
    case 'dailyWindow':
      return `${showTimeOfDay(value.start)} to ${showTimeOfDay(value.end)}`;
  }
}

export function showRight(comparison: Comparison, ctx: EvaluationContext): string {
  const { leftOperand, values, reference, unit, timeZone } = comparison;
  const right =
    reference === undefined
      ? showList(values, showValue)
      : `${quoteAsJson(reference)} (${showFact(ctx.reference(reference), comparison) ?? 'not supplied'})`;
  const qualifier = unit ?? timeZone;
  return qualifier === undefined ? right : `${right} ${leftOperand === 'count' ? 'per ' : ''}${clip(qualifier)}`;
}

/** Undefined for a fact that was not supplied. */
export function showFact(fact: unknown, comparison: Comparison): string | undefined {
  if (fact === undefined) return undefined;
  if (fact instanceof Alternatives) return clip(fact.each.map((one) => showFact(one, comparison)).join(' and also '));
  if (Array.isArray(fact)) return `[${showList(fact, showOne)}]`;
  if (!(fact instanceof Span)) return showOne(fact);
  if (comparison.leftOperand === 'timeOfDay') return showTimeOfDay(fact.from);
  if (comparison.leftOperand === 'dateTime' || comparison.leftOperand === 'event') return timestamp(fact.from);
  return Duration.fromMillis(fact.until - fact.from)
    .shiftTo('days', 'hours', 'minutes', 'seconds')
    .toISO();
}

function showOne(item: unknown): string {
  if (typeof item === 'string') return quoteAsJson(item);
  if (typeof item !== 'object' || item === null) return String(item);
  const members = Object.entries(item).map(([key, value]) => [
    key,
    typeof value === 'object' ? '…' : (value as unknown),
  ]);
  return clip(JSON.stringify(Object.fromEntries(members)));
}
