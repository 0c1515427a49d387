/** Gives each item of a new version the key under which agents will hold it. */
import { shortId } from '../../terms/identity.js';
import type { Lineage, StorageKey } from '../../terms/lineage.js';
import { type Item, textOf } from './items.js';
import { areApartInTime, conditions, isTotal, keyOf, kinOf, parties } from './likeness.js';
import type { Matcher } from './matcher.js';
import { firstTiersOfPlans } from './plans.js';

export interface Assignment {
  lineage: Lineage;
  goingOn: ReadonlySet<Item>;
}

/** `version` makes new keys for items whose own are taken. */
export function assignKeys(items: readonly Item[], matcher: Matcher, version: number): Assignment {
  const { continued } = matcher;
  const doubted = new Set(matcher.doubts.flatMap(({ later }) => later));
  const freshKeyOf = freshKeys((item) => {
    const own = textOf(item.ownKey);
    return matcher.earlierKeys.has(own) || doubted.has(item) ? shortId(own, version) : item.ownKey;
  });
  const keys = new Map(items.map((item) => [item, continued.get(item)?.storedKey ?? freshKeyOf(item)]));
  const goingOn = new Set(continued.keys());
  const firstTiers = firstTiersOfPlans(items);
  const leading = items.filter((item) => (firstTiers.get(item) ?? item) === item);
  for (const [item, fees] of countsOfOtherFees(leading, keys, matcher)) {
    keys.set(item, shortId(keys.get(item), fees, version));
    goingOn.delete(item);
  }

  const lineage: Record<string, StorageKey> = {};
  const planBefore = (item: Item): unknown => continued.get(item)?.parties.join();
  for (const [tier, first] of firstTiers) {
    const key = keys.get(first) as StorageKey;
    // The first release gave each tier a counter, and a later tier's may be the higher.
    if (!goingOn.has(first) || planBefore(tier) !== planBefore(first)) {
      keys.set(tier, key);
      if (goingOn.has(first)) goingOn.add(tier);
      else goingOn.delete(tier);
    }
    if (tier.count)
      lineage[tier.count.counting.planTotalPlaceOf(tier.count.slot.target, tier.count.slot.measure)] = key;
  }

  const totals = new Map(matcher.earlierTotals);
  for (const [item, key] of keys) {
    if (textOf(key) !== textOf(item.ownKey)) lineage[item.place] = key;
    if (!item.count) continue;
    const ownTotal = item.count.slot.totalId;
    const before = continued.get(item)?.count;
    const carried = before?.counting.totalOfTarget(before.slot.target, before.slot.measure);
    const total = totals.getOrInsert(kinOf(item), carried ?? ownTotal);
    if (total !== ownTotal) lineage[ownTotal] = total;
  }
  return { lineage, goingOn };
}

/** Items share a key if they are spelt alike, count all calls to one target, or are one price or limit at different dates. */
function freshKeys(newKeyOf: (item: Item) => StorageKey): (item: Item) => StorageKey {
  const poolsByKin = new Map<string, { key: StorageKey; users: Item[] }[]>();
  const bySpelling = new Map<string, StorageKey>();
  return (item) => {
    const own = textOf(item.ownKey);
    const kin = kinOf(item) + (isTotal(item) ? '' : String(keyOf(item, [conditions, parties])));
    const pools = poolsByKin.getOrInsertComputed(kin, () => []);
    const fits = (user: Item): boolean => item.recurs && areApartInTime(user, item);
    const pool = bySpelling.has(own) ? undefined : pools.find(({ users }) => isTotal(item) || users.every(fits));
    const key = bySpelling.getOrInsertComputed(own, () => pool?.key ?? newKeyOf(item));
    if (pool) pool.users.push(item);
    else pools.push({ key, users: [item] });
    return key;
  };
}

/**
 * A fee buys an allowance of its own. So a plan's count is set apart, with the keys of its fees, where it would otherwise
 * be that of a plan with another fee, or go on from before a fee that is new.
 */
function* countsOfOtherFees(
  items: readonly Item[],
  keys: ReadonlyMap<Item, StorageKey>,
  { continued, earlierFees }: Matcher,
): Generator<[Item, string[]]> {
  const feesByPlace = new Map(items.filter(({ kind }) => kind === 'fee').map((fee) => [fee.place, fee]));
  const storedAs = (item: Item): string => textOf(keys.get(item) ?? '');
  const feesOf = ({ count }: Item): Item[] => count?.fees.flatMap((place) => feesByPlace.get(place) ?? []) ?? [];
  const counts = feesByPlace.size ? items.filter(({ count }) => count) : [];

  for (const sharers of Map.groupBy(counts, storedAs).values()) {
    const plans = Array.from(
      Map.groupBy(sharers, (item) => item.rule.kind + String(parties(item))).values(),
      (members) => {
        const fees = members.every((item) => feesOf(item).length) ? members.flatMap(feesOf) : [];
        const before = members.flatMap((item) => earlierFees.get(continued.get(item) as Item) ?? []);
        const isPaidAsBefore = fees.some(
          (fee) => continued.has(fee) && (!before.length || before.includes(storedAs(fee))),
        );
        return { members, fees: [...new Set(fees.map(storedAs))].sort(), isPaidAsBefore, wasFree: !before.length };
      },
    );
    const isFresh = !sharers.some((item) => continued.has(item));
    const isBought = plans.some(({ isPaidAsBefore }) => isPaidAsBefore);
    for (const { members, fees, isPaidAsBefore, wasFree } of plans) {
      const keeps = isFresh ? plans.length === 1 || !fees.length : fees.length ? isPaidAsBefore : wasFree || !isBought;
      if (!keeps) for (const item of members) yield [item, fees];
    }
  }
}
