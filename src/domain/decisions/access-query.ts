/** Would this agent be allowed? The answer comes from its standing agreements; it needs no token and spends nothing. */
import { canonicalAction } from '../../lib/odrl/vocabulary.js';
import type { View } from '../kernel/state.js';
import type { Decision } from '../terms/call.js';
import { openAgreements } from '../tokens/reissue.js';
import type { Trust } from '../tokens/trust.js';
import { decide, denied, type DecisionInput } from './decide.js';

export interface AccessQuery extends Pick<DecisionInput, 'intent_uid' | 'context'> {
  agent_id: string;
  action: string;
  /** Which policy, if not any that the agent has agreed to. */
  policy: string | undefined;
}

export function evaluateAccess(view: View, { agent_id, action, intent_uid, context, policy }: AccessQuery): Decision {
  const agent = view.state.agents.get(agent_id);
  if (!agent) return denied({ code: 'not_found', message: `There is no agent "${agent_id}".` });

  // A call has one action. To answer for `execute` when asked about another would grant what the terms never did.
  const intent = view.state.intents.of().get(intent_uid)?.definition;
  const own = intent?.action ?? 'execute';
  if (intent && action !== 'execute' && canonicalAction(action) !== canonicalAction(own)) {
    return denied({ code: 'policy_denied', message: `The action of "${intent_uid}" is ${own}, not "${action}".` });
  }

  // The asker has authenticated the agent; nothing more is known of the channel.
  const trust: Trust = { declared: null, verified: ['credentialed'], principal: agent_id, integrity: 'unverifiable' };
  const decisions = openAgreements(view, agent)
    .filter((agreement) => policy === undefined || agreement.policy === policy)
    .map((agreement) => decide(view, agreement, { intent_uid, context, trust }));
  return (
    decisions.find(({ allowed }) => allowed) ??
    decisions[0] ??
    denied({
      code: 'agreement_required',
      message: `The agent "${agent_id}" has no standing agreement to the current policy.`,
    })
  );
}
