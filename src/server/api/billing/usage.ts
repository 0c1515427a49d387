import { allTargets } from '../../../domain/catalog/targets.js';
import { dutyView } from '../../../domain/duties/duty.js';
import { policyUri, signingUrl } from '../../../domain/kernel/ids.js';
import type { AgentRow } from '../../../domain/kernel/rows.js';
import type { View } from '../../../domain/kernel/state.js';
import { statusOf } from '../../../domain/kernel/versions.js';
import { limitsOf } from '../../../domain/terms/usage.js';
import { decidingVersion, versionsOpenTo } from '../../../domain/tokens/binding.js';
import { noticeTo } from '../../../domain/tokens/notice.js';
import { agentContextOf, type Grant } from '../../../domain/tokens/validity.js';
import { add } from '../../../lib/money.js';
import { mapInSteps, type Steps } from '../../../lib/steps.js';
import { Usage } from './billing.dto.js';

/**
 * Where an agent stands under these grants. It spends nothing. A policy can set thousands of limits, so the command
 * only copies what they depend on, and its caller works them out afterwards.
 */
export function usageOf(view: View, agent: AgentRow, grants: readonly Grant[], issuer: string): Steps<Usage> {
  const { state } = view;
  const { counters, balances, duties } = state.accountOf(agent.id);
  const account = { counters: new Map(counters), balances: new Map(balances), duties };
  const targets = allTargets(state);
  const signed = grants.map((grant) => {
    const version = decidingVersion(view, grant);
    return {
      version,
      terms: state.termsOf(version),
      agentContext: { ...agentContextOf(view, grant), account },
    };
  });
  const policies = versionsOpenTo(view, agent.id, agent.policies).map((open) => {
    const { name, version, digest } = open;
    const [uri, sign_at] = [policyUri(issuer, digest), signingUrl(issuer, digest)];
    return { name, version, digest, uri, sign_at, status: statusOf(view, open) };
  });
  const notices = agent.policies.flatMap((name) => noticeTo(view, agent.id, name, issuer) ?? []);

  function* steps(): Steps<Usage> {
    const limits: Usage['limits'][] = [];
    for (const {
      version: { name: policy, version },
      terms,
      agentContext,
    } of signed) {
      limits.push(
        yield* mapInSteps(yield* limitsOf(terms, agentContext, targets), (limit) => ({ policy, version, ...limit })),
      );
    }
    return {
      agent_id: agent.id,
      limits: limits.flat(),
      charges: Array.from(account.balances.values(), ({ currency, owed, paid }) => ({
        amount: add(owed, paid),
        currency,
      })),
      balances: Array.from(account.balances.values(), ({ currency, owed }) => ({ amount: owed, currency })),
      credit_limit: agent.credit_limit,
      duties: yield* mapInSteps(duties.values(), dutyView),
      policies,
      notices,
    };
  }
  return steps();
}
