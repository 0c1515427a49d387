import type { Charge, Money } from '../terms/call.js';
import type { Entry } from './records.js';

export const POSTING_KINDS = ['call', 'recurring', 'once', 'credit', 'payment'] as const;

/** Money that a record moves. Amounts are never negative: a credit or a payment lowers the balance by its kind. */
export interface Posting extends Money {
  kind: (typeof POSTING_KINDS)[number];
}

export function postingsOf(entry: Entry): Posting[] | undefined {
  switch (entry.kind) {
    case 'decision':
      return entry.charges?.map(({ fee, amount, currency }) => ({ kind: fee ?? 'call', amount, currency }));
    case 'outcome':
      return entry.credits?.map(({ amount, currency }) => ({ kind: 'credit', amount, currency }));
    case 'payment':
      return [{ kind: 'payment', amount: entry.amount, currency: entry.currency }];
    default:
      return undefined;
  }
}

export const writePostings = (movements: Posting[]): string =>
  movements.map(({ kind, amount, currency }) => `${kind} ${amount} ${currency}`).join();

export function readPostings(text: string): Posting[] {
  return text.split(',').map((posting) => {
    const [kind, amount = '', currency = ''] = posting.split(' ');
    return { kind: kind as Posting['kind'], amount, currency };
  });
}

/** A decision's charges, from its movements as written. */
export function chargesIn(text: string | null): Charge[] | undefined {
  if (text === null) return undefined;
  return readPostings(text).map(({ kind, ...money }) =>
    kind === 'recurring' || kind === 'once' ? { ...money, fee: kind } : money,
  );
}
