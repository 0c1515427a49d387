/** The limits that an agent is told. Where one permission's count ends and another goes on, only the price changes. */

import type { CallContext } from './call-context.js';
import type { Limit } from './call.js';
import { limitOf } from './counters.js';
import type { Ceiling } from './counting.js';
import type { LiveMatch } from './terms.js';
import { type Measure, usualLengthOf } from './windows.js';

/** Whether a permission could take over when another runs out of one measure, as far as its other measures go. */
function canTakeOver(match: LiveMatch, measure: Measure, ctx: CallContext): boolean {
  const { counting, isFree } = match.compiled;
  if ((!isFree && !ctx.call.agent.billing) || ctx.test(match, 'unknown') === false) return false;
  ctx.mode = 'current';
  const usedOf = (other: Measure): number => ctx.highestCounter(other)?.value ?? 0;
  const isSpent = ({ measure: other, limit, firm }: Ceiling): boolean =>
    firm && other !== measure && usualLengthOf(other) >= usualLengthOf(measure) && usedOf(other) >= limit;
  return (
    !counting.ceilings.some(isSpent) &&
    counting.thresholds.entries().every(([other, after]) => other === measure || usedOf(other) >= after)
  );
}

/**
 * Where the calls that a permission's ceiling counts are really stopped, once `calls` more have been made: at the end of
 * the last permission that can take over. Undefined if they never are.
 */
export function hardLimitOf(
  match: LiveMatch,
  ceiling: Ceiling,
  permissions: readonly LiveMatch[],
  ctx: CallContext,
  calls: 0 | 1,
): Limit | undefined {
  const { measure } = ceiling;
  const select = ({ compiled, targets }: LiveMatch): CallContext => ctx.selectRule(compiled.counting, targets);
  const idsOf = (one: LiveMatch): string[] =>
    select(one).slots.flatMap((slot) => (slot.measure === measure ? slot.id : []));
  let limit = limitOf(ceiling, select(match), calls);
  if (permissions.length === 1 || match.compiled.rule.kind !== 'permission') return limit;

  const successors = permissions
    .filter((other) => other !== match && canTakeOver(other, measure, ctx))
    .map((other) => ({ other, bound: other.compiled.counting.boundOn(measure) }))
    .sort((a, b) => a.bound - b.bound || 0);
  const counted = new Set(idsOf(match));
  for (const { other, bound } of successors) {
    const { thresholds, tiers } = other.compiled.counting;
    if ((thresholds.get(measure) ?? 0) > limit.limit) continue;
    if (bound === Infinity) return undefined;
    if (measure === 'last') continue;
    const ids = idsOf(other);
    const theirs = (more: 0 | 1): Limit => limitOf({ ...ceiling, limit: bound }, select(other), more);
    if (tiers.has(measure) || ids.some((id) => counted.has(id))) {
      if (bound > limit.limit) limit = theirs(calls);
    } else limit = { ...limit, limit: limit.limit + bound, remaining: limit.remaining + theirs(0).remaining };
    for (const id of ids) counted.add(id);
  }
  return limit;
}
