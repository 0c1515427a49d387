import { isDeepStrictEqual } from 'node:util';
import { Refusal } from '../../lib/refusal.js';
import type { PublicKey } from '../../lib/jws/keys.js';
import type { AgentRow, AgentSettings } from '../kernel/rows.js';
import type { State } from '../kernel/state.js';
import type { Transaction } from '../kernel/state.js';

export const DEFAULT_POLICY = 'default';

/**
 * Visible characters only, with spaces inside, so that two ids which look the same to an approver are the same.
 * No URL can name `.` or `..`, so nobody could suspend such an agent.
 */
export const AGENT_ID_PATTERN = '^(?!\\.\\.?$)[!-~](?:[ -~]{0,254}[!-~])?$';

export type AgentChoices = Omit<AgentSettings, 'id' | 'key_thumbprint'>;

export const NEW_AGENT: AgentChoices = {
  status: 'active',
  policies: [DEFAULT_POLICY],
  groups: [],
  attributes: {},
  billing: null,
  credit_limit: null,
};

export function choicesOf(agent: AgentChoices): AgentChoices {
  const { status, policies, groups, attributes, billing, credit_limit } = agent;
  return { status, policies, groups, attributes, billing, credit_limit };
}

export function requireAgent(state: State, id: string): AgentRow {
  const agent = state.agents.get(id);
  if (!agent) throw new Refusal('not_found', `There is no agent "${id}".`);
  return agent;
}

/** Why a key cannot be this agent's, if it cannot. A key belongs to one id for good. */
export function keyConflict(state: State, agentId: string, key: PublicKey): string | undefined {
  const known = state.agentKeys.get(key.thumbprint);
  if (known?.revoked_record) return 'This key was revoked and never signs again. Make a new key pair.';
  if (known && known.agent_id !== agentId) return 'This key belongs to another agent id. Each agent needs its own key.';
  return undefined;
}

/** Registers an agent, or changes it. Records nothing if nothing would change. */
export function saveAgent(tx: Transaction, id: string, key: PublicKey, choices: AgentChoices, by?: string): AgentRow {
  const before = tx.state.agents.get(id);
  if (before?.key_thumbprint === key.thumbprint) {
    if (!before.self_enrolled && isDeepStrictEqual(choicesOf(before), choices)) return before;
  } else {
    const rejection = keyConflict(tx.state, id, key);
    if (rejection) throw Refusal.at('/public_key', rejection, 'conflict');
  }
  tx.append({ kind: 'agent', by, agent_id: id, key_thumbprint: key.thumbprint, public_key: key.jwk, ...choices });
  return tx.state.agents.require(id);
}
