import Big from 'big.js';

/** Amounts are decimal strings everywhere. `toFixed()` with no argument neither rounds nor writes an exponent. */

export const add = (a: string, b: string): string => new Big(a).plus(b).toFixed();

export const subtract = (a: string, b: string): string => new Big(a).minus(b).toFixed();

export const exceeds = (a: string, b: string): boolean => new Big(a).gt(b);

export const times = (amount: string, count: number): string => new Big(amount).times(count).toFixed();
