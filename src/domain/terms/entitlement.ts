/** What a token can say in advance. Each call is still judged on its own. */
import { LRUCache } from 'lru-cache';
import type { Party, Target } from './call.js';
import { matchesOn } from '../../lib/odrl/evaluate/rule-index.js';
import { assigneesMet, isFor } from '../../lib/odrl/evaluate/rule.js';
import { finish, mapInSteps, type Steps } from '../../lib/steps.js';
import { SECOND } from '../../lib/time.js';
import { datesOf } from './dates.js';
import { usualMilliseconds } from '../../lib/odrl/length.js';
import type { Ceiling } from './counting.js';
import type { LiveMatch, LiveBucket, LiveRule, Terms } from './terms.js';
import { windowOf } from './windows.js';

export interface Rate {
  rate: number;
  /** Seconds. */
  period: number;
}

export interface Entitlement {
  /** The uids in this agent's scope. Agents share the list, so it must not be changed. */
  intents: string[];
  rate: Rate | undefined;
}

interface Memo {
  /** The parties that some rule names. Agents that are the same ones among these get the same entitlement. */
  named: ReadonlySet<string>;
  entitlements: WeakMap<readonly Target[], LRUCache<string, Entitlement>>;
  end: number;
}

/** For one catalog, the most uids that the cached entitlements list together. */
const CACHED_INTENTS = 200_000;

const memos = new WeakMap<Terms, Memo>();

function* memoOf(terms: Terms): Steps<Memo> {
  const known = memos.get(terms);
  if (known) return known;
  const { permissions, prohibitions } = terms;
  const lists = new Set([...permissions, ...prohibitions].map(({ assignees }) => assignees));
  const ends = yield* mapInSteps(permissions, ({ rule }) => datesOf(rule).until);
  return memos.getOrInsertComputed(terms, () => ({
    named: new Set([...lists].flat().map(({ id }) => id)),
    entitlements: new WeakMap(),
    end: ends.length ? ends.reduce((a, b) => Math.max(a, b)) : Infinity,
  }));
}

/** The time from which no permission can apply. */
export function endOf(terms: Terms): number | undefined {
  const { end } = finish(memoOf(terms));
  return Number.isFinite(end) ? end : undefined;
}

export const entitlementOf = (terms: Terms, agent: Party, targets: readonly Target[]): Entitlement =>
  finish(entitlementInSteps(terms, agent, targets));

export function* entitlementInSteps(terms: Terms, agent: Party, targets: readonly Target[]): Steps<Entitlement> {
  const { named, entitlements } = yield* memoOf(terms);
  const parties = terms.viewOf(agent).parties.filter((party) => named.has(party));
  const cache = entitlements.getOrInsertComputed(
    targets,
    () => new LRUCache({ maxSize: CACHED_INTENTS, sizeCalculation: ({ intents }) => intents.length + 100 }),
  );
  const key = JSON.stringify(parties.sort());
  const entitlement = cache.get(key) ?? (yield* computeEntitlement(terms, parties, targets));
  cache.set(key, entitlement);
  return entitlement;
}

/** An agent that no rule singles out. */
export const ANYONE: Party = {
  id: '',
  key_thumbprint: '',
  groups: [],
  attributes: {},
  billing: null,
  credit_limit: null,
};

/**
 * An intent is in scope when some permission lists it for the agent, unless it is prohibited whatever the facts.
 */
function* computeEntitlement(terms: Terms, parties: readonly string[], targets: readonly Target[]): Steps<Entitlement> {
  const summaries = new Map<LiveBucket, { covers: boolean; always: boolean; rate: Rate | undefined }>();
  const summaryOf = (bucket: LiveBucket) =>
    summaries.getOrInsertComputed(bucket, () => {
      const matches = matchesOn([bucket], parties).filter(({ compiled }) => isFor(compiled, parties));
      const unconditional = matches.filter((match) => isUnconditional(match, parties));
      return {
        covers: matches.length > 0,
        always: unconditional.length > 0,

        rate: ratesOf(matches).reduce(tighter, undefined),
      };
    });

  const entitlement: Entitlement = { intents: [], rate: undefined };
  for (const target of targets) {
    yield;
    const buckets = terms.bucketsFor(target);
    const [permitted, prohibited] = [buckets.permissions.map(summaryOf), buckets.prohibitions.map(summaryOf)];
    const isOpen = permitted.some(({ covers }) => covers) && !prohibited.some(({ always }) => always);
    if (!isOpen) continue;
    entitlement.intents.push(target.uid);
    entitlement.rate = [...permitted, ...prohibited].map(({ rate }) => rate).reduce(tighter, entitlement.rate);
  }
  return entitlement;
}

function isUnconditional({ compiled, actions, targets }: LiveMatch, parties: readonly string[]): boolean {
  const assignees = assigneesMet(compiled, parties);
  const isPlain = (listed: typeof actions): boolean => !listed.length || listed.some(({ checks }) => !checks.length);
  return !compiled.constraints.length && [actions, targets, assignees].every(isPlain);
}

/** Leaves out a permission's rate where another for the same calls goes on from it, as only the price changes there. */
function ratesOf(matches: readonly LiveMatch[]): Rate[] {
  const rules = matches.map(({ compiled }) => compiled);
  const permissions = rules.length > 1 ? rules.filter(({ rule }) => rule.kind === 'permission') : [];
  const byConditions = Map.groupBy(permissions, ({ counting }) => counting.conditions);
  const goesOn = ({ counting }: LiveRule, { measure, limit }: Ceiling): boolean =>
    counting.boundOn(measure) > limit &&
    counting.thresholds.entries().every(([own, after]) => own === measure && after <= limit);
  return rules.flatMap((rule) => {
    const others = permissions.length
      ? ['', rule.counting.conditions].flatMap((key) => byConditions.get(key) ?? [])
      : [];
    return rule.counting.ceilings.flatMap((ceiling) => {
      const { measure, limit, gapEnd, firm } = ceiling;
      const window = windowOf(measure);
      const length = gapEnd?.(0) ?? (window ? usualMilliseconds(window) : 0);
      const isRate = firm && limit >= 1 && length >= SECOND && !others.some((other) => goesOn(other, ceiling));
      return isRate ? [{ rate: limit, period: Math.round(length / SECOND) }] : [];
    });
  });
}

const tighter = (a: Rate | undefined, b: Rate | undefined): Rate | undefined =>
  a && (!b || a.rate / a.period <= b.rate / b.period) ? a : b;
