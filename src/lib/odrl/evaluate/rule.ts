/** A rule, compiled: whom it is for, and what must hold. */
import type { ConflictStrategy, Refinable, Rule } from '../model.js';
import { EVERYONE } from '../vocabulary.js';
import { allHold, compileConstraints, type Check, type OwnFacts } from './constraint.js';
import type { EvaluationContext, Subject } from './facts.js';
import { ALWAYS, anyOf, either, type Test, type Truth } from './truth.js';

/** An action, an asset or a party, with its refinements. */
export interface Listed<Ctx> {
  id: string;
  checks: readonly Check<Ctx>[];
  test: Test<Ctx>;
}

export interface CompiledRule<Ctx, R extends Rule = Rule> {
  rule: R;
  actions: readonly Listed<Ctx>[];
  targets: readonly Listed<Ctx>[];
  assignees: readonly Listed<Ctx>[];
  constraints: readonly Check<Ctx>[];
  /** Whether the requester is an assignee. The assigner is never compared. */
  party: Test<Ctx>;
  holds: Test<Ctx>;
}

export const nameOf = ({ uid, pointer, inheritedFrom }: Rule): string =>
  uid ?? (inheritedFrom === undefined ? pointer : `${inheritedFrom}#${pointer}`);

/** A list that a policy gives once for all its rules is compiled once. */
const plainLists = new WeakMap<readonly Refinable[], readonly Listed<unknown>[]>();
const listsById = new WeakMap<readonly Listed<never>[], ReadonlyMap<string, readonly Listed<never>[]>>();

const plainly = (members: readonly Refinable[]): Listed<unknown>[] =>
  members.map(({ id }) => ({ id, checks: [], test: ALWAYS }));

export const byId = <Ctx>(listed: readonly Listed<Ctx>[]): ReadonlyMap<string, readonly Listed<Ctx>[]> =>
  listsById.getOrInsertComputed(listed, () => Map.groupBy(listed, ({ id }) => id)) as ReadonlyMap<
    string,
    readonly Listed<Ctx>[]
  >;

export function compileRule<Ctx extends EvaluationContext, R extends Rule>(
  rule: R,
  own?: OwnFacts<Ctx>,
): CompiledRule<Ctx, R> {
  const { kind } = rule;
  const listed = (members: readonly Refinable[], subject: Subject): readonly Listed<Ctx>[] => {
    if (members.every(({ refinements }) => !refinements.length))
      return plainLists.getOrInsertComputed(members, plainly);
    return members.map(({ id, refinements }) => {
      const checks = compileConstraints(refinements, { kind, subject, own });
      return { id, checks, test: allHold(checks) };
    });
  };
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

export const anyListed = <Ctx>(listed: readonly Listed<Ctx>[]): Test<Ctx> => anyOf(listed.map(({ test }) => test));

function partyTest<Ctx extends EvaluationContext>(assignees: readonly Listed<Ctx>[]): Test<Ctx> {
  if (!assignees.length) return ALWAYS;
  const named = byId(assignees);
  const isAs = (name: string, ctx: Ctx): Truth =>
    named.get(name)?.reduce<Truth>((truth, { test }) => either(truth, test(ctx)), false);
  return (ctx) => {
    let truth: Truth = named.has(EVERYONE) && isAs(EVERYONE, ctx);
    for (const name of ctx.parties) if (named.has(name)) truth = either(truth, isAs(name, ctx));
    return truth;
  };
}

/** The assignees that a requester is, refinements aside. */
export const assigneesMet = <Ctx>({ assignees }: CompiledRule<Ctx>, parties: readonly string[]): Listed<Ctx>[] =>
  [EVERYONE, ...parties].flatMap((name) => byId(assignees).get(name) ?? []);

/** Whether a rule is for a requester, refinements aside. */
export const isFor = <Ctx>(compiled: CompiledRule<Ctx>, parties: readonly string[]): boolean =>
  !compiled.assignees.length || assigneesMet(compiled, parties).length > 0;

/**
 * Nothing is allowed without a permission, so under `perm` a prohibition never decides. Under `invalid`, a request
 * that meets both kinds of rule is denied, and the rest of the policy stands.
 */
export const prohibitionsWin = (conflict: ConflictStrategy): boolean => conflict !== 'perm';
