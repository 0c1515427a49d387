import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { signJws } from '../core/signing/jws.js';
import { readPublicKey, type Algorithm } from '../core/signing/public-key.js';
import type { SigningKeyRow } from '../core/state/rows.js';
import type { State } from '../core/state/state.js';
import type { View } from '../core/state/transaction.js';
import { MINUTE, timestamp } from '../core/time.js';
import { Ledger } from '../ledger/ledger.js';
import { Settings } from '../platform/config/settings.js';
import { log } from '../platform/log.js';
import { Secrets } from './secrets.service.js';

type Use = SigningKeyRow['use'];

/** How long verifiers may cache the key set, and so how long a new key is published before it signs. */
export const KEY_SET_LIFETIME = 5 * MINUTE;

const GENERATORS: Record<Algorithm, () => { privateKey: KeyObject }> = {
  ES256: () => generateKeyPairSync('ec', { namedCurve: 'P-256' }),
  RS256: () => generateKeyPairSync('rsa', { modulusLength: 2048 }),
  EdDSA: () => generateKeyPairSync('ed25519'),
};

/** Oldest first. */
export function keysFor(state: State, use: Use): SigningKeyRow[] {
  return [...state.signingKeys.of().values()]
    .filter((key) => key.use === use)
    .sort((a, b) => a.signs_from - b.signs_from);
}

export function currentKey({ state, now }: View, use: Use): SigningKeyRow {
  const key = keysFor(state, use).findLast(({ signs_from }) => signs_from <= now);
  if (!key) throw new Error(`There is no ${use} key.`);
  return key;
}

/** The keys with which the authority signs tokens and checkpoints. Their public halves are in the ledger. */
@Injectable()
export class SigningKeys implements OnModuleInit {
  private readonly opened = new Map<string, KeyObject>();

  constructor(
    private readonly ledger: Ledger,
    private readonly secrets: Secrets,
    private readonly settings: Settings,
  ) {}

  async onModuleInit(): Promise<void> {
    await this.ensure('checkpoint', 'EdDSA');
    await this.ensure('token', this.settings.tokenAlgorithm);
  }

  async privateHalf({ secret }: SigningKeyRow): Promise<KeyObject> {
    let key = this.opened.get(secret);
    if (!key) this.opened.set(secret, (key = importPrivate(await this.secrets.read(secret))));
    return key;
  }

  async sign(key: SigningKeyRow, typ: string, claims: object): Promise<string> {
    return signJws({ alg: key.algorithm, typ, kid: key.kid }, claims, await this.privateHalf(key));
  }

  private async ensure(use: Use, wanted: Algorithm): Promise<void> {
    const existing = await this.ledger.read(({ state }) => keysFor(state, use));
    const newest = existing.at(-1);
    if (newest?.algorithm === wanted) {
      await this.privateHalf(newest);
      return;
    }
    // Replicas that start together arrive at the same name, and so at the same key.
    const secret = `${use}-${existing.length + 1}`;
    const generate = (): Buffer => GENERATORS[wanted]().privateKey.export({ format: 'der', type: 'pkcs8' });
    const privateKey = importPrivate(await this.secrets.readOrMake(secret, generate));
    const { thumbprint: kid, algorithm, jwk } = readPublicKey(createPublicKey(privateKey).export({ format: 'jwk' }));
    const added = await this.ledger.run((tx) => {
      if (tx.state.signingKeys.of().has(kid)) return undefined;
      const signs_from = timestamp(newest ? tx.now + KEY_SET_LIFETIME : tx.now);
      return tx.append({ kind: 'signing_key', kid, use, algorithm, jwk, secret, signs_from });
    });
    if (added && newest) log.info(`A new ${algorithm} ${use} key is published, and signs from ${added.signs_from}.`);
  }
}

const importPrivate = (key: Buffer): KeyObject => createPrivateKey({ key, format: 'der', type: 'pkcs8' });
