/**
 * Finds the earlier count, fee or duty that each new one continues. It tries the strongest likeness first, and gives up
 * only where several earlier ones could become one, or one could become several.
 */
import { shortId } from '../../terms/identity.js';
import type { Lineage, StorageKey } from '../../terms/lineage.js';
import type { Item, Scope } from './items.js';

/** Earlier items that new ones overlap, with no telling which goes on as which. */
export interface Doubt {
  earlier: Item[];
  later: Item[];
}

type Feature = (item: Item) => unknown;

const text = (key: StorageKey): string => (typeof key === 'string' ? key : JSON.stringify(key));

const uid: Feature = (item) => item.uid;
const ruleUid: Feature = ({ rule }) => rule.uid;
const spelling: Feature = ({ ownKey }) => text(ownKey);
const conditions: Feature = (item) => item.conditions;
const parties: Feature = (item) => item.parties.join(' ');
const dates: Feature = (item) => `${item.dates.from} ${item.dates.until}`;
const size: Feature = (item) => item.size;
const role: Feature = ({ rule }) => rule.kind;

/** Items that have all of one line in common are the same item. A feature that is undefined matches nothing. */
const STRONG: Feature[][] = [
  [uid],
  [ruleUid, size],
  [conditions, parties, dates, size, role],
  [conditions, parties, size],
  [spelling],
  [conditions, parties, dates],
  [conditions, parties],
  [ruleUid],
];
const WEAK: Feature[][] = [[conditions], [parties, size], [parties], [size], []];

const keyOf = (item: Item, features: readonly Feature[]): string | undefined => {
  const values = features.map((feature) => feature(item));
  return values.includes(undefined) ? undefined : JSON.stringify(values);
};

/** Where the number of items changes, a weak likeness must not pick the one that goes on. */
function isTelling(features: readonly Feature[], olds: readonly Item[], news: readonly Item[]): boolean {
  const [only] = features.length === 1 ? features : [];
  if (olds[0]?.kind === 'count') return only !== size || news.length === olds.length;
  // The spelling of several fees on one rule is just their order. An amount tells a fee from one that is added beside it.
  return only === spelling ? news.length === olds.length : only !== size || news.length >= olds.length;
}

/** A tier, like a prohibition with no condition, counts every call to its target. */
const isTotal = ({ count, rule, conditions: own, dates: { from, until } }: Item): boolean =>
  !!count && (count.isTier || (rule.kind === 'prohibition' && !own && from === -Infinity && until === Infinity));

/** Items that could be one another by their kind, period and intents. */
const kinOf = ({ family, variant, scope }: Item): string => `${family} ${variant} ${scope.key}`;

const areApartInTime = ({ dates: a }: Item, { dates: b }: Item): boolean => a.until <= b.from || b.until <= a.from;

const covers = (wider: Item, other: Item): boolean =>
  !wider.parties.length || other.parties.some((party) => wider.parties.includes(party));

/** Whether two new items can go on with one counter: no call is owed under both, or both count the same calls. */
function canShare(a: Item, b: Item): boolean {
  if (text(a.ownKey) === text(b.ownKey) || (isTotal(a) && isTotal(b))) return true;
  if (a.conditions !== b.conditions) return false;
  const differs = parties(a) !== parties(b) || (a.recurs && areApartInTime(a, b));
  if (a.kind === 'count') return differs || role(a) !== role(b);
  // A call is allowed by one permission only.
  return a.rule !== b.rule && (differs || (a.rule.kind === 'permission' && b.rule.kind === 'permission'));
}

export class Matcher {
  /** For each new item that goes on, the earlier one. */
  readonly continued = new Map<Item, Item>();
  readonly doubts: Doubt[] = [];
  private readonly undecided: Set<Item>;
  /** The earlier items that have been continued, and what they hand on. */
  private readonly taken = new Set<Item | string>();
  private readonly earlierKeys = new Set<string>();
  private readonly kinOfTotals = new Map<string, string>();
  private readonly earlierTotals = new Map<string, string>();
  /** The fees that each rule has been given. One call must not owe two under one key, as it would pay only one. */
  private readonly feeKeys = new Map<object, Set<string>>();

  constructor(private readonly items: readonly Item[]) {
    this.undecided = new Set(items);
  }

  get isDone(): boolean {
    return !this.undecided.size;
  }

  /** Takes the items of one earlier version, from the latest version back. */
  match(version: readonly Item[]): void {
    const earlier = version.filter(({ storedKey }) => !this.earlierKeys.has(text(storedKey)));
    for (const item of earlier) {
      this.earlierKeys.add(text(item.storedKey));
      if (isTotal(item)) this.kinOfTotals.set(text(item.storedKey), kinOf(item));
      if (item.count) this.earlierTotals.getOrInsert(kinOf(item), item.count.slot.totalId);
    }
    this.forEachGroup(earlier, kinOf, (olds, news) => this.pair(olds, news, STRONG));
    this.shareAmongSiblings();
    this.forEachGroup(earlier, kinOf, (olds, news) => this.pair(olds, news, WEAK));
    this.shareAmongSiblings();
    this.doubtAbsorbedFees(earlier);

    const left = (): Item[] => earlier.filter((item) => !this.taken.has(this.holdingOf(item)));
    // A fee with a uid is the same fee wherever it moves. A duty does not spread to other intents unasked.
    const byUid = (olds: Item[], news: Item[]): void => this.pair(olds, news, [[uid]]);
    this.forEachGroup(left(), ({ kind, family }) => (kind === 'count' ? undefined : family), byUid);
    const overlapping = (olds: Item[], news: Item[]): void => this.matchOverlapping(olds, news);
    this.forEachGroup(left(), (one) => (one.kind === 'duty' ? undefined : `${one.family} ${one.variant}`), overlapping);
    this.forEachGroup(left(), ({ kind, family }) => (kind === 'duty' ? undefined : family), overlapping);
    this.shareAmongSiblings();
  }

  /** What an earlier item has to hand on. The totals of one target all hold the same count, whatever their keys. */
  private readonly holdingOf = ({ storedKey }: Item): string =>
    this.kinOfTotals.get(text(storedKey)) ?? text(storedKey);

  private forEachGroup(
    earlier: readonly Item[],
    groupOf: (item: Item) => string | undefined,
    visit: (olds: Item[], news: Item[]) => void,
  ): void {
    const olds = Map.groupBy(earlier, groupOf);
    for (const [group, news] of Map.groupBy(this.undecided, groupOf)) {
      const found = group === undefined ? undefined : olds.get(group);
      if (found) visit(found, news);
    }
  }

  private pair(earlier: readonly Item[], later: readonly Item[], likenesses: readonly Feature[][]): void {
    for (const features of likenesses) {
      const news = later.filter((item) => this.undecided.has(item));
      const olds = earlier.filter((item) => !this.taken.has(item));
      if (!news.length || !olds.length) return;
      if (!isTelling(features, olds, news)) continue;
      const candidates = Map.groupBy(olds, (item) => keyOf(item, features));
      for (const [key, alike] of Map.groupBy(news, (item) => keyOf(item, features))) {
        const found = key === undefined ? undefined : candidates.get(key);
        if (found) this.pairAlike(found, alike, features.includes(size));
      }
    }
  }

  private pairAlike(olds: readonly Item[], news: readonly Item[], areSameSize: boolean): void {
    const [first] = news as [Item];
    const isOne = new Set(olds.map(this.holdingOf)).size === 1;
    const sharedBefore = olds.length >= news.length && news.every(({ conditions: own }) => own === first.conditions);
    if (isOne && (sharedBefore || news.every((item) => item === first || canShare(first, item)))) {
      // Of the first release's tiers, only one with a threshold has counted every call.
      const source = olds.find(({ count }) => count?.counting.thresholds.size) ?? (olds[0] as Item);
      for (const item of news) this.continue(item, source);
      for (const old of olds.slice(0, news.length)) this.taken.add(old);
    } else if (areSameSize && (olds.length === news.length || first.kind !== 'count')) {
      for (const [place, old] of olds.slice(0, news.length).entries()) this.continue(news[place] as Item, old);
    }
  }

  private continue(item: Item, source: Item): void {
    if (!this.claimFeeKey(item, source.storedKey)) return;
    this.continued.set(item, source);
    this.undecided.delete(item);
    this.taken.add(source).add(this.holdingOf(source));
  }

  private claimFeeKey({ kind, rule }: Item, key: StorageKey): boolean {
    if (kind !== 'fee') return true;
    const keys = this.feeKeys.getOrInsertComputed(rule, () => new Set());
    return keys.size < keys.add(text(key)).size;
  }

  /** A rule that is added beside one that goes on, for some of its agents or for other dates, goes on with it. */
  private shareAmongSiblings(): void {
    const siblings = new Map<string, Item[]>();
    const placesOf = (item: Item, named: readonly string[]): string[] => [
      text(item.ownKey),
      ...(isTotal(item) ? [kinOf(item)] : []),
      ...named.map((party) => `${kinOf(item)} ${item.conditions} ${party}`),
    ];
    for (const [item, source] of this.isDone ? [] : this.continued) {
      for (const place of placesOf(item, source.parties.length ? source.parties : ['']))
        siblings.getOrInsertComputed(place, () => []).push(item);
    }
    for (const item of this.undecided) {
      for (const sibling of placesOf(item, [...item.parties, ''])
        .values()
        .flatMap((place) => siblings.get(place) ?? [])) {
        if (canShare(sibling, item)) this.continue(item, this.continued.get(sibling) as Item);
        if (!this.undecided.has(item)) break;
      }
    }
  }

  /** Whoever has paid a fee that is dropped would be charged again, if its calls fall to another fee that goes on. */
  private doubtAbsorbedFees(earlier: readonly Item[]): void {
    const isOnPermission = ({ kind, rule }: Item): boolean => kind === 'fee' && rule.kind === 'permission';
    const goingOn = Map.groupBy(this.continued.keys().filter(isOnPermission), kinOf);
    const stillOpen = new Set(this.undecided.values().map(kinOf));
    for (const dropped of earlier.filter((item) => isOnPermission(item) && !this.taken.has(this.holdingOf(item)))) {
      if (stillOpen.has(kinOf(dropped))) continue;
      const heir = goingOn.get(kinOf(dropped))?.find((item) => {
        const source = this.continued.get(item) as Item;
        const isSettled = item.uid !== undefined && item.uid === source.uid;
        const takesItsCalls = covers(item, dropped) && (!item.conditions || item.conditions === dropped.conditions);
        return !isSettled && source.rule !== dropped.rule && takesItsCalls;
      });
      if (heir) this.doubts.push({ earlier: [dropped], later: [heir] });
    }
  }

  private matchOverlapping(earlier: readonly Item[], later: readonly Item[]): void {
    for (const cluster of clustersOf(earlier, later)) {
      const isOneToOne = [cluster.earlier, cluster.later].every(
        (side) => new Set(side.map(({ scope }) => scope.key)).size === 1,
      );
      this.pair(cluster.earlier, cluster.later, isOneToOne ? [...STRONG, ...WEAK] : [[uid], [ruleUid]]);
      const left = {
        earlier: cluster.earlier.filter((item) => !this.taken.has(this.holdingOf(item))),
        later: cluster.later.filter((item) => this.undecided.has(item)),
      };
      // What a uid has settled may leave the rest plain.
      if (left.later.length < cluster.later.length) this.matchOverlapping(left.earlier, left.later);
      else if (left.earlier.length) {
        this.doubts.push(left);
        for (const item of left.later) this.undecided.delete(item);
      }
    }
  }

  /** Gives every item its key. `version` makes new keys for those whose own are taken. */
  lineage(version: number): Lineage {
    const lineage: Record<string, StorageKey> = {};
    const totals = new Map(this.earlierTotals);
    const fresh = new Map<string, { key: StorageKey; users: Item[] }[]>();
    const freshKeys = new Map<string, StorageKey>();
    const freshKeyOf = (item: Item): StorageKey => {
      const own = text(item.ownKey);
      const pools = fresh.getOrInsertComputed(
        isTotal(item) ? kinOf(item) : `${kinOf(item)} ${keyOf(item, [conditions, parties])}`,
        () => [],
      );
      // A price or a limit that changes on a date is one fee, or one count.
      const fits = (user: Item): boolean => isTotal(item) || (item.recurs && areApartInTime(user, item));
      const pool = freshKeys.has(own) ? undefined : pools.find(({ users }) => isTotal(item) || users.every(fits));
      const key = freshKeys.getOrInsertComputed(
        own,
        () => pool?.key ?? (this.earlierKeys.has(own) ? shortId(own, version) : item.ownKey),
      );
      if (pool) pool.users.push(item);
      else pools.push({ key, users: [item] });
      return key;
    };
    for (const item of this.items) {
      const source = this.continued.get(item);
      const key = source?.storedKey ?? freshKeyOf(item);
      if (text(key) !== text(item.ownKey)) lineage[item.place] = key;
      if (!item.count) continue;
      const ownTotal = item.count.slot.totalId;
      const total = totals.getOrInsert(kinOf(item), source?.count?.slot.totalId ?? ownTotal);
      if (total !== ownTotal) lineage[ownTotal] = total;
    }
    return lineage;
  }
}

/** Splits items into the smallest groups such that an earlier and a later one with an intent in common are together. */
function clustersOf(earlier: readonly Item[], later: readonly Item[]): Doubt[] {
  const sides = [earlier, later].map((items) => {
    const byIntent = new Map<string, Scope[]>();
    for (const scope of new Map(items.map(({ scope }) => [scope.key, scope])).values())
      for (const intent of scope.intents) byIntent.getOrInsertComputed(intent, () => []).push(scope);
    return byIntent;
  }) as [Map<string, Scope[]>, Map<string, Scope[]>];
  const shared = new Set(sides[0].keys().filter((intent) => sides[1].has(intent)));

  const clusterByScope = new Map<string, string>();
  for (const start of shared) {
    const reached = new Set([start]);
    for (const intent of reached) {
      shared.delete(intent);
      for (const scope of sides.flatMap((side) => side.get(intent) ?? [])) {
        if (clusterByScope.has(scope.key)) continue;
        clusterByScope.set(scope.key, start);
        for (const next of scope.intents) if (shared.has(next)) reached.add(next);
      }
    }
  }
  const clusterOf = ({ scope }: Item): string | undefined => clusterByScope.get(scope.key);
  const olds = Map.groupBy(earlier, clusterOf);
  return [...Map.groupBy(later, clusterOf)].flatMap(([cluster, items]) =>
    cluster === undefined ? [] : { earlier: olds.get(cluster) ?? [], later: items },
  );
}
