import { type Money, times } from '../../lib/money.js';

/** Each way in which money moves: whether it raises or lowers what is owed, and whether it is part of the bill. */
export const POSTING_KINDS = {
  call: { sign: 1, isBilled: true },
  recurring: { sign: 1, isBilled: true },
  once: { sign: 1, isBilled: true },
  credit: { sign: -1, isBilled: true },
  payment: { sign: -1, isBilled: false },
} as const;

/** Money that a record moves. Its amount is never negative, as its kind gives the sign. */
export interface Posting extends Money {
  kind: keyof typeof POSTING_KINDS;
}

export const isBilled = ({ kind }: Pick<Posting, 'kind'>): boolean => POSTING_KINDS[kind].isBilled;

/** By how much some postings like this one raise what is owed. */
export function effectOf({ kind, amount }: Posting, quantity = 1): string {
  const factor = POSTING_KINDS[kind].sign * quantity;
  return factor === 1 ? amount : times(amount, factor);
}

/** As the column `records.money` holds them. */
export const writePostings = (postings: Posting[]): string =>
  postings.map(({ kind, amount, currency }) => `${kind} ${amount} ${currency}`).join();

export function readPostings(text: string): Posting[] {
  return text.split(',').map((posting) => {
    const [kind, amount = '', currency = ''] = posting.split(' ');
    return { kind: kind as Posting['kind'], amount, currency };
  });
}
