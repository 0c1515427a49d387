import { createHash } from 'node:crypto';
import canonicalize from 'canonicalize';
import type { Envelope } from './schemas.js';
import { INTEGRITY } from './tables.js';

// Quotes are escaped inside a JSON string, so no text that an agent chose can look like these.
const RESULT = '"result":';
const SEAL = '"integrity":{';

const CHECKSUM_BYTES = '"checksum":"sha256:",'.length + 64;

/**
 * The text of a response before and after its result. The result is in RFC 8785 form already, so it is hashed as it
 * passes and never parsed. In that form `body` comes before `integrity`, so the checksum is known by the time it is
 * due.
 */
export class ResultFrame {
  readonly head: Buffer;
  /** Of the head and the tail together. */
  readonly bytes: number;
  private readonly rest: string;
  private readonly hash = createHash('sha256');

  constructor(response: Omit<Envelope, 'integrity'>) {
    const text = canonicalize({ ...response, body: { ...response.body, result: 0 }, integrity: INTEGRITY }) ?? '';
    const place = text.indexOf(`${RESULT}0`) + RESULT.length;
    this.head = Buffer.from(text.slice(0, place));
    this.rest = text.slice(place + 1);
    this.bytes = this.head.length + Buffer.byteLength(this.rest) + CHECKSUM_BYTES;
    this.hash.update(this.head);
  }

  /** Hashes a part of the result, and returns it. Call it with each part, in order. */
  pass(part: Buffer): Buffer {
    this.hash.update(part);
    return part;
  }

  tail(): Buffer {
    const checksum = `sha256:${this.hash.update(this.rest).digest('hex')}`;
    return Buffer.from(this.rest.replace(SEAL, `${SEAL}"checksum":"${checksum}",`));
  }
}
