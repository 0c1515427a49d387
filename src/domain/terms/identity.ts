/** Names for rules and duties that last from one version of a policy to the next, however each is spelt. */
import { fingerprintOf } from '../../lib/digest.js';
import { conjuncts } from '../../lib/odrl/evaluate/constraint.js';
import type { Constraint, Duty, Refinable, Rule } from '../../lib/odrl/model.js';
import { AMOUNT_OPERANDS } from './operands.js';

const SAME_AS: Partial<Record<string, string>> = { isAnyOf: 'eq', isNoneOf: 'neq' };

/** 96 bits. Ids are stored in every record, and are only compared within one agent's account. */
export const shortId = (...parts: unknown[]): string => fingerprintOf(...parts).slice(0, 16);

export const idsOf = (members: readonly Refinable[]): string[] => [...new Set(members.map(({ id }) => id))].sort();

/** Fingerprints of constraints that ignore their order, their place in the document and their `uid`. */
export function constraintFingerprints(
  constraints: readonly Constraint[],
  leftOut: ReadonlySet<string> = AMOUNT_OPERANDS,
): string[] {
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

/** What a duty is known by for an agent, given the parties that the agent is. */
export type DutyKey = (parties: readonly string[]) => string;

/** One of several duties that would otherwise get the same key. */
interface Twin {
  rank: number;
  ordinal?: number;
}

/** Asked only once the whole policy is compiled, when all the twins are known. */
function ordinalOf(twin: Twin, twins: Twin[]): number | undefined {
  if (twin.ordinal === undefined) twins.sort((a, b) => a.rank - b.rank).forEach((one, at) => (one.ordinal = at));
  return twin.ordinal;
}

/** Names the duties of one policy, so that what was paid or done under one version counts under the next. */
export class DutyKeys {
  private readonly scopes = new Map<Rule, string>();
  private readonly twins = new Map<string, Twin[]>();

  constructor(private readonly policyName: string) {}

  /**
   * A duty with a `uid`, or at the top level, is met once for all its rules; any other belongs to its rule alone.
   * Of the assignees only the agent's own count, so naming one more partner charges nobody twice.
   */
  keyOf(duty: Duty, owner: Rule | undefined, conditions: readonly Constraint[], parts: unknown[], rank = 0): DutyKey {
    if (duty.uid !== undefined) {
      const key = shortId(this.policyName, duty.uid, parts);
      return () => key;
    }
    const holder = duty.topLevel ? undefined : owner;
    const scope =
      holder &&
      this.scopes.getOrInsertComputed(holder, () =>
        shortId(ruleIdentityOf(holder), holder.uid ?? idsOf(holder.targets)),
      );
    const named = idsOf([...duty.assignees, ...(holder?.assignees ?? [])]);
    const baseKey = shortId(this.policyName, scope, constraintFingerprints(conditions), parts);

    // Duties that differ in nothing else, such as two fees, are told apart by their rank, then their order.
    const twin = { rank };
    const twins = this.twins.getOrInsertComputed(shortId(baseKey, named), () => []);
    twins.push(twin);

    const keys = new WeakMap<readonly string[], string>();
    return (parties) =>
      keys.getOrInsertComputed(parties, () =>
        shortId(
          baseKey,
          ordinalOf(twin, twins),
          named.filter((id) => parties.includes(id)),
        ),
      );
  }
}
