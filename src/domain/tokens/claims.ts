import { Refusal } from '../../lib/refusal.js';
import { CLOCK_LEEWAY, SECOND } from '../../lib/time.js';
import { FRESHNESS } from './nonce.js';

const PURPOSE_LENGTH = 512;

export interface ExpectedClaims {
  agentId: string;
  issuer: string;
  now: number;
  /** Whether the document carries a nonce that we served lately. */
  freshNonce: boolean;
}

export interface CheckedClaims {
  purpose: string | null;
  /** Until when the document could pass as fresh, and so must be remembered as used. */
  freshUntil: number;
}

/** Checks the members that an agent may add to the policy it signs, and that the whole is fresh. */
export function checkClaims(signed: Record<string, unknown>, expected: ExpectedClaims): CheckedClaims {
  const { agentId, issuer, now, freshNonce } = expected;
  for (const name of ['iss', 'sub']) {
    if (name in signed && signed[name] !== agentId) {
      throw new Refusal('signature_invalid', `The signed \`${name}\` must be the agent's id, "${agentId}".`);
    }
  }
  if ('aud' in signed && !namesAudience(signed.aud, [issuer])) throw stale(`The signed \`aud\` must be "${issuer}".`);
  if ('jti' in signed && typeof signed.jti !== 'string') throw stale('The signed `jti` must be a string.');

  const expiry = checkTimes(signed, now);
  const latest = now + FRESHNESS + CLOCK_LEEWAY;
  if (!freshNonce && !('aud' in signed && expiry !== undefined && expiry <= latest)) {
    throw stale(
      'The signed policy is not fresh. Fetch it again and sign it with its `nonce` within five minutes, ' +
        `or add \`aud\` ("${issuer}") and an \`exp\` at most five minutes away.`,
    );
  }
  // A far `exp` beside a nonce would make the document fresh a second time, as that `exp` draws near.
  return { purpose: purposeOf(signed), freshUntil: Math.max(latest, expiry ?? 0) };
}

/** Gives the expiry, if there is one. */
export function checkTimes(signed: Record<string, unknown>, now: number): number | undefined {
  for (const name of ['iat', 'nbf']) {
    if ((timeOf(signed, name) ?? 0) > now + CLOCK_LEEWAY) {
      throw stale(`The signed \`${name}\` is in the future. Check the agent's clock.`);
    }
  }

  const expiry = timeOf(signed, 'exp');
  if (expiry !== undefined && expiry <= now) throw stale('The signed `exp` has passed. Sign again.');
  return expiry;
}

export function namesAudience(aud: unknown, accepted: readonly string[]): boolean {
  return [aud].flat().some((name) => typeof name === 'string' && accepted.includes(name.replace(/\/$/, '')));
}

function timeOf(signed: Record<string, unknown>, name: string): number | undefined {
  const seconds = signed[name];
  if (seconds === undefined) return undefined;
  if (typeof seconds === 'number' && seconds >= 0 && seconds < 1e11) return Math.ceil(seconds * SECOND);
  throw stale(`The signed \`${name}\` must be a number of seconds since 1970.`);
}

function purposeOf({ purpose }: Record<string, unknown>): string | null {
  if (purpose === undefined) return null;
  if (typeof purpose === 'string' && purpose.length <= PURPOSE_LENGTH && /^[^\p{Cc}\p{Cs}]+$/u.test(purpose)) {
    return purpose;
  }
  throw Refusal.at(
    '/signed_policy',
    `The signed \`purpose\` must be one line of at most ${PURPOSE_LENGTH} characters.`,
  );
}

const stale = (message: string): Refusal => new Refusal('signature_stale', message);
