/** What a rule keeps count of, and the limits that it sets. */
import Big from 'big.js';
import { endAfter } from '../../lib/odrl/evaluate/calendar.js';
import { comparisonsIn, conjuncts, operatorOf } from '../../lib/odrl/evaluate/constraint.js';
import type { Comparison, Constraint, Rule } from '../../lib/odrl/model.js';
import { conditionsIn, idsOf, ruleIdentityOf, shortId } from './identity.js';
import type { Naming } from './lineage.js';
import { measureOf } from './operands.js';
import type { Measure } from './windows.js';

/** One counter of a rule: there is one for each of its measures and listed targets. */
export interface CounterSlot {
  measure: Measure;
  /** As the rule lists it; empty if it lists none. */
  target: string;
  id: string;
  /** The counter of all calls to that target, whichever permission allowed them, or of those made under a paid plan. */
  totalId: string;
}

/** A limit as a rule states it. A `Limit` is what is left of one for an agent. */
export interface Ceiling {
  measure: Measure;
  /** The most calls. */
  limit: number;
  /** For a gap between calls: when one that starts at some time ends. */
  gapEnd?: (start: number) => number;
  /** False when another branch of a logical constraint can let a call past it. */
  firm: boolean;
}

/** A rule's own constraints, and the refinements of all that it lists. */
export const constraintsOf = ({ constraints, actions, targets, assignees }: Rule): Constraint[] => [
  ...constraints,
  ...[actions, targets, assignees].flatMap((members) => members.flatMap(({ refinements }) => refinements)),
];

const NO_TARGET = [{ id: '' }];

/** Those that it has counters for. No target is one too. */
export const targetIdsOf = ({ targets }: Rule): string[] => (targets.length ? idsOf(targets) : ['']);

export class Counting {
  readonly measures: readonly Measure[];
  readonly ceilings: readonly Ceiling[];
  /** For a permission that starts only after so much use, as the dearer tier of a price list does: how much. */
  readonly thresholds: ReadonlyMap<Measure, number>;
  /** The measures by which it is a tier, and so goes by all calls to its target and not by its own. See `markTiers`. */
  readonly tiers: Set<Measure>;
  private readonly slots = new Map<string, CounterSlot[]>();
  private identity?: string;
  private knownConditions?: string;

  /** The conditions of a rule's duties read the rule's counters. */
  constructor(
    private readonly naming: Naming,
    private readonly rule: Rule,
    dutyConditions: readonly Constraint[],
  ) {
    const own = rule.kind === 'duty' ? [] : constraintsOf(rule);
    this.measures = [...new Set(comparisonsIn([...own, ...dutyConditions]).flatMap((one) => measureOf(one) ?? []))];
    this.ceilings = ceilingsIn(own, rule.kind);
    this.thresholds = thresholdsIn(rule.kind === 'permission' ? own : []);
    this.tiers = new Set(this.thresholds.keys());
  }

  /** Which calls the rule is about, beside its targets and parties. */
  get conditions(): string {
    return (this.knownConditions ??= conditionsIn(constraintsOf(this.rule)));
  }

  /** The most calls that it surely allows by one measure. */
  boundOn(measure: Measure): number {
    return this.ceilings.reduce(
      (most, ceiling) => (ceiling.firm && ceiling.measure === measure ? Math.min(most, ceiling.limit) : most),
      Infinity,
    );
  }

  /** A call that is under several of the listed targets moves the counters of them all. */
  slotsFor(targets: readonly { id: string }[]): readonly CounterSlot[] {
    const [first] = targets;
    if (!first) return this.slotsFor(NO_TARGET);
    if (targets.length > 1) return targets.flatMap((target) => this.slotsFor([target]));
    return this.slots.getOrInsertComputed(first.id, (target) =>
      this.measures.map((measure) => {
        const id = this.carried(this.placeOf(target, measure)) ?? this.ownIdOf(target, measure);
        const totalId = this.carried(this.planTotalPlaceOf(target, measure)) ?? this.totalOfTarget(target, measure);
        return { measure, target, id, totalId };
      }),
    );
  }

  private carried(place: string): string | undefined {
    return this.naming.lineage?.[place] as string | undefined;
  }

  totalOfTarget(target: string, measure: Measure): string {
    const own = this.ownTotalIdOf(target, measure);
    return this.carried(own) ?? own;
  }

  /** Where a lineage names the total that this rule goes by instead. */
  planTotalPlaceOf(target: string, measure: Measure): string {
    return `${this.placeOf(target, measure)}+`;
  }

  placeOf(target: string, measure: Measure): string {
    return shortId(this.rule.inheritedFrom, this.rule.pointer, target, measure);
  }

  /** The id that the rule's spelling gives. */
  ownIdOf(target: string, measure: Measure): string {
    return shortId(this.naming.name, (this.identity ??= ruleIdentityOf(this.rule)), target, measure);
  }

  /** It is also the total's place in a lineage. */
  ownTotalIdOf(target: string, measure: Measure): string {
    return shortId(this.naming.name, target, measure);
  }
}

const NO_THRESHOLDS: ReadonlyMap<Measure, number> = new Map();

/** One that has a way round it, or is of time and not of calls, is given as 0. */
function thresholdsIn(constraints: readonly Constraint[]): ReadonlyMap<Measure, number> {
  const thresholds = new Map<Measure, number>();
  const required = new Set(conjuncts(constraints));
  for (const comparison of comparisonsIn(constraints)) {
    const measure = measureOf(comparison) ?? 'last';
    if (measure === 'last' || !comparison.operator.startsWith('gt')) continue;
    const after = required.has(comparison) ? callsUpTo(comparison, comparison.operator === 'gt') : undefined;
    thresholds.set(measure, Math.max(after ?? 0, thresholds.get(measure) ?? 0));
  }
  return thresholds.size ? thresholds : NO_THRESHOLDS;
}

/** The whole number of calls up to a comparison's bound, with or without the bound itself. */
function callsUpTo({ values: [bound] }: Comparison, isIncluded: boolean): number | undefined {
  if (bound?.type !== 'number') return undefined;
  const number = new Big(bound.decimal);
  const most = isIncluded ? number.round(0, Big.roundDown) : number.round(0, Big.roundUp).minus(1);
  return Math.min(Math.max(most.toNumber(), 0), Number.MAX_SAFE_INTEGER);
}

export function ceilingsIn(constraints: readonly Constraint[], kind: Rule['kind'], firm = true): Ceiling[] {
  return constraints.flatMap((constraint): Ceiling[] => {
    if (constraint.kind !== 'comparison') {
      const hasWayRound = constraint.kind === 'xone' || (constraint.kind === 'or' && kind === 'permission');
      return ceilingsIn(constraint.members, kind, firm && !(hasWayRound && constraint.members.length > 1));
    }
    const measure = measureOf(constraint);
    const [bound] = constraint.values;
    const operator = operatorOf(constraint, kind);
    const permits = kind === 'permission';
    if (measure === 'last' && bound?.type === 'duration' && operator.startsWith(permits ? 'gt' : 'lt')) {
      const end = endAfter(bound.iso);
      const beyond = operator === 'gt' || operator === 'lteq' ? 1 : 0;
      return [{ measure, limit: 1, firm, gapEnd: (start) => end(start) + beyond }];
    }
    if (!measure || !operator.startsWith(permits ? 'lt' : 'gt')) return [];
    const limit = callsUpTo(constraint, operator === 'lteq' || operator === 'gt');
    return limit === undefined ? [] : [{ measure, limit, firm }];
  });
}
