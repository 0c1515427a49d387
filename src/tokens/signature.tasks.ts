/** Run on a worker thread: a signature costs as much to check as the policy under it is long. */

import type { JsonWebKey } from 'node:crypto';
import { publicKeyAt } from '../core/signing/key-cache.js';
import { hasSigned } from '../core/signing/public-key.js';
import { type Offer, openSignature, type SignedDocument } from '../core/signing/signed-policy.js';

export function open({
  signature,
  jwk,
  offers,
}: {
  signature: string;
  jwk: JsonWebKey;
  offers: Offer[];
}): Promise<SignedDocument> {
  return openSignature(signature, publicKeyAt(jwk), offers, hasSigned);
}
