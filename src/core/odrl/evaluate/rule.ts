/** A rule, compiled: whom it is for, and what must hold. */
import type { ConflictStrategy, Refinable, Rule } from '../model.js';
import { EVERYONE } from '../vocabulary.js';
import { allHold, compileConstraints, type Check, type OwnFacts } from './constraint.js';
import type { Scene, Subject } from './facts.js';
import { ALWAYS, anyOf, either, type Test, type Truth } from './truth.js';

/** An action, an asset or a party, with its refinements. */
export interface Listed<S> {
  id: string;
  checks: readonly Check<S>[];
  test: Test<S>;
}

export interface CompiledRule<S, R extends Rule = Rule> {
  rule: R;
  actions: readonly Listed<S>[];
  targets: readonly Listed<S>[];
  assignees: readonly Listed<S>[];
  constraints: readonly Check<S>[];
  /** Whether the requester is an assignee. The assigner is never compared. */
  party: Test<S>;
  holds: Test<S>;
}

export const nameOf = ({ uid, pointer, inheritedFrom }: Rule): string =>
  uid ?? (inheritedFrom === undefined ? pointer : `${inheritedFrom}#${pointer}`);

export function compileRule<S extends Scene, R extends Rule>(rule: R, own?: OwnFacts<S>): CompiledRule<S, R> {
  const { kind } = rule;
  const listed = (members: readonly Refinable[], subject: Subject): Listed<S>[] =>
    members.map(({ id, refinements }) => {
      const checks = compileConstraints(refinements, { kind, subject, own });
      return { id, checks, test: allHold(checks) };
    });
  const assignees = listed(rule.assignees, 'party');
  const constraints = compileConstraints(rule.constraints, { kind, subject: 'request', own });
  return {
    rule,
    actions: listed(rule.actions, 'request'),
    targets: listed(rule.targets, 'asset'),
    assignees,
    constraints,
    party: partyTest(assignees),
    holds: allHold(constraints),
  };
}

export const anyListed = <S>(listed: readonly Listed<S>[]): Test<S> => anyOf(listed.map(({ test }) => test));

function partyTest<S extends Scene>(assignees: readonly Listed<S>[]): Test<S> {
  if (!assignees.length) return ALWAYS;
  const byName = groupBy(assignees, ({ id }) => id);
  const tests = new Map(Array.from(byName, ([id, listed]) => [id, anyListed(listed)]));
  const everyone = tests.get(EVERYONE);
  return (scene) => {
    let truth: Truth = everyone ? everyone(scene) : false;
    for (const name of scene.parties) {
      const test = tests.get(name);
      if (test) truth = either(truth, test(scene));
    }
    return truth;
  };
}

export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) kept(groups, keyOf(item), () => []).push(item);
  return groups;
}

/** The value that a cache holds for a key, made when first asked for. */
export function kept<Key, T>(
  cache: { get(key: Key): T | undefined; set(key: Key, value: T): unknown },
  key: Key,
  make: (key: Key) => NoInfer<T>,
): T {
  let value = cache.get(key);
  if (value === undefined) cache.set(key, (value = make(key)));
  return value;
}

/**
 * Nothing is allowed without a permission, so under `perm` a prohibition never decides. Under `invalid`, a request
 * that meets both kinds of rule is denied, and the rest of the policy stands.
 */
export const prohibitionsWin = (conflict: ConflictStrategy): boolean => conflict !== 'perm';
