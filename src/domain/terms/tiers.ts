/**
 * A tier is a permission that starts after so many calls, or ends where such a one starts. It goes by all the calls made
 * to its target, whichever permission allowed them, so tiers that cover every count can never deny.
 *
 * That total is the highest of the counters of the permissions on the target. Only when none of those has seen every
 * call is it stored in a counter of its own, for the tiers that a later version may bring.
 */
import { isFor } from '../../lib/odrl/evaluate/rule.js';

import { EVERYONE } from '../../lib/odrl/vocabulary.js';
import { DAY } from '../../lib/time.js';
import { type CallContext, higherOf } from './call-context.js';
import type { Counter } from './call.js';
import { targetIdsOf } from './counting.js';
import type { Spending } from './counters.js';
import type { LiveMatch, LiveRule } from './terms.js';
import { type Measure, usualLengthOf } from './windows.js';

/** The calls to one target, by one measure. */
export interface Total {
  id: string;
  measure: Measure;
  counter: Counter | undefined;
  /** The counters of the permissions on that target, and those of them that are tiers. */
  ruleIds: Set<string>;
  tierIds: Set<string>;
}

const partiesOf = ({ rule }: LiveRule): string[] =>
  rule.assignees.length ? rule.assignees.map(({ id }) => id) : [EVERYONE];

/** Makes a tier of each permission that ends where another starts, for some agent. */
export function markTiers(permissions: readonly LiveRule[]): void {
  const boundary = (target: string, measure: Measure, calls: number): string => `${calls} ${measure} ${target}`;
  const partiesAfter = new Map<string, Set<string>>();
  for (const rule of permissions) {
    for (const [measure, calls] of rule.counting.thresholds) {
      for (const target of targetIdsOf(rule.rule)) {
        const parties = partiesAfter.getOrInsertComputed(boundary(target, measure, calls), () => new Set());
        for (const party of partiesOf(rule)) parties.add(party);
      }
    }
  }
  if (!partiesAfter.size) return;
  for (const rule of permissions) {
    const own = partiesOf(rule);
    const meets = (parties: Set<string> | undefined): boolean =>
      !!parties && (parties.has(EVERYONE) || own.some((party) => party === EVERYONE || parties.has(party)));
    for (const { measure, limit } of rule.counting.ceilings) {
      if (targetIdsOf(rule.rule).some((target) => meets(partiesAfter.get(boundary(target, measure, limit)))))
        rule.counting.tiers.add(measure);
    }
  }
}

/** The totals that a call is in. Each tier's counter is raised to its total, for this call to see. */
export function readTotals(permissions: readonly LiveMatch[], ctx: CallContext): Total[] {
  let totals: Map<string, Total> | undefined;
  for (const { compiled, targets } of permissions) {
    const { counting } = compiled;
    if (!counting.measures.length || !isFor(compiled, ctx.parties)) continue;
    for (const { id, totalId, measure } of counting.slotsFor(targets)) {
      const isTier = counting.tiers.has(measure);
      // What is alone on its target has seen every call, unless an earlier version had more.
      if (measure === 'last' || (permissions.length === 1 && !isTier && !ctx.counter(totalId))) continue;
      const total = (totals ??= new Map<string, Total>()).getOrInsertComputed(totalId, () => {
        return { id: totalId, measure, counter: ctx.counter(totalId), ruleIds: new Set(), tierIds: new Set() };
      });
      total.counter = higherOf(total.counter, ctx.counter(id));
      total.ruleIds.add(id);
      if (isTier) total.tierIds.add(id);
    }
  }
  if (!totals) return [];
  for (const { counter, tierIds } of totals.values())
    if (counter) for (const id of tierIds) (ctx.aligned ??= new Map()).set(id, { ...counter, id });
  return [...totals.values()];
}

/** A short window is over before an edit can matter, and time used is known only afterwards. */
const isWorthStoring = (measure: Measure): boolean => measure !== 'metered' && usualLengthOf(measure) >= DAY;

/** Adds a call to its totals, once the permission that allowed it has counted it. */
export function addToTotals(totals: readonly Total[], spending: Spending): void {
  for (const { id, measure, counter, ruleIds, tierIds } of totals) {
    for (const tierId of tierIds) spending.add(tierId, measure);
    const calls = (counter?.value ?? 0) + 1;
    const isHeld = ruleIds.values().some((ruleId) => spending.counters.get(ruleId)?.value === calls);
    if (!isHeld && isWorthStoring(measure)) spending.add(id, measure, counter);
  }
}
