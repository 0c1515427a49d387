import { type Static, Type } from '@sinclair/typebox';
import { demand } from '../kernel/audit-fault.js';
import { Text } from '../kernel/record.js';
import { State, type View } from '../kernel/state.js';

/** A signature that is good once: a signed policy by its key and signing input, an assertion by its agent and `jti`. */
export const SpentSignature = Type.Object({ digest: Text, fresh_until: Text });
export type SpentSignature = Static<typeof SpentSignature>;

const idOf = (digest: string): string => `signed:${digest}`;

export const isSpent = ({ state, now }: View, digest: string): boolean =>
  state.findDedupKey(idOf(digest), now) !== undefined;

export function spendSignature(state: State, { digest, fresh_until }: SpentSignature, record: number): void {
  state.dedupKeys.put({ id: idOf(digest), until: Date.parse(fresh_until), record, value: null });
}

export function demandUnspent(view: View, { digest }: SpentSignature): void {
  demand(!isSpent(view, digest), 'Its signature had bought a token.');
}
