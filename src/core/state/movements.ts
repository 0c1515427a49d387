import type { Charge, Money } from '../decision/call.js';
import type { Entry } from './records.js';

export const MOVEMENT_KINDS = ['call', 'recurring', 'once', 'credit', 'payment'] as const;

/** Money that a record moves. Amounts are never negative: a credit or a payment lowers the balance by its kind. */
export interface Movement extends Money {
  kind: (typeof MOVEMENT_KINDS)[number];
}

export function movementsOf(entry: Entry): Movement[] | undefined {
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

export const writeMovements = (movements: Movement[]): string =>
  movements.map(({ kind, amount, currency }) => `${kind} ${amount} ${currency}`).join();

export function readMovements(text: string): Movement[] {
  return text.split(',').map((movement) => {
    const [kind, amount = '', currency = ''] = movement.split(' ');
    return { kind: kind as Movement['kind'], amount, currency };
  });
}

/** A decision's charges, from its movements as written. */
export function chargesIn(text: string | null): Charge[] | undefined {
  if (text === null) return undefined;
  return readMovements(text).map(({ kind, ...money }) =>
    kind === 'recurring' || kind === 'once' ? { ...money, fee: kind } : money,
  );
}
