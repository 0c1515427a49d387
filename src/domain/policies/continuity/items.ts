/** The counts, fees and duties of one version, described by what they are about and not by how they are spelt. */
import { fingerprintOf } from '../../../lib/digest.js';
import type { Duty, Rule } from '../../../lib/odrl/model.js';
import { EVERYONE } from '../../../lib/odrl/vocabulary.js';
import type { Target } from '../../terms/call.js';
import { type CounterSlot, type Counting, targetIdsOf } from '../../terms/counting.js';
import { type Dates, datesOf } from '../../terms/dates.js';
import { conditionsIn, idsOf } from '../../terms/identity.js';
import type { StorageKey } from '../../terms/lineage.js';
import type { DutyStep, LiveDuty } from '../../terms/live-duty.js';
import { feesFor } from '../../terms/periods.js';
import type { LiveBucket, LiveRule, Terms } from '../../terms/terms.js';
import { windowOf } from '../../terms/windows.js';

export const textOf = (key: StorageKey): string => (typeof key === 'string' ? key : JSON.stringify(key));

/** The intents that an item is about. Equal ones have the same `key`. */
export interface Scope {
  key: string;
  intents: readonly string[];
}

export interface Item {
  kind: 'count' | 'fee' | 'duty';
  /** It can continue only an item of the same family: counts of one length, recurring fees, duties of one act. */
  family: string;
  /** Within the family: a count's zone, or a fee's interval. */
  variant: string;
  /** Whether it starts again in each period, so that rules for different dates can share it. */
  recurs: boolean;
  scope: Scope;
  place: string;
  /** The key that its spelling gives, and the one that it has in its own version. */
  ownKey: StorageKey;
  storedKey: StorageKey;
  uid: string | undefined;
  /** The permission, prohibition or obligation that it is part of. */
  rule: Rule;
  conditions: string;
  /** Empty for everyone. */
  parties: readonly string[];
  dates: Dates;
  /** A count's bounds, or a fee's amount. */
  size: string;
  /** `fees` are the places of the fees whose period it would follow. */
  count?: { counting: Counting; slot: CounterSlot; isTier: boolean; fees: string[] };
  duty?: { duty: Duty; step: DutyStep };
}

const EVERY_TARGET = '';
const MOST_FEES_BESIDE = 100;

export const haveAgentsInCommon = (a: readonly string[], b: readonly string[]): boolean =>
  !a.length || !b.length || a.some((party) => b.includes(party));

/** Works out which of today's intents each rule reaches. */
class Scopes {
  private readonly byBucket = new Map<LiveBucket, string[]>();
  private readonly byRule = new Map<LiveRule, Map<string, LiveBucket[]>>();
  private readonly known = new Map<string, Scope>();
  private readonly numbers = new Map<LiveBucket, number>();
  readonly all: Scope;

  constructor(terms: Terms, targets: readonly Target[]) {
    for (const target of targets) {
      const { permissions, prohibitions } = terms.bucketsFor(target);
      for (const bucket of [...permissions, ...prohibitions])
        this.byBucket.getOrInsertComputed(bucket, () => []).push(target.uid);
    }
    for (const bucket of this.byBucket.keys()) {
      this.numbers.set(bucket, this.numbers.size);
      for (const { compiled, targets: listed } of bucket.all) {
        const buckets = this.byRule.getOrInsertComputed(compiled, () => new Map());
        buckets.getOrInsertComputed(listed[0]?.id ?? EVERY_TARGET, () => []).push(bucket);
      }
    }
    this.all = scopeOf(targets.length ? targets.map(({ uid }) => uid) : [EVERY_TARGET]);
  }

  /** Of some rules, under one listed target or under all. Where no intent is reached, the names stand in. */
  of(rules: readonly LiveRule[], target?: string): Scope {
    const listedIn = ({ rule }: LiveRule): string[] => (target === undefined ? targetIdsOf(rule) : [target]);
    const buckets = new Set(
      rules.flatMap((rule) => listedIn(rule).flatMap((id) => this.byRule.get(rule)?.get(id) ?? [])),
    );
    if (!buckets.size) return scopeOf(rules.flatMap(listedIn));
    const key = Array.from(buckets, (bucket) => this.numbers.get(bucket)).join();
    return this.known.getOrInsertComputed(key, () =>
      scopeOf([...buckets].flatMap((one) => this.byBucket.get(one) ?? [])),
    );
  }
}

function scopeOf(uids: string[]): Scope {
  const intents = [...new Set(uids)].sort();
  return { key: fingerprintOf(intents), intents };
}

function partiesOf(rule: Rule): string[] {
  const parties = idsOf(rule.assignees);
  return parties.includes(EVERYONE) ? [] : parties;
}

const COUNTERPARTS = new Set(['consentingParty', 'attributedParty', 'informedParty']);

/** Consent from one party is not consent from another. */
const owedTo = ({ related = [] }: Duty): string[] =>
  related.flatMap(({ role, id }) => (COUNTERPARTS.has(role) ? id : [])).sort();

export function itemsOf(terms: Terms, targets: readonly Target[]): Item[] {
  const scopes = new Scopes(terms, targets);
  const rules = [...terms.permissions, ...terms.prohibitions];
  const owners = new Map<LiveDuty, [LiveRule, ...LiveRule[]]>();
  for (const rule of rules) {
    for (const duty of rule.duties) {
      if (owners.has(duty)) owners.get(duty)?.push(rule);
      else owners.set(duty, [rule]);
    }
  }
  const paying = terms.hasRecurringFees ? terms.permissions.filter(({ isFree }) => !isFree) : [];
  const dutiesByTarget = new Map<string, LiveDuty[]>();
  for (const { rule, duties } of paying)
    for (const id of targetIdsOf(rule)) dutiesByTarget.getOrInsertComputed(id, () => []).push(...duties);
  const dutiesBeside = ({ rule, duties }: LiveRule, target: string): LiveDuty[] => [
    ...terms.obligations.filter(({ duty }) => haveAgentsInCommon(partiesOf(duty), partiesOf(rule))),
    ...(rule.kind === 'permission' ? duties : (dutiesByTarget.get(target) ?? []).slice(0, MOST_FEES_BESIDE)),
  ];
  return [
    ...rules.flatMap((live) => {
      if (!live.counting.measures.length) return [];
      return targetIdsOf(live.rule).flatMap((id) =>
        countsOf(live.rule, live.counting, id, scopes.of([live], id), dutiesBeside(live, id)),
      );
    }),
    ...terms.obligations.flatMap((live) => [
      ...countsOf(live.duty, live.counting, EVERY_TARGET, scopes.all, []),
      ...dutiesOf(live, live.duty, '', () => scopes.all),
    ]),
    ...[...owners].flatMap(([live, holders]) => {
      const [{ rule, counting }] = holders;
      // One that several rules share is its own holder, as an obligation is.
      const isShared = holders.length > 1;
      return dutiesOf(live, isShared ? live.duty : rule, isShared ? '' : counting.conditions, () => scopes.of(holders));
    }),
  ];
}

function countsOf(rule: Rule, counting: Counting, target: string, scope: Scope, duties: LiveDuty[]): Item[] {
  return counting.slotsFor([{ id: target }]).map((slot) => {
    const { measure } = slot;
    const window = windowOf(measure);
    return {
      kind: 'count',
      family: `count ${window?.name ?? measure}`,
      variant: window?.timeZone ?? '',
      recurs: window !== undefined,
      scope,
      place: counting.placeOf(target, measure),
      ownKey: counting.ownIdOf(target, measure),
      storedKey: slot.id,
      uid: rule.uid,
      rule,
      conditions: counting.conditions,
      parties: partiesOf(rule),
      dates: datesOf(rule),
      size: `${counting.thresholds.get(measure) ?? ''} ${counting.boundOn(measure)}`,
      count: {
        counting,
        slot,
        isTier: counting.tiers.has(measure),
        fees: feesFor(measure, duties).map(({ fee }) => fee.key.place()),
      },
    };
  });
}

function dutiesOf(live: LiveDuty, rule: Rule, ruleConditions: string, scopeOfRule: () => Scope): Item[] {
  const { duty, shape } = live;
  return [...live.steps, ...live.stepsOfOthers].flatMap((step): Item[] => {
    const fee = step.type === 'price' ? step.fee : undefined;
    const key = step.type === 'tracked' ? step.key : fee?.key;
    if (!key) return [];
    return [
      {
        kind: fee ? 'fee' : 'duty',
        family: fee ? `fee ${fee.interval ? 'recurring' : 'once'}` : fingerprintOf([key.act, owedTo(duty)]),
        variant: fee?.interval?.name ?? '',
        recurs: fee?.interval !== undefined,
        scope: scopeOfRule(),
        place: key.place(),
        ownKey: key.own(),
        storedKey: key.stored(),
        uid: duty.uid,
        rule,
        conditions: [ruleConditions, conditionsIn(shape.conditions)].filter(Boolean).join(),
        parties: partiesOf(rule),
        dates: datesOf(
          fee && rule !== duty ? { ...rule, constraints: [...rule.constraints, ...shape.conditions] } : rule,
        ),
        size: step.type === 'price' ? `${step.price.amount} ${step.price.currency}` : '',
        duty: { duty, step },
      },
    ];
  });
}
