/** Whether a token or an agreement still holds, and which policy versions buy new tokens. */
import type { AgentContext } from '../terms/call.js';
import { Refusal, type RefusalName } from '../../lib/refusal.js';
import { versionId } from '../kernel/ids.js';
import type { AgentRow, AgreementRow, PolicyVersionRow, TokenRow } from '../kernel/rows.js';
import type { State } from '../kernel/state.js';
import type { View } from '../kernel/state.js';
import { timestamp } from '../../lib/time.js';

/** What an agent acts under. */
export type Grant = TokenRow | AgreementRow;

export interface Rejection {
  code: RefusalName;
  message: string;
}

/** The index of the record that ended a grant, if one did. It goes by position in the ledger, never by the clock. */
export function revocationOf(state: State, grant: Grant): number | undefined {
  const latest = Math.max(
    state.agents.require(grant.agent_id).revoked_record,
    state.policies.of().get(grant.policy)?.revoked_record ?? 0,
    state.versions.require(grant.version_id).revoked_record,
  );
  if (latest > grant.record) return latest;
  if (!('chain' in grant)) return undefined;
  const withdrawal = state.signingKeys.of().get(grant.kid ?? '')?.revoked_record ?? 0;
  return state.tokens.require(grant.chain).revoked_record || withdrawal || undefined;
}

/** Why a grant is no good now, if it is not. */
export function rejectionOf({ state, now }: View, grant: Grant): Rejection | undefined {
  if ('expires_at' in grant && now >= grant.expires_at) return expired(grant.expires_at);
  const revocation = revocationOf(state, grant);
  if (revocation !== undefined) {
    return {
      code: 'token_invalid',
      message: `Revoked by record ${revocation}. Sign the policy again for a new token.`,
    };
  }
  return suspensionOf(state.agents.require(grant.agent_id));
}

export function suspensionOf(agent: AgentRow): Rejection | undefined {
  if (agent.status === 'active') return undefined;
  return { code: 'agent_suspended', message: `The agent "${agent.id}" is suspended. Ask the service's owner.` };
}

export const expired = (at: number): Rejection => ({
  code: 'token_expired',
  message: `The token expired at ${timestamp(at)}. Sign the policy again for a new one.`,
});

export function refuseOn(rejection: Rejection | undefined): void {
  if (rejection) throw new Refusal(rejection.code, rejection.message);
}

export function agentContextOf({ state, now }: View, grant: Grant): AgentContext {
  return {
    now,
    agent: state.agents.require(grant.agent_id),
    account: state.accountOf(grant.agent_id),
    agreedAt: grant.first_agreed_at,
    purpose: grant.purpose ?? undefined,
  };
}

/** Of the policies with these names: each current version, then the previous one during its grace period. */
export function openVersions({ state, now }: View, names: readonly string[]): PolicyVersionRow[] {
  return names.flatMap((name) => {
    const policy = state.policies.of().get(name);
    if (!policy) return [];
    const inGrace = policy.grace_until !== null && now < policy.grace_until;
    const numbers = inGrace ? [policy.version, policy.version - 1] : [policy.version];
    return numbers.map((version) => state.versions.require(versionId(name, version)));
  });
}

export function standingAgreement(state: State, agentId: string, version: PolicyVersionRow): AgreementRow | undefined {
  const agreement = state.agreements.of(agentId).get(version.id);
  return agreement && revocationOf(state, agreement) === undefined ? agreement : undefined;
}
