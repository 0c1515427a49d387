import { createHmac, createSecretKey, randomFillSync, timingSafeEqual, type KeyObject } from 'node:crypto';
import { CLOCK_LEEWAY, MINUTE } from '../../lib/time.js';

/** How long a nonce, or a signed `exp`, keeps a token request fresh. */
export const FRESHNESS = 5 * MINUTE;

const TIME_BYTES = 6;
const STAMP_BYTES = TIME_BYTES + 8;
const NONCE_BYTES = STAMP_BYTES + 16;

/** Nonces need no storage: each is a time and a salt, with an HMAC over them, the issuer and the policy's digest. */
export class Nonces {
  private readonly secret: KeyObject;

  constructor(
    secret: Uint8Array,
    private readonly issuer: string,
  ) {
    this.secret = createSecretKey(secret);
  }

  unique(digest: string, now: number): string {
    return this.seal(digest, randomFillSync(stampAt(now), TIME_BYTES));
  }

  /** The same for a whole minute, so that the bytes under a detached signature can be rebuilt. */
  ofMinute(digest: string, now: number): string {
    return this.seal(digest, stampAt(now - (now % MINUTE)));
  }

  /** The nonces by the minute from `minutes` back, likeliest first. The next minute's covers a replica that is ahead. */
  recent(digest: string, now: number, minutes: number): string[] {
    const back = Array.from({ length: minutes + 1 }, (_, age) => now - age * MINUTE);
    return [...new Set([...back, now + CLOCK_LEEWAY].map((time) => this.ofMinute(digest, time)))];
  }

  isFresh(nonce: unknown, digest: string, now: number): boolean {
    if (typeof nonce !== 'string') return false;
    const bytes = Buffer.from(nonce, 'base64url');
    if (bytes.length !== NONCE_BYTES) return false;
    const expected = Buffer.from(this.seal(digest, bytes.subarray(0, STAMP_BYTES)), 'base64url');
    const age = now - bytes.readUIntBE(0, TIME_BYTES);
    return timingSafeEqual(bytes, expected) && age <= FRESHNESS && age >= -CLOCK_LEEWAY;
  }

  private seal(digest: string, stamp: Buffer): string {
    const mac = createHmac('sha256', this.secret).update(stamp).update(`${digest} ${this.issuer}`).digest();
    return Buffer.concat([stamp, mac], NONCE_BYTES).toString('base64url');
  }
}

function stampAt(time: number): Buffer {
  const stamp = Buffer.alloc(STAMP_BYTES);
  stamp.writeUIntBE(time, 0, TIME_BYTES);
  return stamp;
}
