/** What a rule keeps count of, and the limits that it sets. */
import Big from 'big.js';
import { endAfter } from '../../lib/odrl/evaluate/calendar.js';
import { comparisonsIn, operatorOf } from '../../lib/odrl/evaluate/constraint.js';
import type { Constraint, Rule, TimeUnit } from '../../lib/odrl/model.js';
import { ruleIdentityOf, shortId } from './identity.js';
import { measureOf } from './operands.js';

/** Calls in a window, calls ever, milliseconds reported, or the time of the last call. */
export type Measure = TimeUnit | 'ever' | 'metered' | 'last';

export type CounterIds = ReadonlyMap<Measure, string>;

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

export class Counting {
  readonly measures: readonly Measure[];
  readonly ceilings: readonly Ceiling[];
  /** Whether it is a permission that starts only after so much use, as the dearer tier of a price list does. */
  readonly hasThreshold: boolean;
  private readonly ids = new Map<string, CounterIds[]>();
  private identity?: string;

  /** The conditions of a rule's duties read the rule's counters. */
  constructor(
    private readonly policyName: string,
    private readonly rule: Rule,
    dutyConditions: readonly Constraint[],
  ) {
    const own = rule.kind === 'duty' ? [] : constraintsOf(rule);
    this.measures = [...new Set(comparisonsIn([...own, ...dutyConditions]).flatMap((one) => measureOf(one) ?? []))];
    this.ceilings = ceilingsIn(own, rule.kind);
    this.hasThreshold =
      rule.kind === 'permission' &&
      comparisonsIn(own).some((one) => (measureOf(one) ?? 'last') !== 'last' && one.operator.startsWith('gt'));
  }

  /** Each listed target has its own counters, and a call that is under several of them moves them all. */
  idsFor(targets: readonly { id: string }[]): readonly CounterIds[] {
    const [first] = targets;
    if (!first) return this.idsFor(NO_TARGET);
    if (targets.length > 1) return targets.flatMap((target) => this.idsFor([target]));
    return this.ids.getOrInsertComputed(first.id, (target) => {
      this.identity ??= ruleIdentityOf(this.rule);
      return [
        new Map(this.measures.map((measure) => [measure, shortId(this.policyName, this.identity, target, measure)])),
      ];
    });
  }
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
    if (!measure || bound?.type !== 'number' || !operator.startsWith(permits ? 'lt' : 'gt')) return [];
    const number = new Big(bound.decimal);
    const isReached = operator === 'lteq' || operator === 'gt';
    const most = isReached ? number.round(0, Big.roundDown) : number.round(0, Big.roundUp).minus(1);
    return [{ measure, limit: Math.min(Math.max(most.toNumber(), 0), Number.MAX_SAFE_INTEGER), firm }];
  });
}
