import {
  createPublicKey,
  generateKeyPairSync,
  hash,
  type webcrypto,
  type KeyObject,
  verify,
  type VerifyKeyObjectInput,
} from 'node:crypto';
import { promisify } from 'node:util';
import { LRUCache } from 'lru-cache';
import { Refusal } from '../refusal.js';

export type Algorithm = 'RS256' | 'ES256' | 'EdDSA';

export interface PublicKey {
  /** RFC 7638, so every spelling of one key has the same. */
  thumbprint: string;
  /** The key alone decides this; no header can. */
  algorithm: Algorithm;
  jwk: webcrypto.JsonWebKey;
  object: KeyObject;
}

export class KeyError extends Error {}

const RSA_BITS = { least: 2048, most: 8192 };
const PRIVATE_KEY = 'This is a private key. Send only its public half, and replace the key if others could see it.';
const UNREADABLE = 'The key is unreadable. Send a public key as PEM, base64 of PEM, base64 DER (SPKI) or a JWK.';

/** Reads a public key in any of the forms that UIM agents send. Throws `KeyError`. */
export function readPublicKey(given: string | webcrypto.JsonWebKey): PublicKey {
  let object: KeyObject;
  try {
    object = typeof given === 'string' ? fromText(given.trim()) : fromJwk(given);
  } catch (error) {
    throw error instanceof KeyError ? error : new KeyError(UNREADABLE);
  }
  const algorithm = algorithmOf(object);
  const { crv, e, kty, n, x, y } = object.export({ format: 'jwk' });
  // RFC 7638 hashes the required members in this order.
  const members = JSON.stringify({ crv, e, kty, n, x, y });
  return {
    thumbprint: hash('sha256', members, 'base64url'),
    algorithm,
    jwk: JSON.parse(members) as webcrypto.JsonWebKey,
    object,
  };
}

// Node derives a public key from a private one without a word, so each form is checked for that first.
function fromText(text: string): KeyObject {
  if (text.startsWith('{')) return fromJwk(JSON.parse(text) as webcrypto.JsonWebKey);
  if (text.includes('-----BEGIN')) return fromPem(text);
  const bytes = Buffer.from(text, 'base64');
  if (bytes.includes('-----BEGIN')) return fromPem(bytes.toString());
  // PKCS #1, PKCS #8 and SEC 1 private keys are a SEQUENCE that opens with a one-byte version.
  if (/^30(?:[0-7].|81..|82....)0201/.test(bytes.toString('hex', 0, 8))) throw new KeyError(PRIVATE_KEY);
  return createPublicKey({ key: bytes, format: 'der', type: 'spki' });
}

function fromPem(pem: string): KeyObject {
  if (pem.includes('PRIVATE KEY')) throw new KeyError(PRIVATE_KEY);
  return createPublicKey(pem);
}

function fromJwk(jwk: webcrypto.JsonWebKey): KeyObject {
  if ('d' in jwk || 'k' in jwk) throw new KeyError(PRIVATE_KEY);
  return createPublicKey({ key: jwk, format: 'jwk' });
}

function algorithmOf(key: KeyObject): Algorithm {
  const { modulusLength = 0, publicExponent = 0n, namedCurve } = key.asymmetricKeyDetails ?? {};
  if (key.asymmetricKeyType === 'ed25519') return 'EdDSA';
  if (key.asymmetricKeyType === 'ec' && namedCurve === 'prime256v1') return 'ES256';
  if (key.asymmetricKeyType !== 'rsa') {
    throw new KeyError(
      `A ${namedCurve ?? String(key.asymmetricKeyType)} key is not accepted. Use RSA, P-256 or Ed25519.`,
    );
  }
  if (modulusLength < RSA_BITS.least || modulusLength > RSA_BITS.most) {
    throw new KeyError(`The RSA key has ${modulusLength} bits. Use ${RSA_BITS.least} to ${RSA_BITS.most}.`);
  }
  // Anyone can forge under an exponent of 1, and a huge one makes each check slow.
  if (publicExponent < 3n || publicExponent > 2n ** 32n) throw new KeyError('Use the RSA exponent 65537.');
  return 'RS256';
}

export const hashFor = (algorithm: Algorithm): string | null => (algorithm === 'EdDSA' ? null : 'sha256');

export function hasSigned(key: PublicKey, data: Uint8Array, signature: Uint8Array): boolean {
  return verify(...verification(key, data, signature));
}

const verifyAside = promisify(verify);

/** The same on another thread, for where the caller can wait. */
export function hasSignedAsync(key: PublicKey, data: Uint8Array, signature: Uint8Array): Promise<boolean> {
  return verifyAside(...verification(key, data, signature));
}

/** An ECDSA signature may be `r || s`, as in JWS, or DER, as OpenSSL and Python write it. */
function verification(
  key: PublicKey,
  data: Uint8Array,
  signature: Uint8Array,
): [string | null, Uint8Array, VerifyKeyObjectInput, Uint8Array] {
  const dsaEncoding = signature.length === 64 ? 'ieee-p1363' : 'der';
  return [hashFor(key.algorithm), data, { key: key.object, dsaEncoding }, signature];
}

// Importing a key costs more than checking a signature with it.
const keys = new LRUCache<string, PublicKey>({
  max: 10_000,
  maxSize: 8e6,
  sizeCalculation: (_, text) => text.length + 1,
});

/** The key in a request's member at `pointer`, or a stored one. */
export function publicKeyAt(given: string | webcrypto.JsonWebKey, pointer = ''): PublicKey {
  const text = typeof given === 'string' ? given : JSON.stringify(given);
  let key = keys.get(text);
  if (key) return key;
  try {
    key = readPublicKey(given);
  } catch (error) {
    throw error instanceof KeyError ? Refusal.at(pointer, error.message) : error;
  }
  keys.set(text, key);
  return key;
}

const GENERATORS: Record<Algorithm, () => { privateKey: KeyObject }> = {
  ES256: () => generateKeyPairSync('ec', { namedCurve: 'P-256' }),
  RS256: () => generateKeyPairSync('rsa', { modulusLength: 2048 }),
  EdDSA: () => generateKeyPairSync('ed25519'),
};

export const newPrivateKey = (algorithm: Algorithm): KeyObject => GENERATORS[algorithm]().privateKey;
