/** Amounts are decimal strings everywhere. `toFixed()` with no argument neither rounds nor writes an exponent. */

import Big from 'big.js';

export interface Money {
  amount: string;
  currency: string;
}

let lastAdded = { text: '0', amount: new Big(0) };

/** What is added is mostly the same price as last time, so its parsed form is kept. */
export function add(a: string, b: string): string {
  if (b !== lastAdded.text) lastAdded = { text: b, amount: new Big(b) };
  return lastAdded.amount.plus(a).toFixed();
}

export const subtract = (a: string, b: string): string => new Big(a).minus(b).toFixed();

export const exceeds = (a: string, b: string): boolean => new Big(a).gt(b);

export const times = (amount: string, count: number): string => new Big(amount).times(count).toFixed();

export const moneyText = (amounts: readonly Money[]): string =>
  amounts.map(({ amount, currency }) => `${amount} ${currency}`).join(' and ');
