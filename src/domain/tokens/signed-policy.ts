import { LRUCache } from 'lru-cache';
import { digestOf } from '../../lib/digest.js';
import { Refusal } from '../../lib/refusal.js';
import { isCompactJws, NOT_SIGNED, openJws, openJwsAsync, type SignedContent } from '../../lib/jws/jws.js';
import { hasSigned, hasSignedAsync, type PublicKey } from '../../lib/jws/keys.js';
import { ADDED_BY_SIGNING, contentDigestOf, Signable } from '../../lib/odrl/signable.js';

/** A signature with the exact bytes under it, as an agreement keeps it. */
export type StoredSignature = { jws: string } | { text: string; detached: string };

/** A policy that a detached signature may cover, with the nonces that it may have had. */
export interface SignableVersion {
  digest: string;
  /** The published text. */
  bytes: Uint8Array;
  nonces: string[];
}

/** What a key has signed. It stays small, apart from `stored`, however large the document is. */
export interface SignedDocument {
  /** The members that signing adds. */
  claims: Record<string, unknown>;
  /** Of the other members, which should be a policy. */
  contentDigest: string;
  /** Of the bytes that the signature covers. */
  inputDigest: string;
  /** Of those bytes and the key: what makes a signature good once, however it is spelt. */
  signatureDigest: string;
  stored: StoredSignature;
}

const LONGEST_CLAIMS = 16 * 1024;

// An entry holds three serialisations of its policy, hence its size below.
const signables = new LRUCache<string, Signable>({ maxSize: 40e6 });

function signableOf({ digest, bytes }: SignableVersion): Signable {
  const signable = signables.get(digest) ?? new Signable(new TextDecoder().decode(bytes));
  signables.set(digest, signable, { size: 3 * bytes.length + 500 });
  return signable;
}

/**
 * Finds what a key has signed: a JWS says so itself, and a detached signature is tried on each of `versions`. Whether
 * that is a policy, and fresh, is the caller's to check.
 */
export async function openSignature(
  signature: string,
  key: PublicKey,
  versions: readonly SignableVersion[],
  verify: typeof hasSigned | typeof hasSignedAsync = hasSignedAsync,
): Promise<SignedDocument> {
  if (isCompactJws(signature))
    return withSmallClaims(documentOf(await openJwsAsync(signature, key), key, { jws: signature }));
  const detached = decodeDetached(signature);
  for (const version of versions) {
    // The policy with no nonce is tried too, so that its signer is told the true cause.
    for (const nonce of [...version.nonces, undefined]) {
      for (const text of signableOf(version).spellings(nonce)) {
        if (await verify(key, Buffer.from(text), detached)) {
          return documentOf(contentOf(text), key, { text, detached: detached.toString('base64') });
        }
      }
    }
  }
  throw new Refusal(
    'signature_invalid',
    'The detached signature does not verify over the policy as /api/policy served it in the last five minutes. ' +
      'Fetch it there and sign those bytes, or send a compact JWS, which also works with /uim-policy.json.',
  );
}

/** Checks a stored signature again, and gives the document under it. */
export function reopenSignature(stored: StoredSignature, key: PublicKey): SignedDocument {
  if ('jws' in stored) return documentOf(openJws(stored.jws, key), key, stored);
  if (hasSigned(key, Buffer.from(stored.text), Buffer.from(stored.detached, 'base64')))
    return documentOf(contentOf(stored.text), key, stored);
  throw new Refusal('signature_invalid', NOT_SIGNED);
}

function documentOf({ input, payload }: SignedContent, key: PublicKey, stored: StoredSignature): SignedDocument {
  return {
    claims: Object.fromEntries(
      [...ADDED_BY_SIGNING].filter((name) => name in payload).map((name) => [name, payload[name]]),
    ),
    contentDigest: contentDigestOf(payload),
    inputDigest: digestOf(input),
    signatureDigest: digestOf(Buffer.concat([Buffer.from(`${key.thumbprint}.`), input])),
    stored,
  };
}

function withSmallClaims(document: SignedDocument): SignedDocument {
  const values = Object.values(document.claims).flat();
  const isFlat = values.every((value) => typeof value !== 'object' || value === null);
  if (isFlat && JSON.stringify(values).length <= LONGEST_CLAIMS) return document;
  throw Refusal.at(
    '/signed_policy',
    `The members that signing adds must be texts, numbers or lists of them, and take at most ${LONGEST_CLAIMS} characters.`,
  );
}

const contentOf = (text: string): SignedContent => ({
  input: Buffer.from(text),
  payload: JSON.parse(text) as Record<string, unknown>,
});

function decodeDetached(signature: string): Buffer {
  // `base64` and `xxd -p` wrap their lines.
  const text = signature.replace(/\s/g, '');
  if (/^[\w+/-]{1,4096}={0,2}$/.test(text)) {
    return Buffer.from(text, /^(?:[\da-f]{2})+$/i.test(text) ? 'hex' : 'base64');
  }
  throw new Refusal('signature_invalid', '`signed_policy` is neither a compact JWS nor a signature in hex or base64.');
}
