import { type Static, Type } from '@sinclair/typebox';
import { Refusal } from '../../lib/refusal.js';
import { requireAgent } from '../agents/agent.js';
import { demandSame } from '../kernel/audit-fault.js';
import { versionId } from '../kernel/ids.js';
import type { RecordKind } from '../kernel/record-kind.js';
import { entryShape, ObjectOf, type Recorded, Text } from '../kernel/record.js';
import { State, type View } from '../kernel/state.js';
import { requirePolicy } from '../policies/policy.js';
import { TOKEN_RETENTION } from './grant-token.js';

export type RevocationSubject =
  | { jti: string; agent_id: string }
  | { key_thumbprint: string; agent_id: string }
  | { agent_id: string }
  | { policy: string; version?: number };

const RevocationEntry = Type.Intersect([entryShape('revocation', { reason: Text }), ObjectOf<RevocationSubject>()]);
export type RevocationEntry = Static<typeof RevocationEntry>;

declare module '../kernel/record.js' {
  interface Entries {
    revocation: RevocationEntry;
  }
}

export const revocation: RecordKind<RevocationEntry> = {
  shape: RevocationEntry,
  changes: 'configuration',
  concerns: (record) => ('jti' in record ? 'its agent' : 'everyone'),
  // Its reason is the owner's own note.
  visibleTo: 'auditors',
  totals: null,
  apply: applyRevocation,
  verify(verifier, record) {
    if ('jti' in record) demandSame('agent', record.agent_id, verifier.state.tokens.require(record.jti).agent_id);
    else subjectOf(verifier, 'key_thumbprint' in record ? { key_thumbprint: record.key_thumbprint } : record);
  },
  summary: (record) => `Revoked ${subjectText(record)}: ${record.reason}`,
};

function applyRevocation(state: State, record: Recorded<RevocationEntry>): void {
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
    state.policies.put({ ...state.policies.require(record.policy), ...revoked });
  }
}

function subjectText(subject: RevocationSubject): string {
  if ('jti' in subject) return 'a token';
  if ('key_thumbprint' in subject) return 'its key';
  if ('agent_id' in subject) return 'its tokens and agreements';
  return subject.version ? `${subject.policy}, version ${subject.version}` : subject.policy;
}

export interface RevocationRequest {
  jti?: string;
  agent_id?: string;
  key_thumbprint?: string;
  policy?: string;
  version?: number;
}

/** What a request revokes. A subject that does not exist is refused, so that a typing error cannot pass for a revocation. */
export function subjectOf({ state, now }: View, request: RevocationRequest): RevocationSubject {
  const { jti, agent_id, key_thumbprint, policy, version } = request;
  if ([jti, agent_id, key_thumbprint, policy].filter((member) => member !== undefined).length !== 1) {
    throw Refusal.at('', 'Name exactly one of `jti`, `agent_id`, `key_thumbprint` and `policy`.');
  }
  if (policy !== undefined) {
    requirePolicy(state, policy);
    if (version !== undefined && !state.versions.get(versionId(policy, version))) {
      throw Refusal.at('/version', `The policy "${policy}" has no version ${version}.`, 'policy_not_found');
    }
    return { policy, version };
  }
  if (version !== undefined) throw Refusal.at('/version', '`version` goes with `policy`.');
  if (jti !== undefined) {
    const token = state.tokens.get(jti);
    const stored = token && now < token.chain_ends_at + TOKEN_RETENTION ? token : undefined;
    return { jti, agent_id: found(stored, 'token of the last 30 days has this `jti`').agent_id };
  }
  if (key_thumbprint !== undefined) {
    return {
      key_thumbprint,
      agent_id: found(state.agentKeys.get(key_thumbprint), 'agent has a key with this thumbprint').agent_id,
    };
  }
  return { agent_id: requireAgent(state, agent_id ?? '').id };
}

function found<Row>(row: Row | undefined, what: string): Row {
  if (!row) throw new Refusal('not_found', `No ${what}.`);
  return row;
}
