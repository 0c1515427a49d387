/** One call against the terms that its agent signed. */
import { matchesOn } from '../../lib/odrl/evaluate/rule-index.js';
import { Bill } from './bill.js';
import { CallContext } from './call-context.js';
import { type Call, type Decision, type Limit, orAbsent } from './call.js';
import { distinctLimits, limitOf, Spending } from './counters.js';
import type { Counting } from './counting.js';
import { hardLimitOf } from './limits.js';
import { type CallRules, followFees } from './periods.js';
import { addToTotals, readTotals, type Total } from './tiers.js';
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
  const totals = alignCounters(evaluation, ctx);
  if (evaluation.violations.length || evaluation.prohibitions.some((match) => ctx.test(match) !== false)) {
    return denyCall(evaluation);
  }
  for (const match of evaluation.permissions) {
    if (ctx.test(match) !== true) continue;
    const bill = new Bill(terms.name, ctx, match, known.obligations);
    if (!bill.blockers.length) return allow(evaluation, match, bill, totals);
  }
  return denyCall(evaluation);
}

/** Makes `ctx` see each counter as these rules are to read it, and gives the totals that a call under them is in. */
export function alignCounters(rules: CallRules, ctx: CallContext): Total[] {
  if (!ctx.terms.semantics.alignsCounters) return [];
  if (ctx.terms.hasRecurringFees) followFees(rules, ctx);
  return readTotals(rules.permissions, ctx);
}

/**
 * A call counts towards the permission that allowed it, each prohibition that would cover it but for the count, and the
 * totals of its targets.
 */
function allow(evaluation: CallEvaluation, chosen: LiveMatch, bill: Bill, totals: readonly Total[]): Decision {
  const { counters, charges } = bill;
  const owed = [...bill.owed.values()];
  const { terms, call, ctx, permissions } = evaluation;
  // The period that a fee buys now is that of the limits which follow it.
  if (ctx.feeIds) for (const [id, counter] of counters) (ctx.aligned ??= new Map()).set(id, counter);
  const spending = new Spending(ctx, counters);
  const limits: Limit[] = [];
  const isCovered = (match: LiveMatch): boolean =>
    match.compiled.counting.measures.length > 0 && ctx.test(match, 'unknown') !== false;
  const count = (counting: Counting, targets: LiveMatch['targets']): void => {
    if (counting.measures.length) for (const { id, measure } of counting.slotsFor(targets)) spending.add(id, measure);
  };

  for (const match of [chosen, ...evaluation.prohibitions.filter(isCovered)]) {
    const { counting } = match.compiled;
    count(counting, match.targets);
    for (const ceiling of counting.ceilings) {
      if (!ceiling.firm && !limitOf(ceiling, ctx.selectRule(counting, match.targets), 0).remaining) continue;
      const limit = hardLimitOf(match, ceiling, terms.semantics.alignsCounters ? permissions : [match], ctx, 1);
      if (limit) limits.push(limit);
    }
  }
  addToTotals(totals, spending);
  if (!terms.semantics.alignsCounters) {
    for (const match of permissions)
      if (match.compiled.counting.thresholds.size && isCovered(match)) count(match.compiled.counting, match.targets);
  }
  for (const { counting } of evaluation.obligations) count(counting, []);

  const changedDuties = owed.filter((duty) => duty !== call.account.duties.get(duty.id));
  return {
    allowed: true,
    rule: chosen.compiled.name,
    counters: orAbsent([...counters.values()]),
    changed_duties: orAbsent(changedDuties),
    charges: orAbsent(charges),
    meters: orAbsent([...spending.meters]),
    limits: orAbsent(distinctLimits(limits)),
    owed: orAbsent(owed),
  };
}
