/** Whether a token or an agreement still holds, and what the terms see of the agent that acts under it. */
import { runtimeOffset } from '../../lib/odrl/evaluate/calendar.js';
import { Refusal, type RefusalName } from '../../lib/refusal.js';
import { timestamp } from '../../lib/time.js';
import type { AgentRow, AgreementRow, PolicyVersionRow, TokenRow } from '../kernel/rows.js';
import type { State, View } from '../kernel/state.js';
import { type AgentContext, offsetKey } from '../terms/call.js';

/** What an agent acts under. */
export type Grant = TokenRow | AgreementRow;

export interface Rejection {
  code: RefusalName;
  message: string;
}

/**
 * What can revoke a grant: the row that it names by each of these members. Such a row ends every grant that was
 * recorded before its `revoked_record`. `revocationOf` and the store's SQL both follow this list.
 */
export const REVOKED_THROUGH = [
  { member: 'agent_id', table: 'agents', tokensOnly: false },
  { member: 'policy', table: 'policies', tokensOnly: false },
  { member: 'version_id', table: 'versions', tokensOnly: false },
  { member: 'chain', table: 'tokens', tokensOnly: true },
  { member: 'kid', table: 'signingKeys', tokensOnly: true },
] as const;

/**
 * The index of the latest record that ended a grant, if one did. It goes by position in the ledger, never by the clock.
 */
export function revocationOf(state: State, grant: Grant): number | undefined {
  let latest = 0;
  for (const { member, table } of REVOKED_THROUGH) {
    const key = (grant as Partial<TokenRow>)[member];
    if (key) latest = Math.max(latest, state[table].require(key).revoked_record);
  }
  return latest > grant.record ? latest : undefined;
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

/** The offsets of the time zones that were read for one record, which then holds them. */
export class ZoneOffsets {
  read: Record<string, number> | undefined;

  constructor(private readonly view: View) {}

  offsetOf(timeZone: string, at?: number): number {
    const { offsetOf, now } = this.view;
    const minutes = offsetOf ? offsetOf(timeZone, at) : runtimeOffset(timeZone, at ?? now);
    (this.read ??= {})[offsetKey(timeZone, at)] = minutes;
    return minutes;
  }
}

export function agentContextOf(view: View, grant: Grant): AgentContext & { zones: ZoneOffsets } {
  const { state, now } = view;
  return {
    now,
    zones: new ZoneOffsets(view),
    agent: state.agents.require(grant.agent_id),
    account: state.accountOf(grant.agent_id),
    agreedAt: grant.first_agreed_at,
    purpose: grant.purpose ?? undefined,
  };
}

/** The agent's agreement to this version, unless it was revoked. */
export function standingAgreement(state: State, agentId: string, version: PolicyVersionRow): AgreementRow | undefined {
  const agreement = state.agreements.of(agentId).get(version.id);
  return agreement && revocationOf(state, agreement) === undefined ? agreement : undefined;
}
