import { Refusal } from '../refusal.js';
import { isCompactJws, openJws, type SignedContent } from './jws.js';
import { hasSigned, type PublicKey } from './public-key.js';
import type { Signable } from './signable.js';

/** A signature with the exact bytes under it, as an agreement keeps it. */
export type KeptSignature = { jws: string } | { text: string; detached: string };

export interface Offer {
  signable: Signable;
  /** The nonces that a detached signature may cover. */
  nonces(): string[];
}

export interface SignedPolicy<Signed extends Offer> extends SignedContent {
  offer: Signed;
  kept: KeptSignature;
}

/** Finds which of the offered policies the key has signed. Freshness is the caller's to check. */
export function findSignedPolicy<Signed extends Offer>(
  signature: string,
  key: PublicKey,
  offers: readonly Signed[],
): SignedPolicy<Signed> {
  if (!isCompactJws(signature)) return findDetached(decodeDetached(signature), key, offers);
  const content = openJws(signature, key);
  const offer = offers.find(({ signable }) => signable.equals(content.payload));
  if (offer) return { ...content, offer, kept: { jws: signature } };
  throw new Refusal(
    'policy_mismatch',
    'The signed document is not the current version of a policy that this agent may sign. ' +
      'Fetch the policy again and sign it unchanged.',
  );
}

/** Checks a kept signature again, and gives the document under it. */
export function reopenSignature(kept: KeptSignature, key: PublicKey): SignedContent {
  if ('jws' in kept) return openJws(kept.jws, key);
  const content = openDetached(kept.text, Buffer.from(kept.detached, 'base64'), key);
  if (!content) throw new Refusal('signature_invalid', "The signature does not verify with the agent's key.");
  return content;
}

function findDetached<Signed extends Offer>(
  signature: Buffer,
  key: PublicKey,
  offers: readonly Signed[],
): SignedPolicy<Signed> {
  for (const offer of offers) {
    // The policy with no nonce is tried too, so that its signer is told the true cause.
    for (const nonce of [...offer.nonces(), undefined]) {
      for (const text of offer.signable.spellings(nonce)) {
        const content = openDetached(text, signature, key);
        if (content) return { ...content, offer, kept: { text, detached: signature.toString('base64') } };
      }
    }
  }
  throw new Refusal(
    'signature_invalid',
    'The detached signature does not verify over the policy as /api/policy served it in the last five minutes. ' +
      'Fetch it there and sign those bytes, or send a compact JWS, which also works with /uim-policy.json.',
  );
}

function openDetached(text: string, signature: Buffer, key: PublicKey): SignedContent | undefined {
  const input = Buffer.from(text);
  return hasSigned(key, input, signature) ? { input, payload: JSON.parse(text) as Record<string, unknown> } : undefined;
}

function decodeDetached(signature: string): Buffer {
  // `base64` and `xxd -p` wrap their lines.
  const text = signature.replace(/\s/g, '');
  if (/^[\w+/-]{1,4096}={0,2}$/.test(text))
    return Buffer.from(text, /^(?:[\da-f]{2})+$/i.test(text) ? 'hex' : 'base64');
  throw new Refusal('signature_invalid', '`signed_policy` is neither a compact JWS nor a signature in hex or base64.');
}
