import type { webcrypto } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { type Static, Type } from '@sinclair/typebox';
import { type PublicKey, publicKeyAt } from '../../lib/jws/keys.js';
import { Refusal } from '../../lib/refusal.js';
import { demand, demandSame } from '../kernel/audit-fault.js';
import type { RecordKind } from '../kernel/record-kind.js';
import { Amount, entryShape, ListOf, ObjectOf, OrNull, Text, TextOf } from '../kernel/record.js';
import type { AgentRow, AgentSettings } from '../kernel/rows.js';
import type { State, Transaction } from '../kernel/state.js';

export const DEFAULT_POLICY = 'default';

/**
 * Visible characters only, with spaces inside, so that two ids which look the same to an approver are the same.
 * No URL can name `.` or `..`, so nobody could suspend such an agent.
 */
export const AGENT_ID_PATTERN = '^(?!\\.\\.?$)[!-~](?:[ -~]{0,254}[!-~])?$';

/** An agent as it stands after it was registered or changed. */
const AgentEntry = entryShape('agent', {
  agent_id: Text,
  key_thumbprint: Text,
  public_key: ObjectOf<webcrypto.JsonWebKey>(),
  status: TextOf<AgentSettings['status']>(),
  policies: ListOf<string>(),
  groups: Type.Unsafe<readonly string[]>({ type: 'array' }),
  attributes: ObjectOf<AgentSettings['attributes']>(),
  billing: OrNull(Type.Object({ method: Text, id: Text })),
  credit_limit: OrNull(Type.Object({ amount: Amount, currency: Text })),
});
export type AgentEntry = Static<typeof AgentEntry>;

declare module '../kernel/record.js' {
  interface Entries {
    agent: AgentEntry;
  }
}

export const agent: RecordKind<AgentEntry> = {
  shape: AgentEntry,
  changes: 'configuration',
  // A key belongs to one agent for good, which can be checked only by knowing all of them.
  concerns: 'everyone',
  // It holds the owner's own notes on the agent.
  visibleTo: 'auditors',
  totals: null,
  apply(state, record, now) {
    const { agent_id: id, key_thumbprint } = record;
    const before = state.agents.get(id);
    if (!state.agentKeys.get(key_thumbprint)) {
      state.agentKeys.put({ thumbprint: key_thumbprint, agent_id: id, jwk: record.public_key, revoked_record: 0 });
    }
    // A key is often replaced because it leaked, so what the old one signed ends with it.
    const keyReplaced = before !== undefined && before.key_thumbprint !== key_thumbprint;
    state.agents.put({
      id,
      key_thumbprint,
      ...choicesOf(record),
      self_enrolled: record.by === undefined,
      created_at: before?.created_at ?? now,
      revoked_record: keyReplaced ? record.index : (before?.revoked_record ?? 0),
    });
  },
  verify({ state }, record) {
    const key = publicKeyAt(record.public_key);
    demandSame('key thumbprint', record.key_thumbprint, key.thumbprint);
    if (state.agents.get(record.agent_id)?.key_thumbprint === key.thumbprint) return;
    const conflict = keyConflict(state, record.agent_id, key);
    demand(!conflict, conflict ?? '');
  },
  summary: ({ status }) => `Saved as ${status}`,
};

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

/** What `changes` leaves out stays, so that no restriction or billing account is lost by omission. */
export const choicesWith = (before: AgentRow | undefined, changes: Partial<AgentChoices>): AgentChoices => ({
  ...choicesOf(before ?? NEW_AGENT),
  ...changes,
});

export const isUnchanged = (agent: AgentRow, key: PublicKey, choices: AgentChoices): boolean =>
  agent.key_thumbprint === key.thumbprint && isDeepStrictEqual(choicesOf(agent), choices);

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
  if (before && !before.self_enrolled && isUnchanged(before, key, choices)) return before;
  if (before?.key_thumbprint !== key.thumbprint) {
    const conflict = keyConflict(tx.state, id, key);
    if (conflict) throw Refusal.at('/public_key', conflict, 'conflict');
  }
  tx.append({ kind: 'agent', by, agent_id: id, key_thumbprint: key.thumbprint, public_key: key.jwk, ...choices });
  return tx.state.agents.require(id);
}
