import { Refusal } from '../../lib/refusal.js';
import { versionId } from '../kernel/ids.js';
import type { RevocationSubject } from '../kernel/records.js';
import type { View } from '../kernel/state.js';
import { requireAgent } from '../agents/agent.js';
import { TOKEN_RETENTION } from './grant-token.js';
import { requirePolicy } from '../policies/policy.js';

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
