/** An agent's signed policy, in exchange for a token. */
import type { PublicKey } from '../../lib/jws/keys.js';
import { Refusal } from '../../lib/refusal.js';
import { MINUTE, SECOND, timestamp, timestampOrNull } from '../../lib/time.js';
import { keyConflict, NEW_AGENT, saveAgent } from '../agents/agent.js';
import { reuseRiskAfterRestore, nonceSubject, refuseWhileHeld, wasRestored } from '../history/restore.js';
import { signingUrl, versionId } from '../kernel/ids.js';
import type { AgreementRow, PolicyVersionRow } from '../kernel/rows.js';
import type { Transaction, View } from '../kernel/state.js';
import { hasTakenEffect, versionInEffect } from '../kernel/versions.js';
import { versionsOpenTo } from './binding.js';
import { checkClaims } from './claims.js';
import { CHAIN_LIFETIME, grantToken, type PatClaims, type TokenOrder } from './grant-token.js';
import { FRESHNESS, type Nonces } from './nonce.js';
import { openAgreements } from './reissue.js';
import type { SignableVersion, SignedDocument } from './signed-policy.js';
import { isSpent } from './spent-signature.js';
import { type Arrival, trustInSignature } from './trust.js';
import { refuseOn, standingAgreement, suspensionOf } from './validity.js';

export interface SignUpRequest extends Pick<TokenOrder, 'issuer' | 'jti' | 'ttl' | 'intents'> {
  agentId: string;
  key: PublicKey;
  signed: SignedDocument;
  /** The version that the request says was signed, if it says. */
  digest: string | undefined;
  openEnrolment: boolean;
  arrival?: Arrival;
}

const openTo = (view: View, agentId: string): PolicyVersionRow[] =>
  versionsOpenTo(view, agentId, (view.state.agents.get(agentId) ?? NEW_AGENT).policies);

/** The agent's agreement that buys tokens now under a policy. */
function openAgreement(view: View, agentId: string, name: string): AgreementRow | undefined {
  const agent = view.state.agents.get(agentId);
  return agent && openAgreements(view, agent).find(({ policy }) => policy === name);
}

/**
 * What a detached signature may cover: the versions open to it, then those they replaced, whose signer must be told to
 * sign again rather than that its signature is bad. `digest` narrows them to one.
 */
export function signableVersions(
  view: View,
  agentId: string,
  digest: string | undefined,
  nonces: Nonces,
): Omit<SignableVersion, 'bytes'>[] {
  const { state, now } = view;
  const open = openTo(view, agentId);
  const replaced = open.flatMap(({ name, version }) => state.versions.get(versionId(name, version - 1)) ?? []);
  const versions = [...new Set([...open, ...replaced])].filter((version) => !digest || version.digest === digest);
  if (!versions.length) throw notOpen();
  return versions.map((version) => ({
    digest: version.digest,
    // Two minutes more than are fresh, so that a late signer is told it is late.
    nonces: nonces.recent(nonceSubject(state, version.digest), now, FRESHNESS / MINUTE + 2),
  }));
}

/**
 * Gives undefined, and records nothing, for a good request from an agent that an administrator has yet to approve.
 * The signature of a pending version buys a token under the version that binds the agent now. If there is none, a
 * refusal is returned, not thrown, because the agreement must be kept.
 */
export function signUp(tx: Transaction, request: SignUpRequest, nonces: Nonces): PatClaims | Refusal | undefined {
  const { state, now } = tx;
  const { agentId, key, signed, issuer } = request;

  refuseWhileHeld(state);
  const known = state.agents.get(agentId);
  const conflict =
    known && known.key_thumbprint !== key.thumbprint
      ? `The agent "${agentId}" is bound to another key. Sign with that one, or have the service's owner replace it.`
      : keyConflict(state, agentId, key);
  if (conflict) throw new Refusal('signature_invalid', conflict);
  if (known) refuseOn(suspensionOf(known));

  const version = versionSigned(tx, request);
  const { digest } = version;

  const freshNonce = nonces.isFresh(signed.claims.nonce, nonceSubject(state, digest), now);
  const { purpose, freshUntil } = checkClaims(signed.claims, { agentId, issuer, now, freshNonce });
  if (!freshNonce) refuseIfFromBeforeRestore(tx, signed.claims);
  const signature = { digest: signed.signatureDigest, fresh_until: timestamp(freshUntil) };
  if (isSpent(tx, signature.digest)) {
    throw alreadyUsed(signed.claims.nonce === nonces.ofMinute(nonceSubject(state, digest), now), now);
  }

  // An id that the policy names, as an agent or a group, is a privilege, and nobody gives that to themselves.
  if ((known?.self_enrolled ?? true) && state.termsOf(version).namedParties.has(agentId)) return undefined;
  if (!known) {
    if (!request.openEnrolment) return undefined;
    saveAgent(tx, agentId, key, NEW_AGENT);
  }
  const trust = trustInSignature(state.agents.require(agentId), signed.inputDigest, request.arrival);
  const isEarly = !hasTakenEffect(version, now);
  const buysNothing = isEarly && !openAgreement(tx, agentId, version.name);
  if (!standingAgreement(state, agentId, version)) {
    tx.append({
      kind: 'agreement',
      agent_id: agentId,
      key_thumbprint: key.thumbprint,
      policy: version.name,
      version: version.version,
      digest,
      purpose: purpose ?? undefined,
      trust,
      spent: buysNothing ? signature : undefined,
      signature: signed.stored,
    });
  }
  if (buysNothing) return notYetInEffect(tx, version, issuer);
  const agreement = isEarly ? openAgreement(tx, agentId, version.name) : standingAgreement(state, agentId, version);
  if (!agreement) throw new Error('The agreement that was just recorded does not stand.');
  const { jti, ttl, intents } = request;
  const chainEndsAt = now + CHAIN_LIFETIME;
  return grantToken(tx, agreement, { issuer, jti, ttl, intents, purpose, signature, trust, chainEndsAt });
}

function versionSigned(view: View, { agentId, digest, signed }: SignUpRequest): PolicyVersionRow {
  const matches = (open: PolicyVersionRow): boolean =>
    (digest ?? open.digest) === open.digest &&
    view.state.policyCache.outlineOf(open.digest).contentDigest === signed.contentDigest;
  const open = openTo(view, agentId);
  // A pending version can have the text of the one in effect, which an agent with no agreement needs first.
  const buysToken = (version: PolicyVersionRow): boolean =>
    hasTakenEffect(version, view.now) || openAgreement(view, agentId, version.name) !== undefined;
  const version = open.find((one) => matches(one) && buysToken(one)) ?? open.find(matches);
  if (!version) throw notOpen();
  return version;
}

function notYetInEffect(view: View, { name, version, effective_at }: PolicyVersionRow, issuer: string): Refusal {
  const start = timestampOrNull(effective_at);
  const inEffect = versionInEffect(view, view.state.policies.require(name));
  const sign_at = inEffect && signingUrl(issuer, inEffect.digest);
  return new Refusal(
    'agreement_required',
    `The agreement to version ${version} is recorded, and buys tokens from ${start ?? ''}.` +
      (sign_at ? ` To call before then, sign the version in effect too, at ${sign_at}` : ''),
    { effective_at: start, sign_at },
  );
}

function refuseIfFromBeforeRestore(view: View, signed: Record<string, unknown>): void {
  // A document with a nonce could have any `exp`, so its times cannot show that it was not used before the restore.
  const hasOldNonce = 'nonce' in signed && wasRestored(view.state);
  const risk = hasOldNonce
    ? 'The `nonce` is old. Fetch the policy again.'
    : reuseRiskAfterRestore(view, signed, FRESHNESS);
  if (risk) throw new Refusal('signature_stale', risk);
}

const notOpen = (): Refusal =>
  new Refusal(
    'policy_mismatch',
    'The signed document is not the current version of a policy that this agent may sign. Fetch it again and sign it unchanged.',
  );

function alreadyUsed(nonceIsThisMinutes: boolean, now: number): Refusal {
  const used = 'This signed policy has already bought a token.';
  if (!nonceIsThisMinutes) return new Refusal('signature_stale', `${used} Fetch the policy again and sign that.`);
  const retry_after = Math.ceil((MINUTE - (now % MINUTE)) / SECOND);
  return new Refusal(
    'signature_stale',
    `${used} The nonce at /api/policy changes in ${retry_after} s; fetch and sign it then. ` +
      'Or sign /uim-policy.json as a compact JWS: its nonce is new on each fetch.',
    { retry_after },
  );
}
