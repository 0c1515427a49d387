import type { KeyObject } from 'node:crypto';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { type CompactJWSHeaderParameters, compactVerify, errors } from 'jose';
import { LRUCache } from 'lru-cache';
import type { PatClaims } from '../../../domain/tokens/grant-token.js';
import { expired, type Rejection, rejectionOf, refuseOn } from '../../../domain/tokens/validity.js';
import { Refusal } from '../../../lib/refusal.js';
import { publicKeyAt } from '../../../lib/jws/keys.js';
import type { SigningKeyRow, TokenRow } from '../../../domain/kernel/rows.js';
import type { Transaction, View } from '../../../domain/kernel/state.js';
import { MINUTE, SECOND, timestamp } from '../../../lib/time.js';
import { SigningKeys } from '../keys/signing-keys.service.js';
import { Ledger, type Owner, STRANGERS } from '../../../store/ledger/ledger.js';
import { batched } from '../../../store/database/batches.js';
import { Scheduler } from '../../../platform/scheduler.js';
import type { IssuedToken } from './tokens.dto.js';

/** A PAT whose signature is ours. Whether it is still good is for a ledger command to find. */
export interface Genuine {
  text: string;
  jti: string;
  agentId: string;
  kid: string | undefined;
  expiresAt: number;
}

const LONGEST = 8192;
const ENTRY_BYTES = 300;
/** A token is looked up by the end of its signature, which is quicker to hash than all of it. */
const TAIL = -24;

const NOT_OURS: Rejection = { code: 'token_invalid', message: 'This is not a token of this authority.' };

/** Signs and verifies PATs. */
@Injectable()
export class Pats implements OnApplicationBootstrap {
  private readonly verified = new LRUCache<string, Genuine>({
    maxSize: 100e6,
    sizeCalculation: ({ text }) => text.length + ENTRY_BYTES,
    ttl: MINUTE,
    updateAgeOnGet: true,
  });
  private readonly publicKeys = new Map<string, KeyObject>();
  private readonly findKey: (kid: string) => Promise<SigningKeyRow | undefined>;

  constructor(
    private readonly ledger: Ledger,
    private readonly signingKeys: SigningKeys,
    private readonly scheduler: Scheduler,
  ) {
    // Anyone can send a token with any `kid`, so concurrent lookups share one ledger command.
    this.findKey = batched(
      (kids) => ledger.run(({ state }) => kids.map((kid) => state.signingKeys.of().get(kid))),
      Infinity,
    );
  }

  onApplicationBootstrap(): void {
    this.scheduler.every(MINUTE, 'forget idle tokens', () => Promise.resolve(this.verified.purgeStale()));
  }

  async sign(claims: PatClaims, key: SigningKeyRow): Promise<IssuedToken> {
    const token = await this.signingKeys.sign(key, 'JWT', claims);
    return { 'uim-pat': token, expires_at: timestamp(claims.exp * SECOND) };
  }

  /** Checks a token's signature the first time that it is seen. */
  open(text: string): Genuine | Promise<Genuine | Rejection> {
    const known = this.verified.get(text.slice(TAIL));
    return known?.text === text ? known : this.verify(text);
  }

  private async verify(text: string): Promise<Genuine | Rejection> {
    if (!text) return { code: 'token_missing', message: 'No token was sent.' };
    if (text.length > LONGEST) return NOT_OURS;
    try {
      const { payload, protectedHeader } = await compactVerify(text, (header) => this.publicKeyFor(header));
      // The same keys sign the assertions that go to backends.
      if (protectedHeader.typ !== 'JWT') return NOT_OURS;
      const { jti, sub, exp } = JSON.parse(Buffer.from(payload).toString()) as PatClaims;
      // Copied, because a V8 substring keeps alive the whole header or body that it was cut from.
      const copy = Buffer.from(text).toString();
      const genuine = { text: copy, jti, agentId: sub, kid: protectedHeader.kid, expiresAt: exp * SECOND };
      this.verified.set(copy.slice(TAIL), genuine);
      return genuine;
    } catch (error) {
      if (error instanceof errors.JOSEError) return NOT_OURS;
      throw error;
    }
  }

  /** Runs a command for the agent that holds a good token, and refuses any other. */
  async asHolder<Result>(text: string, command: (tx: Transaction, token: TokenRow) => Result): Promise<Result> {
    const presented = await this.open(text);
    return this.ledger.run((tx) => {
      const token = tokenFor(tx, presented);
      if ('code' in token) throw new Refusal(token.code, token.message);
      refuseOn(rejectionOf(tx, token));
      // A token bound to a resource is known to that resource, which must not use it here to act as the agent.
      if (token.audience) throw new Refusal('token_invalid', `The token is only for "${token.audience}".`);
      return command(tx, token);
    }, ownerOf(presented));
  }

  private async publicKeyFor({ kid, alg }: CompactJWSHeaderParameters): Promise<KeyObject> {
    const name = JSON.stringify([alg, kid]);
    let key = this.publicKeys.get(name);
    if (key) return key;
    const row = typeof kid === 'string' ? await this.findKey(kid) : undefined;
    if (row?.use !== 'token' || row.algorithm !== alg) throw new errors.JWKSNoMatchingKey();
    this.publicKeys.set(name, (key = publicKeyAt(row.jwk).object));
    return key;
  }
}

/** The row of a presented token. A good signature is not enough: the ledger must have issued it, under that key. */
export function tokenFor({ state, now }: View, presented: Genuine | Rejection): TokenRow | Rejection {
  if ('code' in presented) return presented;
  if (now >= presented.expiresAt) return expired(presented.expiresAt);
  const token = state.tokens.get(presented.jti);
  return token && token.kid === presented.kid ? token : NOT_OURS;
}

/** The sender under which a command for this token waits in the ledger's fair queue. */
export const ownerOf = (presented: Genuine | Rejection): Owner => ('code' in presented ? STRANGERS : presented.agentId);
