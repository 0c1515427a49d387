import { scopeFor } from '../../domain/tokens/scope.js';
import { counted } from '../../lib/odrl/describe/words.js';
import type { Schemas } from '../../sdk/api/types.js';
import { Api } from '../api.js';
import { showList, type ListOptions } from '../list.js';
import { versionIn } from '../policy/version.js';
import { show, type Output } from '../print.js';
import { mistyped } from '../run.js';

export const listTokens = (options: ListOptions & { agent?: string; policy?: string }): Promise<void> =>
  showList('/v1/tokens', { query: { agent_id: options.agent, policy: options.policy } }, options, {
    JTI: ({ jti }) => jti,
    STATUS: ({ status }) => status,
    ISSUED: ({ issued_at }) => issued_at,
    EXPIRES: ({ expires_at }) => expires_at,
    POLICY: ({ policy, version }) => `${policy}@${version}`,
    AGENT: ({ agent_id }) => agent_id,
  });

export async function issueToken(
  agent: string,
  { intent, ttl, policy, ...options }: Output & { intent?: string[]; ttl?: number; policy?: string },
): Promise<void> {
  const body: Schemas['AdminTokenBody'] = { scope: intent?.map(scopeFor), ttl, policy };
  const issued = await Api.fromEnvironment().json('post', '/v1/agents/{id}/tokens', {
    params: { path: { id: agent } },
    body,
  });
  show(options, issued, [issued['uim-pat']]);
}

interface RevokeOptions extends Output, Partial<Record<'jti' | 'agent' | 'thumbprint' | 'policy', string>> {
  reason: string;
  dryRun?: boolean;
}

export async function revokeTokens(options: RevokeOptions): Promise<void> {
  const { jti, agent: agent_id, thumbprint: key_thumbprint, policy, reason, dryRun: dry_run } = options;
  if ([jti, agent_id, key_thumbprint, policy].filter((subject) => subject !== undefined).length !== 1)
    throw mistyped('Give one of --jti, --agent, --thumbprint and --policy.');
  const body: Schemas['RevocationBody'] = {
    jti,
    agent_id,
    key_thumbprint,
    ...(policy && versionIn(policy)),
    reason,
    dry_run,
  };
  const revoked = await Api.fromEnvironment().json('post', '/v1/revocations', { body });
  const tokens = counted(revoked.tokens, 'live token');
  show(options, revoked, [
    revoked.record === null
      ? `This would end ${tokens}. Nothing is revoked.`
      : `Ended ${tokens}, in record ${revoked.record}.`,
  ]);
}
