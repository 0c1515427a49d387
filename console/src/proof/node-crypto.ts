/**
 * The part of `node:crypto` that verifying a receipt needs. The browser's own Web Crypto will not do: it is
 * asynchronous, and absent from pages served over plain HTTP.
 */
import { ed25519 } from '@noble/curves/ed25519.js';
import { sha256 } from '@noble/hashes/sha2.js';

const KEY_BYTES = 32;

interface PublicKey {
  asymmetricKeyType: 'ed25519';
  /** As DER. */
  export: () => Buffer;
}

export function hash(_algorithm: 'sha256', data: string | Uint8Array, encoding: 'buffer' | 'binary'): Buffer | string {
  const digest = Buffer.from(sha256(Buffer.from(data)));
  return encoding === 'buffer' ? digest : digest.toString(encoding);
}

export const createPublicKey = ({ key }: { key: Buffer }): PublicKey => ({
  asymmetricKeyType: 'ed25519',
  export: () => key,
});

export const verify = (_algorithm: null, data: Buffer, key: PublicKey, signature: Buffer): boolean =>
  signature.length === 2 * KEY_BYTES &&
  ed25519.verify(signature, data, key.export().subarray(-KEY_BYTES), { zip215: false });

export function sign(): never {
  throw new Error('The console signs no checkpoint.');
}
