/** One call against the terms that its agent signed. */
import { matchesOn } from '../../lib/odrl/evaluate/rule-index.js';
import { Bill } from './bill.js';
import { CallContext } from './call-context.js';
import { type Call, type Decision, type Limit, orAbsent } from './call.js';
import { countCall, distinctLimits, limitOf } from './counters.js';
import { type CallEvaluation, denyCall } from './deny.js';
import { blockingDuties } from './duties.js';
import type { LiveMatch, Terms } from './terms.js';

/** It changes nothing: what the call spends and what it makes owed come back as effects. */
export function judge(terms: Terms, call: Call): Decision {
  const known = terms.viewOf(call.agent);
  const ctx = new CallContext(terms, known, call);
  const buckets = terms.bucketsFor(call.target);
  const evaluation: CallEvaluation = {
    terms,
    call,
    ctx,
    permissions: matchesOn(buckets.permissions, known.parties),
    prohibitions: matchesOn(buckets.prohibitions, known.parties),
    obligations: known.obligations,
    violations: blockingDuties(call.account, terms.name, call.now),
  };
  if (evaluation.violations.length || evaluation.prohibitions.some((match) => ctx.test(match) !== false)) {
    return denyCall(evaluation);
  }
  for (const match of evaluation.permissions) {
    if (ctx.test(match) !== true) continue;
    const bill = new Bill(terms.name, ctx, match, known.obligations);
    if (!bill.blockers.length) return allow(evaluation, match, bill);
  }
  return denyCall(evaluation);
}

/**
 * A call counts towards the permission that allowed it. It also counts towards each prohibition, and each permission
 * that starts after so many calls, that would cover it but for the count.
 */
function allow(evaluation: CallEvaluation, chosen: LiveMatch, bill: Bill): Decision {
  const { counters, charges } = bill;
  const owed = [...bill.owed.values()];
  const { terms, call, ctx } = evaluation;
  const meters = new Set<string>();
  const limits: Limit[] = [];
  const isCovered = (match: LiveMatch): boolean =>
    match.compiled.counting.measures.length > 0 && ctx.test(match, 'unknown') !== false;
  const spend = ({ compiled: { counting }, targets }: LiveMatch, setsLimits: boolean): void => {
    countCall(counting, ctx.selectRule(counting, targets), counters, meters);
    if (!setsLimits) return;
    for (const ceiling of counting.ceilings) {
      if (ceiling.firm || limitOf(ceiling, ctx, 0).remaining) limits.push(limitOf(ceiling, ctx, 1));
    }
  };

  spend(chosen, true);
  for (const match of evaluation.prohibitions) if (isCovered(match)) spend(match, true);
  if (terms.hasThresholds) {
    for (const match of evaluation.permissions)
      if (match.compiled.counting.hasThreshold && isCovered(match)) spend(match, false);
  }
  for (const { counting } of evaluation.obligations)
    countCall(counting, ctx.selectRule(counting, []), counters, meters);

  const changedDuties = owed.filter((duty) => duty !== call.account.duties.get(duty.id));
  return {
    allowed: true,
    rule: chosen.compiled.name,
    counters: orAbsent([...counters.values()]),
    changed_duties: orAbsent(changedDuties),
    charges: orAbsent(charges),
    meters: orAbsent([...meters]),
    limits: orAbsent(distinctLimits(limits)),
    owed: orAbsent(owed),
  };
}
