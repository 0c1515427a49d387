import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { SecretEntity } from './entities/keys.js';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const HEADER_BYTES = NONCE_BYTES + 16;

export function seal(name: string, secret: Buffer, masterKey: Buffer): SecretEntity {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, masterKey, nonce).setAAD(Buffer.from(name));
  const ciphertext = Buffer.concat([cipher.update(secret), cipher.final()]);
  return Object.assign(new SecretEntity(), { name, sealed: Buffer.concat([nonce, cipher.getAuthTag(), ciphertext]) });
}

/** Undefined if it was sealed under another key. */
export function unseal({ name, sealed }: SecretEntity, masterKey: Buffer): Buffer | undefined {
  try {
    const decipher = createDecipheriv(CIPHER, masterKey, sealed.subarray(0, NONCE_BYTES));
    decipher.setAAD(Buffer.from(name)).setAuthTag(sealed.subarray(NONCE_BYTES, HEADER_BYTES));
    return Buffer.concat([decipher.update(sealed.subarray(HEADER_BYTES)), decipher.final()]);
  } catch {
    return undefined;
  }
}
