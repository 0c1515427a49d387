/** The JWT with which an agent authenticates as an OAuth client (RFC 7523). */
import { Refusal } from '../refusal.js';
import { CLOCK_LEEWAY, HOUR } from '../time.js';
import { checkTimes, namesAudience } from './claims.js';

// Signed policies and request signatures are in the ledger, and have other members. None of them must pass for this.
const CLAIMS = ['iss', 'sub', 'aud', 'exp', 'nbf', 'iat', 'jti'];

export const LONGEST_LIFE = HOUR;

/** Gives its `jti`, and until when it could pass, and so must be remembered as used. */
export function checkAssertion(
  claims: Record<string, unknown>,
  agentId: string,
  audiences: readonly [string, ...string[]],
  now: number,
): { jti: string; freshUntil: number } {
  const { iss, sub, aud, jti } = claims;
  if (Object.keys(claims).some((name) => !CLAIMS.includes(name))) throw invalid(`may hold only ${CLAIMS.join(', ')}`);
  if (iss !== agentId || sub !== agentId) throw invalid("must have the agent's id as its `iss` and `sub`");
  // With a second audience, that server could present it here.
  if ([aud].flat().length !== 1 || !namesAudience(aud, audiences))
    throw invalid(`must have the one \`aud\` ${audiences[0]}`);
  if (typeof jti !== 'string' || !jti) throw invalid('has no `jti`');
  const expiry = checkTimes(claims, now);
  if (expiry === undefined || expiry > now + LONGEST_LIFE + CLOCK_LEEWAY) throw invalid('must expire within an hour');
  return { jti, freshUntil: expiry };
}

const invalid = (fault: string): Refusal => new Refusal('signature_invalid', `The client assertion ${fault}.`);
