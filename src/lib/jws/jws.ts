import { sign, type KeyObject } from 'node:crypto';
import { Refusal } from '../refusal.js';
import { hashFor, hasSigned, hasSignedAsync, type Algorithm, type PublicKey } from './keys.js';

export interface SignedContent {
  /**
   * The bytes that the signature covers. A signature can be encoded in several ways and these cannot, so they identify
   * it.
   */
  input: Buffer;
  payload: Record<string, unknown>;
}

const COMPACT_JWS = /^[\w-]+\.[\w-]*\.[\w-]*$/;

export const isCompactJws = (text: string): boolean => COMPACT_JWS.test(text);

export const NOT_SIGNED = "The signature does not verify with the agent's key.";

/**
 * Checks an agent's compact JWS. Unlike `jose`, this is synchronous, so it can run inside a ledger command and a
 * replay.
 */
export function openJws(jws: string, key: PublicKey): SignedContent {
  const parts = partsOf(jws, key);
  return contentOf(parts, hasSigned(key, parts.input, parts.signature));
}

export async function openJwsAsync(jws: string, key: PublicKey): Promise<SignedContent> {
  const parts = partsOf(jws, key);
  return contentOf(parts, await hasSignedAsync(key, parts.input, parts.signature));
}

/** Only for finding the key to check it with. */
export const unverifiedClaimsOf = (jws: string): Record<string, unknown> => decode(jws.split('.')[1] ?? '', 'payload');

/** On this thread, since handing a signature to another costs more than making it. */
export function signJws(header: { alg: Algorithm; typ: string; kid: string }, payload: object, key: KeyObject): string {
  const input = `${encode(header)}.${encode(payload)}`;
  const signature = sign(hashFor(header.alg), Buffer.from(input), { key, dsaEncoding: 'ieee-p1363' });
  return `${input}.${signature.toString('base64url')}`;
}

const encode = (part: object): string => Buffer.from(JSON.stringify(part)).toString('base64url');

interface Parts {
  input: Buffer;
  payload: string;
  signature: Buffer;
}

function partsOf(jws: string, key: PublicKey): Parts {
  if (!isCompactJws(jws)) throw invalid('The signature is not a compact JWS.');
  const [header = '', payload = '', signature = ''] = jws.split('.');
  const { alg, crit } = decode(header, 'header');
  // RFC 9864 gives EdDSA on this curve a second name.
  if ((alg === 'Ed25519' ? 'EdDSA' : alg) !== key.algorithm) {
    throw invalid(`The JWS header must name ${key.algorithm}, the algorithm of the agent's key.`);
  }
  if (crit !== undefined) throw invalid('The JWS header has `crit`, and no extension is supported.');
  const input = Buffer.from(jws.slice(0, jws.lastIndexOf('.')), 'latin1');
  return { input, payload, signature: Buffer.from(signature, 'base64url') };
}

function contentOf({ input, payload }: Parts, verified: boolean): SignedContent {
  if (!verified) throw invalid(NOT_SIGNED);
  return { input, payload: decode(payload, 'payload') };
}

function decode(part: string, name: string): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(Buffer.from(part, 'base64url').toString());
  } catch {
    throw invalid(`The JWS ${name} is not JSON.`);
  }
  if (typeof value !== 'object' || value === null) throw invalid(`The JWS ${name} is not a JSON object.`);
  return value as Record<string, unknown>;
}

const invalid = (message: string): Refusal => new Refusal('signature_invalid', message);
