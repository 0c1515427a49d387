/** Names that follow from how a rule is spelt. A version's lineage can replace them with those of an earlier version. */
import { fingerprintOf } from '../../lib/digest.js';
import { conjuncts } from '../../lib/odrl/evaluate/constraint.js';
import type { Constraint, Refinable, Rule } from '../../lib/odrl/model.js';
import { AMOUNT_OPERANDS } from './operands.js';

const SAME_AS: Partial<Record<string, string>> = { isAnyOf: 'eq', isNoneOf: 'neq' };

/** 96 bits. Ids are stored in every record, and are only compared within one agent's account. */
export const shortId = (...parts: unknown[]): string => fingerprintOf(...parts).slice(0, 16);

export const idsOf = (members: readonly Refinable[]): string[] => [...new Set(members.map(({ id }) => id))].sort();

/** Fingerprints of constraints that ignore their order, their place in the document and their `uid`. */
export function constraintFingerprints(constraints: readonly Constraint[], leftOut = AMOUNT_OPERANDS): string[] {
  const parts = conjuncts(constraints).flatMap((constraint) => {
    if (constraint.kind !== 'comparison') {
      const members = constraint.members
        .map((member) => constraintFingerprints([member], leftOut))
        .filter(({ length }) => length);
      return members.length > 1 ? [fingerprintOf(constraint.kind, members.sort())] : members.flat();
    }
    const { leftOperand, operator, values, reference, unit, timeZone = 'UTC' } = constraint;
    if (leftOut.has(leftOperand)) return [];
    const texts = values.map((value) => JSON.stringify(Object.entries(value).sort())).sort();
    return [fingerprintOf(leftOperand, SAME_AS[operator] ?? operator, texts, reference, unit, timeZone)];
  });
  return [...new Set(parts)].sort();
}

/**
 * A rule is known by its `uid`, else by its actions and other constraints: never by its bounds, price, parties or
 * kind. So a permission and the prohibition that mirrors it share their counter, and so do the tiers of one price list.
 */
export function ruleIdentityOf({ uid, actions, targets, constraints }: Rule): string {
  if (uid !== undefined) return uid;
  const refinements = [...actions, ...targets].flatMap((one) => one.refinements);
  return fingerprintOf(idsOf(actions), constraintFingerprints([...constraints, ...refinements]));
}

const AMOUNTS_AND_DATES = new Set([...AMOUNT_OPERANDS, 'dateTime']);

/** Which calls some constraints are about, whatever their bounds and dates. Empty if they are about all. */
export const conditionsIn = (constraints: readonly Constraint[]): string =>
  constraintFingerprints(constraints, AMOUNTS_AND_DATES).join();
