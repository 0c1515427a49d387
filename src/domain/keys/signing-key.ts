/** The keys with which the authority signs tokens and checkpoints, and which of them signs when. */
import type { webcrypto } from 'node:crypto';
import type { Static } from '@sinclair/typebox';
import { type Algorithm, publicKeyAt } from '../../lib/jws/keys.js';
import { demand, demandSame } from '../kernel/audit-fault.js';
import { demandApiKey, type RecordKind } from '../kernel/record-kind.js';
import { entryShape, ObjectOf, Text, TextOf } from '../kernel/record.js';
import type { SigningKeyRow } from '../kernel/rows.js';
import type { State, View } from '../kernel/state.js';

export type KeyUse = SigningKeyRow['use'];

const SigningKeyEntry = entryShape('signing_key', {
  kid: Text,
  use: TextOf<KeyUse>(),
  algorithm: TextOf<Algorithm>(),
  jwk: ObjectOf<webcrypto.JsonWebKey>(),
  /** The name under which the private half is sealed. */
  secret: Text,
  signs_from: Text,
});
export type SigningKeyEntry = Static<typeof SigningKeyEntry>;

declare module '../kernel/record.js' {
  interface Entries {
    signing_key: SigningKeyEntry;
  }
}

/** The key verifies nothing from here on, and the tokens that it signed end. */
const KeyWithdrawalEntry = entryShape('key_withdrawal', {
  kid: Text,
});
export type KeyWithdrawalEntry = Static<typeof KeyWithdrawalEntry>;

declare module '../kernel/record.js' {
  interface Entries {
    key_withdrawal: KeyWithdrawalEntry;
  }
}

export const signingKey: RecordKind<SigningKeyEntry> = {
  shape: SigningKeyEntry,
  changes: 'configuration',
  concerns: 'everyone',
  visibleTo: 'auditors',
  totals: null,
  apply({ signingKeys }, { kid, use, algorithm, jwk, secret, signs_from, index }) {
    signingKeys.put({
      kid,
      use,
      algorithm,
      jwk,
      secret,
      signs_from: Date.parse(signs_from),
      record: index,
      revoked_record: 0,
    });
  },
  verify({ state }, { kid, algorithm, jwk }) {
    const key = publicKeyAt(jwk);
    demandSame('`kid` and algorithm', [kid, algorithm], [key.thumbprint, key.algorithm]);
    demand(!state.signingKeys.of().has(kid), 'Its key was published before.');
  },
  summary: ({ use }) => `Published a key that signs each ${use}`,
};

export const keyWithdrawal: RecordKind<KeyWithdrawalEntry> = {
  shape: KeyWithdrawalEntry,
  changes: 'configuration',
  concerns: 'everyone',
  visibleTo: 'auditors',
  totals: null,
  apply: ({ signingKeys }, { kid, index }) => signingKeys.put({ ...signingKeys.require(kid), revoked_record: index }),
  verify(verifier, record) {
    demandApiKey(verifier, record);
    demand(
      keysFor(verifier.state, 'token').some(({ kid }) => kid === record.kid),
      'It withdraws no token key that is in use.',
    );
  },
  summary: ({ kid }) => `Withdrew the signing key ${kid}`,
};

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
