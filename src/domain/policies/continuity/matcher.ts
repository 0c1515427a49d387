/**
 * Finds the earlier count, fee or duty that each new one continues. It tries the strongest likeness first, and gives up
 * only where several earlier ones could become one, or one could become several.
 */

import { type Cluster, clustersOf } from './clusters.js';
import { haveAgentsInCommon, type Item, textOf } from './items.js';
import {
  areOwedTogether,
  areSeparateFees,
  canShare,
  covers,
  type Feature,
  isTelling,
  isTotal,
  keyOf,
  kinOf,
  ruleUid,
  size,
  STRONG,
  uid,
  WEAK,
} from './likeness.js';

const MOST_SHARERS_COMPARED = 100;

export class Matcher {
  /** For each new item that goes on, the earlier one. */
  readonly continued = new Map<Item, Item>();
  /** Where there is no telling which goes on as which. */
  readonly doubts: Cluster[] = [];
  /** Earlier items that are dropped, each with the new one, itself continuing another, that takes its calls. */
  readonly absorbed: { dropped: Item; heir: Item }[] = [];
  private readonly undecided: Set<Item>;
  /** The earlier items that have been continued, and what they hand on. */
  private readonly taken = new Set<Item | string>();
  /** The keys of all the earlier items that were seen. */
  readonly earlierKeys = new Set<string>();
  private readonly kinOfTotals = new Map<string, string>();
  /** For an earlier count, the keys of the fees that it followed. */
  readonly earlierFees = new Map<Item, string[]>();
  readonly earlierTotals = new Map<string, string>();
  /** The fees that each rule has been given. One call must not owe two under one key, as it would pay only one. */
  private readonly feeKeys = new Map<object, Set<string>>();

  /** The first few fees that have been given each key. */
  private readonly feesByKey = new Map<string, Item[]>();
  /** Fees that take over some of an earlier fee's agents, while that one goes on for the others. */
  private readonly splitOff = new Map<Item, Item>();

  constructor(items: readonly Item[]) {
    this.undecided = new Set(items);
  }

  /** An item in doubt may yet be one that an older version had. */
  get isDone(): boolean {
    return !this.undecided.size && !this.doubted().length;
  }

  private doubted(): Item[] {
    return this.doubts.flatMap(({ later }) => later).filter((item) => !this.continued.has(item));
  }

  /** Takes the items of one earlier version, from the latest version back. */
  match(version: readonly Item[]): void {
    for (const item of this.doubted()) this.undecided.add(item);
    const isLatest = !this.earlierKeys.size;
    const keys = new Map(version.map(({ place, storedKey }) => [place, textOf(storedKey)]));
    const earlier = version.filter(({ storedKey }) => !this.earlierKeys.has(textOf(storedKey)));
    for (const item of earlier) {
      this.earlierKeys.add(textOf(item.storedKey));
      if (!item.count) continue;
      const { counting, slot } = item.count;
      const total = counting.totalOfTarget(slot.target, slot.measure);
      if (isTotal(item) && slot.totalId === total) this.kinOfTotals.set(textOf(item.storedKey), kinOf(item));
      this.earlierTotals.getOrInsert(kinOf(item), total);
      this.earlierFees.set(
        item,
        item.count.fees.flatMap((place) => keys.get(place) ?? []),
      );
    }
    this.forEachGroup(earlier, kinOf, (olds, news) => this.pair(olds, news, STRONG));
    this.shareAmongSiblings();
    this.forEachGroup(earlier, kinOf, (olds, news) => this.pair(olds, news, WEAK));
    this.shareAmongSiblings();
    if (isLatest) this.noteAbsorbed(earlier);

    const left = (): Item[] => earlier.filter((item) => !this.taken.has(this.holdingOf(item)));
    // A fee with a uid is the same fee wherever it moves. A duty does not spread to other intents unasked.
    const byUid = (olds: Item[], news: Item[]): void => this.pair(olds, news, [[uid]]);
    this.forEachGroup(left(), ({ kind, family }) => (kind === 'count' ? undefined : family), byUid);
    const overlapping = (olds: Item[], news: Item[]): void => this.matchOverlapping(olds, news);
    this.forEachGroup(left(), (one) => (one.kind === 'duty' ? undefined : `${one.family} ${one.variant}`), overlapping);
    this.forEachGroup(left(), ({ kind, family }) => (kind === 'duty' ? undefined : family), overlapping);
    this.shareAmongSiblings();
    for (const [item, source] of isLatest ? this.splitOff : []) {
      if (this.undecided.delete(item)) this.doubts.push({ earlier: [source], later: [item] });
    }
  }

  /** What an earlier item has to hand on. The totals of one target all hold the same count, whatever their keys. */
  private readonly holdingOf = ({ storedKey }: Item): string =>
    this.kinOfTotals.get(textOf(storedKey)) ?? textOf(storedKey);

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
    const [firstOld] = olds as [Item];
    const isOne = new Set(olds.map(this.holdingOf)).size === 1;
    const sharedBefore = olds.length >= news.length && news.every(({ conditions: own }) => own === first.conditions);
    if (isOne && (sharedBefore || news.every((item) => item === first || canShare(first, item)))) {
      // Of the first release's tiers, only one with a threshold has counted every call.
      const source = olds.find(({ count }) => count?.counting.thresholds.size) ?? firstOld;
      // Where only one of them can go on, it is the one whose amount has not changed.
      const isUnchanged = (item: Item): number => Number(item.size === source.size);
      for (const item of news.toSorted((a, b) => isUnchanged(b) - isUnchanged(a))) this.continue(item, source);
      for (const old of olds.slice(0, news.length)) this.taken.add(old);
    } else if (areSameSize && (olds.length === news.length || first.kind !== 'count')) {
      for (const [place, old] of olds.slice(0, news.length).entries()) this.continue(news[place] as Item, old);
    }
  }

  private continue(item: Item, source: Item): void {
    if (!this.claimFeeKey(item, source)) return;
    this.continued.set(item, source);
    this.undecided.delete(item);
    this.taken.add(source).add(this.holdingOf(source));
  }

  private claimFeeKey(item: Item, source: Item): boolean {
    if (item.kind !== 'fee') return true;
    const key = textOf(source.storedKey);
    const sharers = this.feesByKey.getOrInsertComputed(key, () => []);
    if (sharers.some((other) => areSeparateFees(other, item))) {
      const isAddedTo = (other: Item): boolean => areOwedTogether(other, item);
      const isSplit = haveAgentsInCommon(source.parties, item.parties) && !sharers.some(isAddedTo);
      if (isSplit && !sharers.some((other) => this.isSettled(other))) this.splitOff.set(item, source);
      return false;
    }
    const keys = this.feeKeys.getOrInsertComputed(item.rule, () => new Set());
    if (keys.has(key)) return false;
    keys.add(key);
    if (sharers.length < MOST_SHARERS_COMPARED) sharers.push(item);
    return true;
  }

  /** Whether the author has said, with a uid, what an item continues. */
  private isSettled(heir: Item): boolean {
    const source = this.continued.get(heir) as Item;
    return [uid, ruleUid].some((feature) => feature(heir) !== undefined && feature(heir) === feature(source));
  }

  /** A rule that is added beside one that goes on, for some of its agents or for other dates, goes on with it. */
  private shareAmongSiblings(): void {
    const siblings = new Map<string, Item[]>();
    const placesOf = (item: Item, named: readonly string[]): string[] => [
      textOf(item.ownKey),
      ...(isTotal(item) ? [kinOf(item)] : []),
      ...named.map((party) => `${kinOf(item)} ${item.conditions} ${party}`),
    ];
    for (const [item, source] of this.undecided.size ? this.continued : []) {
      for (const place of placesOf(item, source.parties.length ? source.parties : ['']))
        siblings.getOrInsertComputed(place, () => []).push(item);
    }
    const join = (item: Item): void => {
      for (const sibling of placesOf(item, [...item.parties, ''])
        .values()
        .flatMap((place) => siblings.get(place) ?? [])) {
        if (canShare(sibling, item)) this.continue(item, this.continued.get(sibling) as Item);
        if (!this.undecided.has(item)) break;
      }
    };
    for (const item of this.undecided) if (!item.count) join(item);
    // A plan's count stays with its fee, which an older version may have had.
    const openFees = new Set(this.undecided.values().map(({ place }) => place));
    const awaitsFee = ({ count, parties }: Item): boolean =>
      !!parties.length && !!count?.fees.length && count.fees.every((place) => openFees.has(place));
    for (const item of this.undecided) if (item.count && !awaitsFee(item)) join(item);
  }

  /** Whoever has paid a fee that is dropped would be charged again, if its calls fall to another fee that goes on. */
  private noteAbsorbed(earlier: readonly Item[]): void {
    const isOnPermission = (item: Item): boolean =>
      item.kind !== 'duty' && item.rule.kind === 'permission' && !isTotal(item);
    const goingOn = Map.groupBy(this.continued.keys().filter(isOnPermission), kinOf);
    const stillOpen = new Set(this.undecided.values().map(kinOf));
    for (const dropped of earlier.filter((item) => isOnPermission(item) && !this.taken.has(this.holdingOf(item)))) {
      if (stillOpen.has(kinOf(dropped))) continue;
      const takesItsCalls = (item: Item): boolean =>
        this.continued.get(item)?.rule !== dropped.rule &&
        covers(item, dropped) &&
        (!item.conditions || item.conditions === dropped.conditions);
      const heir = goingOn.get(kinOf(dropped))?.find(takesItsCalls);
      if (!heir) continue;
      this.absorbed.push({ dropped, heir });
      if (heir.kind === 'fee' && !this.isSettled(heir)) this.doubts.push({ earlier: [dropped], later: [heir] });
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
}
