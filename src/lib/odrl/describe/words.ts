/** Numbers, times and lists as English. Each is of bounded length, whatever the policy holds. */
import { DateTime, Duration } from 'luxon';
import { DAY } from '../../time.js';
import { timeOfDayAt } from '../evaluate/calendar.js';
import type { Value } from '../model.js';

export const MOST_ITEMS = 12;
const MOST_CHARACTERS = 200;

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** The author's own text, kept to one line, and with nothing in it that could hide or reorder the words around it. */
export function verbatim(text: string): string {
  const shown = text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS).toWellFormed()}…` : text;
  return shown.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, '\uFFFD');
}

/** `deliveryChannel` as "delivery channel". An IRI stays as it is. */
export const spelt = (term: string): string =>
  /^[a-zA-Z]+$/.test(term) ? term.replace(/\B[A-Z]/g, ' $&').toLowerCase() : verbatim(term);

/** The digits are grouped as text, because a decimal need not fit a float. */
export function number(decimal: string | number): string {
  const [whole = '', ...fraction] = verbatim(String(decimal)).split('.');
  return [whole.replace(/\B(?=(\d{3})+$)/g, ','), ...fraction].join('.');
}

export const counted = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;

export function joined(phrases: readonly string[], conjunction: 'and' | 'or'): string {
  return phrases.length < 2
    ? phrases.join()
    : `${phrases.slice(0, -1).join(', ')} ${conjunction} ${phrases.at(-1) ?? ''}`;
}

export function listInWords<Item>(
  items: readonly Item[],
  conjunction: 'and' | 'or',
  say: (item: Item) => string,
): string {
  const phrases = items.slice(0, MOST_ITEMS).map((item) => say(item));
  if (items.length > MOST_ITEMS) phrases.push(`${number(items.length - MOST_ITEMS)} more`);
  return joined(phrases, conjunction);
}

export function duration(iso: string): string {
  const parts = Object.entries(Duration.fromISO(iso).toObject()).filter(([, count]) => count);
  const phrases = parts.map(([units, count]) => counted(Number(count), units.slice(0, -1)));
  return joined(phrases, 'and') || '0 seconds';
}

/** "an hour" or "every 15 minutes", for a unit of time or an ISO 8601 duration. */
export const per = (unit: string): string =>
  unit.startsWith('P') ? `every ${duration(unit)}` : `${unit === 'hour' ? 'an' : 'a'} ${unit}`;

export const inZone = (timeZone: string | undefined): string => (timeZone === undefined ? '' : ` (${timeZone})`);

/** "a month", "each month" or "every 30 days". */
export function every(iso: string, opening?: 'each'): string {
  const length = duration(iso);
  if (!/^1 \w+$/.test(length)) return `every ${length}`;
  return opening ? `${opening} ${length.slice(2)}` : per(length.slice(2));
}

function clock(milliseconds: number): string {
  const format = { suppressSeconds: true, suppressMilliseconds: true };
  return milliseconds === DAY ? '24:00' : Duration.fromMillis(milliseconds).toISOTime(format);
}

function moment(from: number, until: number): string {
  const day = DateTime.fromMillis(from, { zone: 'utc', locale: 'en' }).toFormat('d MMMM y');
  const sinceMidnight = timeOfDayAt(from);
  if (until - from < DAY) return `${day} at ${clock(sinceMidnight)} UTC`;
  return sinceMidnight ? `the day that starts on ${day} at ${clock(sinceMidnight)} UTC` : day;
}

export function valueInWords(value: Value): string {
  switch (value.type) {
    case 'text':
      return `"${verbatim(value.text)}"`;
    case 'number':
      return number(value.decimal);
    case 'boolean':
      return String(value.boolean);
    case 'time':
      return moment(value.from, value.until);
    case 'duration':
      return duration(value.iso);
    case 'timeOfDay':
      return clock(value.milliseconds);
    case 'dailyWindow':
      return `${clock(value.start)} and ${clock(value.end)}${value.end < value.start ? ' the next day' : ''}`;
  }
}
