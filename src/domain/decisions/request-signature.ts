import { fingerprintOf } from '../../lib/digest.js';
import { openJws } from '../../lib/jws/jws.js';
import { publicKeyAt } from '../../lib/jws/keys.js';
import { Refusal } from '../../lib/refusal.js';
import { CLOCK_LEEWAY, SECOND } from '../../lib/time.js';
import { reuseRiskAfterRestore } from '../history/restore.js';
import type { View } from '../kernel/state.js';
import { SIGNATURE_LENGTH } from '../terms/call.js';
import { isOwnAddress } from '../tokens/audience.js';
import { FRESHNESS } from '../tokens/nonce.js';

interface SignedCall {
  intent_uid: string;
  body_digest?: string;
}

const CLAIMS = ['aud', 'iat', 'jti', 'digest', 'iss', 'sub', 'exp', 'nbf'];

/** How the check of a request signature came out. One that verified is kept, so that an auditor can check it again. */
export type SignatureCheck =
  { result: 'invalid'; cause: string; mismatch?: true } | { result: 'valid' | 'used'; id: string; jws: string };

/** The deduplication key of a request signature that has been used. */
export const signedRequestId = (id: string): string => `request:${id}`;

/** Checks a request signature: a JWS by the agent's key over `{aud, iat, jti, digest}`, which is accepted once. */
export function checkRequestSignature(view: View, agentId: string, jws: string, input: SignedCall): SignatureCheck {
  const { state, now } = view;
  if (jws.length > SIGNATURE_LENGTH)
    return { result: 'invalid', cause: `It is longer than ${SIGNATURE_LENGTH} characters.` };
  const key = state.agentKeys.require(state.agents.require(agentId).key_thumbprint);
  let claims: Record<string, unknown>;
  try {
    claims = openJws(jws, publicKeyAt(key.jwk)).payload;
  } catch (error) {
    if (error instanceof Refusal) return { result: 'invalid', cause: error.message };
    throw error;
  }
  const cause = faultIn(claims, view, input) ?? reuseRiskAfterRestore(view, { iat: claims.iat }, FRESHNESS);
  if (cause) return { result: 'invalid', cause };
  if (claims.digest !== input.body_digest) {
    return { result: 'invalid', cause: "Its `digest` is not that of the request's body.", mismatch: true };
  }
  const id = fingerprintOf(agentId, claims.jti);
  return { result: state.findDedupKey(signedRequestId(id), now) ? 'used' : 'valid', id, jws };
}

function faultIn(
  claims: Record<string, unknown>,
  { state, now }: View,
  { intent_uid, body_digest }: SignedCall,
): string | undefined {
  const { aud, iat, jti, exp = Infinity, nbf = 0 } = claims;
  // The JWS goes into the ledger, so it must not carry a call's parameters, nor a policy that could buy a token.
  if (Object.keys(claims).some((name) => !CLAIMS.includes(name))) return `It may hold only ${CLAIMS.join(', ')}.`;
  const intent = state.intents.of().get(intent_uid)?.definition;
  if (![aud].flat().some((name) => typeof name === 'string' && isOwnAddress(name, intent, state.service))) {
    return 'Its `aud` is not an address of this service.';
  }
  if (typeof iat !== 'number' || now - iat * SECOND > FRESHNESS || iat * SECOND - now > CLOCK_LEEWAY) {
    return 'Its `iat` is not within the last five minutes.';
  }
  if (typeof exp !== 'number' || typeof nbf !== 'number') return 'Its `exp` or `nbf` is not a number.';
  if (exp * SECOND <= now || nbf * SECOND > now + CLOCK_LEEWAY) return 'Its `exp` or `nbf` excludes now.';
  if (typeof jti !== 'string' || !jti) return 'It has no `jti`.';
  return body_digest === undefined ? 'The enforcer sent no `body_digest` to compare it with.' : undefined;
}
