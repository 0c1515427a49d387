import { type Static, Type } from '@sinclair/typebox';
import { allTargets } from '../catalog/targets.js';
import { applyDuties } from '../duties/duty.js';
import { renewalsCouldGrow } from '../history/format-1.js';
import { demand, demandSame } from '../kernel/audit-fault.js';
import { versionId } from '../kernel/ids.js';
import type { RecordKind } from '../kernel/record-kind.js';
import { entryShape, Index, ListOf, ObjectOf, type Recorded, Text } from '../kernel/record.js';
import { State, type View } from '../kernel/state.js';
import { signerAt } from '../keys/signing-key.js';
import { orAbsent, type TrackedDuty } from '../terms/call.js';
import { dutiesOnAgreement } from '../terms/duties.js';
import { endOf, entitlementOf } from '../terms/entitlement.js';
import { firstAgreedAt, UNDER_VERSION } from './agreement.js';
import { CHAIN_LIFETIME } from './grant-token.js';
import { agreementForRenewal, longestRenewalOf, openAgreements, renewalId, secondsBetween } from './reissue.js';
import { FULL_SCOPE, scopeFor } from './scope.js';
import { demandUnspent, spendSignature, SpentSignature } from './spent-signature.js';
import { agentContextOf, refuseOn, rejectionOf } from './validity.js';

const TokenEntry = entryShape('token', {
  ...UNDER_VERSION,
  jti: Text,
  /** The index of the agreement's record. */
  agreement: Index,
  scope: ListOf<string>(),
  narrowed: Type.Optional(Type.Literal(true)),
  audience: Type.Optional(Text),
  expires_at: Text,
  chain_ends_at: Text,
  /** The signature that bought the token. */
  signature: Type.Optional(SpentSignature),
  /** That signature was an OAuth client assertion, and not over the policy. */
  asserted: Type.Optional(Type.Literal(true)),
  /** The `jti` of the token that this one renews. */
  renews: Type.Optional(Text),
  changed_duties: Type.Optional(ListOf<TrackedDuty>()),
  zone_offsets: Type.Optional(ObjectOf<Record<string, number>>()),
});
export type TokenEntry = Static<typeof TokenEntry>;

declare module '../kernel/record.js' {
  interface Entries {
    token: TokenEntry;
  }
}

export const token: RecordKind<TokenEntry> = {
  shape: TokenEntry,
  changes: 'account',
  concerns: 'its agent',
  visibleTo: 'its agent',
  totals: null,
  apply: applyToken,
  verify: verifyToken,
  summary: ({ renews, policy, version }) => `${renews ? 'Renewed' : 'Issued'} under ${policy}, version ${version}`,
};

function applyToken(state: State, record: Recorded<TokenEntry>, now: number): void {
  const { index, jti, agent_id, policy, signature } = record;
  const renewed = record.renews === undefined ? undefined : state.tokens.require(record.renews);
  state.tokens.put({
    jti,
    agent_id,
    policy,
    version_id: versionId(policy, record.version),
    kid: signerAt(state, 'token', now)?.kid ?? null,
    scope: record.scope,
    narrowed: record.narrowed ?? false,
    audience: record.audience ?? null,
    purpose: record.purpose ?? null,
    first_agreed_at: firstAgreedAt(state, agent_id, policy) ?? now,
    chain: renewed?.chain ?? jti,
    chain_ends_at: Date.parse(record.chain_ends_at),
    issued_at: now,
    expires_at: Date.parse(record.expires_at),
    record: index,
    revoked_record: 0,
  });
  if (renewed)
    state.dedupKeys.put({ id: renewalId(renewed.jti), until: renewed.expires_at, record: index, value: null });
  if (signature) spendSignature(state, signature, index);
  applyDuties(state, record);
}

function verifyToken(view: View, record: TokenEntry): void {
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

  const terms = state.termsOf(version);
  const chainEndsAt = Date.parse(record.chain_ends_at);
  demand(
    Date.parse(record.expires_at) <= Math.min(chainEndsAt, endOf(terms) ?? Infinity),
    'It outlives its chain or its policy.',
  );
  demand(chainEndsAt <= now + CHAIN_LIFETIME, 'Its chain lasts more than 24 hours.');
  if (record.renews !== undefined) verifyRenewal(view, record, record.renews);
  else if (record.signature) demandUnspent(view, record.signature);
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

function verifyRenewal(view: View, record: TokenEntry, jti: string): void {
  const renewed = view.state.tokens.require(jti);
  refuseOn(rejectionOf(view, renewed));
  demand(!view.state.findDedupKey(renewalId(jti), view.now), 'The token that it renews was renewed before.');
  const agreement = agreementForRenewal(view, renewed);
  demandSame('agreement', record.agreement, agreement.record);
  demandSame('end of chain', Date.parse(record.chain_ends_at), renewed.chain_ends_at);
  const grows = secondsBetween(view.now, Date.parse(record.expires_at)) > longestRenewalOf(view.state, renewed);
  demand(!grows || renewalsCouldGrow(view.state.service), 'It lives longer than the first token of its chain.');
  demandSame('purpose', record.purpose, renewed.purpose);
  demandSame('audience', record.audience, renewed.audience);
  const widens = record.scope.some((scope) => scope === FULL_SCOPE || !renewed.scope.includes(scope));
  demand(!renewed.narrowed || (record.narrowed && !widens), 'It widens a scope that was asked for.');
}
