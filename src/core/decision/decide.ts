import { targetOf } from '../authority/catalog.js';
import { inScope, scopeFor } from '../authority/scope.js';
import { obstacleTo, standingOf, type Grant, type Obstacle } from '../authority/standing.js';
import { REFUSALS } from '../refusal.js';
import { orAbsent, type Question, type Verdict } from '../state/records.js';
import type { View } from '../state/transaction.js';
import { judge } from '../terms/judge.js';
import type { Terms } from '../terms/terms.js';
import { audienceObstacle } from './audience.js';
import type { Limit, TrackedDuty } from './call.js';
import { channelsOf, trustObstacle } from './trust.js';

/** Moves when a change to this program would decide some recorded call differently. */
export const SEMANTICS = 1;

export interface Decision {
  /** What the record keeps. */
  verdict: Verdict;
  limits: Limit[];
  owed: TrackedDuty[];
}

/**
 * The one decision function: live calls, dry runs, every protocol and every replay come here. It changes nothing.
 * `draft` stands in for the terms that the agent signed.
 */
export function decide(view: View, grant: Grant, question: Question, draft?: Terms): Decision {
  const { state, now } = view;
  const obstacle = obstacleTo(view, grant) ?? trustObstacle(question.trust);
  if (obstacle) return denied(obstacle);

  const { intent_uid } = question;
  const intent = state.intents.of().get(intent_uid)?.definition;
  if (!intent) return denied({ code: 'intent_not_found', message: `There is no intent "${intent_uid}".` });

  const { service } = state;
  const misdirected = 'scope' in grant && audienceObstacle(grant.audience, question.audience, intent, service);
  if (misdirected) return denied(misdirected);

  const { agent, account, agreedAt, purpose } = standingOf(view, grant);
  const ruling = judge(draft ?? state.library.termsOf(state.versions.require(grant.version_id)), {
    now,
    agent,
    account,
    agreedAt,
    purpose,
    target: targetOf(intent, service.issuers),
    context: question.context,
    channels: channelsOf(question.trust),
    signature: question.signature?.result ?? 'absent',
  });
  // The terms are judged first, or a narrow scope would spare an agent the remedy for a prohibited attempt.
  const owesRemedy = ruling.denial && ruling.changedDuties.some(({ kind }) => kind === 'remedy');
  if ('scope' in grant && !inScope(grant.scope, intent_uid) && !owesRemedy) {
    return denied({ code: 'out_of_scope', message: `The token's scope does not hold "${scopeFor(intent_uid)}".` });
  }
  return {
    verdict: {
      allowed: ruling.denial === undefined,
      code: ruling.denial,
      rule: ruling.rule,
      reasons: orAbsent(ruling.reasons),
      counters: orAbsent(ruling.counters),
      charges: orAbsent(ruling.charges),
      changed_duties: orAbsent(ruling.changedDuties),
      meters: orAbsent(ruling.meters),
    },
    limits: ruling.limits,
    owed: ruling.owed,
  };
}

export function denied({ code, message }: Obstacle): Decision {
  return { verdict: { allowed: false, code: REFUSALS[code].uim, reasons: [{ message }] }, limits: [], owed: [] };
}
