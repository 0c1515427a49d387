import type { Item } from './items.js';
import { kinOf, parties } from './likeness.js';

/**
 * Maps each tier of a paid plan to the plan's first tier. Such a plan is for named parties, begins at the first call
 * with a fee, and has its own overage, so it can count apart from other plans and leave no count uncovered.
 */
export function firstTiersOfPlans(items: readonly Item[]): Map<Item, Item> {
  const tiers = items.filter((item) => item.count?.isTier && item.parties.length);
  const startsAtOnce = ({ count }: Item): boolean => !count?.counting.thresholds.has(count.slot.measure);
  const firstTiers = new Map<Item, Item>();
  for (const plan of Map.groupBy(tiers, (item) => `${kinOf(item)} ${String(parties(item))}`).values()) {
    const starting = plan.filter(startsAtOnce);
    const [first] = starting;
    if (!first || starting.length === plan.length || !starting.every(({ count }) => count?.fees.length)) continue;
    for (const tier of plan) firstTiers.set(tier, first);
  }
  return firstTiers;
}
