import { Refusal } from '../refusal.js';
import { isCompactJws, NOT_SIGNED, openJws, openJwsAside, type SignedContent } from './jws.js';
import { hasSigned, hasSignedAside, type PublicKey } from './public-key.js';
import type { Signable } from './signable.js';

/** A signature with the exact bytes under it, as an agreement keeps it. */
export type KeptSignature = { jws: string } | { text: string; detached: string };

/** A policy that a detached signature may cover, with the nonces that it may have had. */
export interface Offer {
  signable: Signable;
  nonces: string[];
}

export interface SignedDocument extends SignedContent {
  kept: KeptSignature;
}

/**
 * Finds what a key has signed: a JWS says so itself, and a detached signature is tried on the offers. Whether that
 * is a policy, and fresh, is the caller's to check.
 */
export async function openSignature(
  signature: string,
  key: PublicKey,
  offers: () => Promise<Offer[]>,
): Promise<SignedDocument> {
  if (isCompactJws(signature)) return { ...(await openJwsAside(signature, key)), kept: { jws: signature } };
  const detached = decodeDetached(signature);
  for (const { signable, nonces } of await offers()) {
    // The policy with no nonce is tried too, so that its signer is told the true cause.
    for (const nonce of [...nonces, undefined]) {
      for (const text of signable.spellings(nonce)) {
        if (await hasSignedAside(key, Buffer.from(text), detached)) {
          return { ...contentOf(text), kept: { text, detached: detached.toString('base64') } };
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

/** Checks a kept signature again, and gives the document under it. */
export function reopenSignature(kept: KeptSignature, key: PublicKey): SignedContent {
  if ('jws' in kept) return openJws(kept.jws, key);
  if (hasSigned(key, Buffer.from(kept.text), Buffer.from(kept.detached, 'base64'))) return contentOf(kept.text);
  throw new Refusal('signature_invalid', NOT_SIGNED);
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
