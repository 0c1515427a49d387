import { allTargets } from '../core/authority/catalog.js';
import { dutyView } from '../core/authority/duties.js';
import { openVersions, standingOf, type Grant } from '../core/authority/standing.js';
import { add } from '../core/money.js';
import { policyUri } from '../core/state/library.js';
import type { AgentRow } from '../core/state/rows.js';
import type { View } from '../core/state/transaction.js';
import { limitsOf } from '../core/terms/usage.js';
import type { Usage } from './billing.dto.js';

/** Where an agent stands under these grants. It spends nothing. */
export function usageOf(view: View, agent: AgentRow, grants: readonly Grant[], issuer: string): Usage {
  const { state } = view;
  const { balances, duties } = state.accountOf(agent.id);
  return {
    agent_id: agent.id,
    limits: grants.flatMap((grant) => {
      const signed = state.versions.require(grant.version_id);
      const terms = state.library.termsOf(signed);
      return limitsOf(terms, standingOf(view, grant), allTargets(state)).map((limit) => ({
        policy: grant.policy,
        version: signed.version,
        ...limit,
      }));
    }),
    charges: Array.from(balances.values(), ({ currency, owed, paid }) => ({ amount: add(owed, paid), currency })),
    balances: Array.from(balances.values(), ({ currency, owed }) => ({ amount: owed, currency })),
    credit_limit: agent.credit_limit,
    duties: Array.from(duties.values(), dutyView),
    policies: openVersions(view, agent.policies).map(({ name, version, digest }) => ({
      name,
      version,
      digest,
      uri: policyUri(issuer, digest),
      sign_at: `${issuer}/uim-policy.json?digest=${digest}`,
    })),
  };
}
