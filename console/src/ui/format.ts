import type { Money } from '../api/types';

export const count = (number: number): string => number.toLocaleString('en');

export const plural = (number: number, noun: string, nouns = `${noun}s`): string =>
  `${count(number)} ${number === 1 ? noun : nouns}`;

/** Works on the digits, since a float would round them. */
export function money({ amount, currency }: Money): string {
  const [whole = '', fraction] = amount.split('.');
  const grouped = whole.replace(/\B(?=(\d{3})+$)/g, ',');
  return `${grouped}${fraction ? `.${fraction.padEnd(2, '0')}` : ''} ${currency}`;
}

export const moneys = (amounts: readonly Money[], none = 'None'): string => amounts.map(money).join(', ') || none;

/** Limits, statements and the ledger all go by UTC, so the console does too. */
export function inUtc(options: Intl.DateTimeFormatOptions): (time: string) => string {
  const format = new Intl.DateTimeFormat('en-GB', { ...options, timeZone: 'UTC' });
  return (time) => format.format(new Date(time));
}

export const day = inUtc({ dateStyle: 'medium' });
export const minute = inUtc({ dateStyle: 'medium', timeStyle: 'short' });
export const second = inUtc({ dateStyle: 'medium', timeStyle: 'medium' });

/** `obtainConsent` and `credit_card` as a label would have them. An IRI stays as it is. */
export function label(term: string): string {
  if (term.includes(':')) return term;
  const words = term.replace(/[_-]|(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export const asOptions = (terms: readonly string[]) => terms.map((value) => ({ value, label: label(value) }));

export const orUndefined = (text: string): string | undefined => text.trim() || undefined;
