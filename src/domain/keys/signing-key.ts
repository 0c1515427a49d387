/** Which of the authority's keys signs. */
import type { SigningKeyRow } from '../kernel/rows.js';
import type { State } from '../kernel/state.js';
import type { View } from '../kernel/state.js';

export type KeyUse = SigningKeyRow['use'];

/** Those that are not withdrawn, in the order in which they sign. */
export function keysFor(state: State, use: KeyUse): SigningKeyRow[] {
  return [...state.signingKeys.of().values()]
    .filter((key) => key.use === use && !key.revoked_record)
    .sort((a, b) => a.signs_from - b.signs_from || a.record - b.record);
}

export const signerAt = (state: State, use: KeyUse, time: number): SigningKeyRow | undefined =>
  keysFor(state, use).findLast(({ signs_from }) => signs_from <= time);

export function currentKey({ state, now }: View, use: KeyUse): SigningKeyRow {
  const key = signerAt(state, use, now);
  if (!key) throw new Error(`There is no ${use} key.`);
  return key;
}
