/** Whether the records that set terms and give standing were justified when they were written. */
import { keyConflict } from '../agents/agent.js';
import { allTargets } from '../catalog/targets.js';
import { CHAIN_LIFETIME } from '../tokens/grant-token.js';
import { refuseWhileHeld } from '../history/restore.js';
import { agreementForRenewal, openAgreements } from '../tokens/reissue.js';
import { FULL_SCOPE, scopeFor } from '../tokens/scope.js';
import { rejectionOf, openVersions, refuseOn, agentContextOf, suspensionOf } from '../tokens/validity.js';
import { digestOf } from '../../lib/digest.js';
import { checkClaims } from '../tokens/claims.js';
import { publicKeyAt } from '../../lib/jws/keys.js';
import { reopenSignature } from '../tokens/signed-policy.js';
import { dedupIds, versionId } from '../kernel/ids.js';
import {
  type AgentEntry,
  type AgreementEntry,
  orAbsent,
  type PolicyEntry,
  type SpentSignature,
  type TokenEntry,
} from '../kernel/records.js';
import type { View } from '../kernel/state.js';
import { dutiesOnAgreement } from '../terms/duties.js';
import { endOf, entitlementOf } from '../terms/entitlement.js';
import { demand, demandSame } from '../kernel/audit-fault.js';

export function checkPolicy({ state }: View, { policy, version, digest, text }: PolicyEntry): void {
  const current = state.policies.of().get(policy);
  demandSame('version', version, (current?.version ?? 0) + (text === undefined ? 0 : 1));
  demandSame('digest', digest, text === undefined ? current?.digest : digestOf(text));
}

export function checkAgent({ state }: View, record: AgentEntry): void {
  const key = publicKeyAt(record.public_key);
  demandSame('key thumbprint', record.key_thumbprint, key.thumbprint);
  if (state.agents.get(record.agent_id)?.key_thumbprint === key.thumbprint) return;
  const rejection = keyConflict(state, record.agent_id, key);
  demand(!rejection, rejection ?? '');
}

/** Gives the digest of what was signed, which no later agreement may have. */
export function checkAgreement(view: View, record: AgreementEntry): string {
  const { state, now } = view;
  refuseWhileHeld(state);
  const agent = state.agents.get(record.agent_id);
  demand(agent?.key_thumbprint === record.key_thumbprint, "It is not by the agent's registered key.");
  const registered = state.agentKeys.require(agent.key_thumbprint);
  demand(!registered.revoked_record, 'Its key was revoked.');
  refuseOn(suspensionOf(agent));
  const version = openVersions(view, agent.policies).find(({ id }) => id === versionId(record.policy, record.version));
  demand(version?.digest === record.digest, 'It is not to a version that this agent could sign.');

  const key = publicKeyAt(registered.jwk);
  const { claims: payload, contentDigest, signatureDigest } = reopenSignature(record.signature, key);
  demand(
    state.policyCache.outlineOf(version.digest).contentDigest === contentDigest,
    'The document that the agent signed is not that policy.',
  );
  // Only the server can check a nonce, and any of its URLs may have been the audience.
  const issuer =
    state.service.issuers.find((url) => [payload.aud].flat().some((aud) => aud === url || aud === `${url}/`)) ?? '';
  const { purpose } = checkClaims(payload, { agentId: agent.id, issuer, now, freshNonce: 'nonce' in payload });
  demandSame('purpose', record.purpose, purpose);
  return signatureDigest;
}

export function checkToken(view: View, record: TokenEntry): void {
  const { state, now } = view;
  demand(!state.tokens.get(record.jti), 'Its `jti` was issued before.');
  const agent = state.agents.require(record.agent_id);
  const agreement = openAgreements(view, agent).find(
    ({ version_id }) => version_id === versionId(record.policy, record.version),
  );
  demand(
    agreement?.record === record.agreement,
    'The agent has no such standing agreement to a version that buys tokens.',
  );
  refuseOn(rejectionOf(view, agreement));
  const version = state.versions.require(agreement.version_id);
  demandSame('digest', record.digest, version.digest);

  const terms = state.policyCache.termsOf(version);
  const chainEndsAt = Date.parse(record.chain_ends_at);
  demand(
    Date.parse(record.expires_at) <= Math.min(chainEndsAt, endOf(terms) ?? Infinity),
    'It outlives its chain or its policy.',
  );
  demand(chainEndsAt <= now + CHAIN_LIFETIME, 'Its chain lasts more than 24 hours.');
  if (record.renews !== undefined) checkRenewal(view, record, record.renews);
  else if (record.signature) checkUnspent(view, record.signature);
  else demand(record.by, 'It rests on no signature, renewal or API key.');
  // Only a signed policy can state a purpose of its own.
  if (record.asserted ?? (!record.signature && !record.renews))
    demandSame('purpose', record.purpose, agreement.purpose);

  // The policy decides each call whatever the scope holds, but a scope that is too narrow would excuse wrong denials.
  if (!record.narrowed && record.scope[0] !== FULL_SCOPE) {
    demandSame('scope', record.scope, entitlementOf(terms, agent, allTargets(state)).intents.map(scopeFor));
  }

  const agentContext = { ...agentContextOf(view, agreement), purpose: record.purpose };
  demandSame('list of changed duties', record.changed_duties, orAbsent(dutiesOnAgreement(terms, agentContext)));
}

export function checkUnspent({ state, now }: View, { digest }: SpentSignature): void {
  demand(!state.findDedupKey(dedupIds.signature(digest), now), 'Its signature had bought a token.');
}

function checkRenewal(view: View, record: TokenEntry, jti: string): void {
  const renewed = view.state.tokens.require(jti);
  refuseOn(rejectionOf(view, renewed));
  demand(!view.state.findDedupKey(dedupIds.renewal(jti), view.now), 'The token that it renews was renewed before.');
  const agreement = agreementForRenewal(view, renewed);
  demandSame('agreement', record.agreement, agreement.record);
  demandSame('end of chain', Date.parse(record.chain_ends_at), renewed.chain_ends_at);
  demandSame('purpose', record.purpose, renewed.purpose);
  demandSame('audience', record.audience, renewed.audience);
  const widens = record.scope.some((scope) => scope === FULL_SCOPE || !renewed.scope.includes(scope));
  demand(!renewed.narrowed || (record.narrowed && !widens), 'It widens a scope that was asked for.');
}
