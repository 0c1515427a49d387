/** Records that give or end an agent's standing. */
import { signerAt } from '../keys/signing-key.js';
import { applyDuties } from './apply-usage.js';
import { dedupIds, versionId } from './ids.js';
import type { AgentEntry, AgreementEntry, Recorded, RevocationEntry, SpentSignature, TokenEntry } from './records.js';
import type { State } from './state.js';

export function applyAgent(state: State, record: Recorded<AgentEntry>, now: number): void {
  const { agent_id: id, key_thumbprint, status, policies, groups, attributes, billing, credit_limit } = record;
  const before = state.agents.get(id);
  if (!state.agentKeys.get(key_thumbprint)) {
    state.agentKeys.put({ thumbprint: key_thumbprint, agent_id: id, jwk: record.public_key, revoked_record: 0 });
  }
  // A key is often replaced because it leaked, so what the old one signed ends with it.
  const keyReplaced = before !== undefined && before.key_thumbprint !== key_thumbprint;
  state.agents.put({
    id,
    key_thumbprint,
    status,
    policies,
    groups,
    attributes,
    billing,
    credit_limit,
    self_enrolled: record.by === undefined,
    created_at: before?.created_at ?? now,
    revoked_record: keyReplaced ? record.index : (before?.revoked_record ?? 0),
  });
}

export function applyAgreement(state: State, record: Recorded<AgreementEntry>, now: number): void {
  const { agent_id, policy, key_thumbprint } = record;
  state.agreements.put({
    agent_id,
    version_id: versionId(policy, record.version),
    policy,
    key_thumbprint,
    purpose: record.purpose ?? null,
    agreed_at: now,
    first_agreed_at: firstAgreedAt(state, agent_id, policy) ?? now,
    record: record.index,
  });
}

function firstAgreedAt(state: State, agentId: string, policy: string): number | undefined {
  for (const agreement of state.agreements.of(agentId).values()) {
    if (agreement.policy === policy) return agreement.first_agreed_at;
  }
  return undefined;
}

export function applyToken(state: State, record: Recorded<TokenEntry>, now: number): void {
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
  if (renewed) {
    state.dedupKeys.put({ id: dedupIds.renewal(renewed.jti), until: renewed.expires_at, record: index, value: null });
  }
  if (signature) spendSignature(state, signature, index);
  applyDuties(state, agent_id, record.changed_duties);
}

export function spendSignature(state: State, { digest, fresh_until }: SpentSignature, record: number): void {
  state.dedupKeys.put({ id: dedupIds.signature(digest), until: Date.parse(fresh_until), record, value: null });
}

export function applyRevocation(state: State, record: Recorded<RevocationEntry>): void {
  const revoked = { revoked_record: record.index };
  if ('jti' in record) {
    state.tokens.put({ ...state.tokens.require(state.tokens.require(record.jti).chain), ...revoked });
  } else if ('agent_id' in record) {
    const agent = state.agents.require(record.agent_id);
    const key = 'key_thumbprint' in record ? state.agentKeys.require(record.key_thumbprint) : undefined;
    if (key) state.agentKeys.put({ ...key, ...revoked });
    // What an earlier key bought ended when it was replaced.
    if (!key || key.thumbprint === agent.key_thumbprint) state.agents.put({ ...agent, ...revoked });
  } else if (record.version !== undefined) {
    state.versions.put({ ...state.versions.require(versionId(record.policy, record.version)), ...revoked });
  } else {
    const policy = state.policies.of().get(record.policy);
    if (policy) state.policies.put({ ...policy, ...revoked });
  }
}
