/** The ways in which two counts, fees or duties can be alike. */
import { haveAgentsInCommon, type Item, textOf } from './items.js';

export type Feature = (item: Item) => unknown;

export const uid: Feature = (item) => item.uid;
export const ruleUid: Feature = ({ rule }) => rule.uid;
const spelling: Feature = ({ ownKey }) => textOf(ownKey);
export const conditions: Feature = (item) => item.conditions;
export const parties: Feature = (item) => item.parties.join(' ');
const dates: Feature = (item) => `${item.dates.from} ${item.dates.until}`;
export const size: Feature = (item) => item.size;
const role: Feature = ({ rule }) => rule.kind;

/** Items that have all of one line in common are the same item. A feature that is undefined matches nothing. */
export const STRONG: Feature[][] = [
  [uid],
  [ruleUid, size],
  [conditions, parties, dates, size, role],
  [conditions, parties, size],
  [spelling],
  [conditions, parties, dates],
  [conditions, parties],
  [ruleUid],
];
export const WEAK: Feature[][] = [[conditions], [parties, size], [parties], [size], []];

export const keyOf = (item: Item, features: readonly Feature[]): string | undefined => {
  const values = features.map((feature) => feature(item));
  return values.includes(undefined) ? undefined : JSON.stringify(values);
};

/** Where the number of items changes, a weak likeness must not pick the one that goes on. */
export function isTelling(features: readonly Feature[], olds: readonly Item[], news: readonly Item[]): boolean {
  const [only] = features.length === 1 ? features : [];
  if (olds[0]?.kind === 'count') return only !== size || news.length === olds.length;
  // The spelling of several fees on one rule is just their order. An amount tells a fee from one that is added beside it.
  return only === spelling ? news.length === olds.length : only !== size || news.length >= olds.length;
}

/** A tier, like a prohibition with no condition, counts every call to its target. */
export const isTotal = ({ count, rule, conditions: own, dates: { from, until } }: Item): boolean =>
  !!count && (count.isTier || (rule.kind === 'prohibition' && !own && from === -Infinity && until === Infinity));

/** Items that could be one another by their kind, period and intents. */
export const kinOf = ({ family, variant, scope }: Item): string => `${family} ${variant} ${scope.key}`;

export const areApartInTime = ({ dates: a }: Item, { dates: b }: Item): boolean =>
  a.until <= b.from || b.until <= a.from;

export const covers = (wider: Item, other: Item): boolean =>
  !wider.parties.length || other.parties.some((party) => wider.parties.includes(party));

/** Whether two new items can go on with one counter: no call is owed under both, or both count the same calls. */
export function canShare(a: Item, b: Item): boolean {
  if (textOf(a.ownKey) === textOf(b.ownKey) || (isTotal(a) && isTotal(b))) return true;
  if (a.conditions !== b.conditions) return false;
  const differs = parties(a) !== parties(b) || (a.recurs && areApartInTime(a, b));
  if (a.kind === 'count') return differs || role(a) !== role(b);
  // A call is allowed by one permission only.
  return a.rule !== b.rule && (differs || (a.rule.kind === 'permission' && b.rule.kind === 'permission'));
}

/** Under one key, paying either fee would pay both: the cheaper would buy the dearer, or one of two that are owed go unpaid. */
export function areSeparateFees(a: Item, b: Item): boolean {
  if (textOf(a.ownKey) === textOf(b.ownKey) || (a.recurs && areApartInTime(a, b))) return false;
  return a.size !== b.size || areOwedTogether(a, b);
}

/** A call is allowed by one permission only, so the fees of two are alternatives. */
export const areOwedTogether = (a: Item, b: Item): boolean =>
  (a.rule === b.rule || a.rule.kind !== 'permission' || b.rule.kind !== 'permission') &&
  haveAgentsInCommon(a.parties, b.parties);
