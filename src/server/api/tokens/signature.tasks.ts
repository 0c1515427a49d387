/** Run on a worker thread: a signature costs as much to check as the policy under it is long. */

import type { webcrypto } from 'node:crypto';
import { publicKeyAt } from '../../../lib/jws/keys.js';
import { hasSigned } from '../../../lib/jws/keys.js';
import { type SignableVersion, openSignature, type SignedDocument } from '../../../domain/tokens/signed-policy.js';

export function open({
  signature,
  jwk,
  offers,
}: {
  signature: string;
  jwk: webcrypto.JsonWebKey;
  offers: SignableVersion[];
}): Promise<SignedDocument> {
  return openSignature(signature, publicKeyAt(jwk), offers, hasSigned);
}
