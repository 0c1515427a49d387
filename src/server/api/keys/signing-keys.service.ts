import { createPrivateKey, createPublicKey, type KeyObject } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { SigningKeyRow } from '../../../domain/kernel/rows.js';
import type { Transaction } from '../../../domain/kernel/state.js';
import { currentKey, keysFor, type KeyUse, type SigningKeyEntry } from '../../../domain/keys/signing-key.js';
import { signJws } from '../../../lib/jws/jws.js';
import { type Algorithm, newPrivateKey, readPublicKey } from '../../../lib/jws/keys.js';
import { Refusal } from '../../../lib/refusal.js';
import { MINUTE, timestamp } from '../../../lib/time.js';
import { Settings } from '../../../platform/config/settings.js';
import { log } from '../../../platform/log.js';
import { randomId } from '../../../platform/random-id.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { Secrets } from './secrets.service.js';

/** How long a cache may keep the key set. */
export const KEY_SET_LIFETIME = 5 * MINUTE;

/** How long a new key is published before it signs: longer than that, and as long as `jose` keeps a key set. */
export const NOTICE = 10 * MINUTE;

type NewKey = Pick<SigningKeyEntry, 'kid' | 'use' | 'algorithm' | 'jwk' | 'secret'>;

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

  /** Publishes a token key that signs after `notice` milliseconds, and gives its `kid`. */
  async rotate(notice: number, by: string): Promise<string> {
    const key = await this.nextTokenKey();
    await this.ledger.run((tx) => publish(tx, key, notice, by));
    return key.kid;
  }

  /** Ends a token key and the tokens that it signed. If it is the one that signs, a new one takes over at once. */
  async withdraw(kid: string, by: string): Promise<void> {
    const successor = await this.nextTokenKey();
    await this.ledger.run((tx) => {
      const key = tx.state.signingKeys.of().get(kid);
      if (!key) throw new Refusal('not_found', `There is no signing key "${kid}".`);
      if (key.use !== 'token') {
        throw new Refusal('conflict', 'The checkpoint key is replaced with `pat-authority restore --in-place`.');
      }
      if (key.revoked_record) return;
      if (currentKey(tx, 'token') === key) publish(tx, successor, 0, by);
      tx.append({ kind: 'key_withdrawal', by, kid });
    });
  }

  private async ensure(use: KeyUse, wanted: Algorithm): Promise<void> {
    const { newest, made } = await this.ledger.read(({ state }) => ({
      newest: keysFor(state, use).at(-1),
      made: [...state.signingKeys.of().values()].filter((key) => key.use === use).length,
    }));
    if (newest?.algorithm === wanted) {
      await this.privateHalf(newest);
      return;
    }
    // Replicas that start together arrive at the same name, and so at the same key.
    const key = await this.make(use, wanted, `${use}-${made + 1}`);
    const added = await this.ledger.run(
      (tx) => !tx.state.signingKeys.of().has(key.kid) && publish(tx, key, newest ? NOTICE : 0),
    );
    if (added && newest) log.info(`A new ${wanted} ${use} key is published, and signs from ${added.signs_from}.`);
  }

  private nextTokenKey(): Promise<NewKey> {
    return this.make('token', this.settings.tokenAlgorithm, `token-${randomId(9)}`);
  }

  private async make(use: KeyUse, wanted: Algorithm, secret: string): Promise<NewKey> {
    const generate = (): Buffer => newPrivateKey(wanted).export({ format: 'der', type: 'pkcs8' });
    const privateKey = importPrivate(await this.secrets.readOrMake(secret, generate));
    const { thumbprint: kid, algorithm, jwk } = readPublicKey(createPublicKey(privateKey).export({ format: 'jwk' }));
    return { kid, use, algorithm, jwk, secret };
  }
}

const publish = (tx: Transaction, key: NewKey, notice: number, by?: string): SigningKeyEntry =>
  tx.append({ kind: 'signing_key', by, ...key, signs_from: timestamp(tx.now + notice) });

const importPrivate = (key: Buffer): KeyObject => createPrivateKey({ key, format: 'der', type: 'pkcs8' });
