import { allTargets } from '../core/authority/catalog.js';
import { dutyView } from '../core/authority/duties.js';
import { type Grant, openVersions, standingOf } from '../core/authority/standing.js';
import { add } from '../core/money.js';
import { policyUri } from '../core/state/policy-uri.js';
import type { AgentRow } from '../core/state/rows.js';
import type { View } from '../core/state/transaction.js';
import { mapInSteps, type Steps } from '../core/steps.js';
import { limitsOf } from '../core/terms/usage.js';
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
    const version = state.versions.require(grant.version_id);
    return { version, terms: state.library.termsOf(version), standing: { ...standingOf(view, grant), account } };
  });
  const policies = openVersions(view, agent.policies).map(({ name, version, digest }) => ({
    name,
    version,
    digest,
    uri: policyUri(issuer, digest),
    sign_at: `${issuer}/uim-policy.json?digest=${digest}`,
  }));

  function* steps(): Steps<Usage> {
    const limits: Usage['limits'][] = [];
    for (const {
      version: { name: policy, version },
      terms,
      standing,
    } of signed) {
      limits.push(
        yield* mapInSteps(yield* limitsOf(terms, standing, targets), (limit) => ({ policy, version, ...limit })),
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
    };
  }
  return steps();
}
