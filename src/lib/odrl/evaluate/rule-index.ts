/** Finds the rules that a request could meet, at a cost that does not grow with the others. */
import { finish, type Steps } from '../../steps.js';
import type { Term } from '../model.js';
import { EVERYONE, isKnownAction } from '../vocabulary.js';
import type { Actions } from './actions.js';
import { interned } from './facts.js';
import { anyListed, byId, type CompiledRule, type Listed } from './rule.js';
import { allOf, ALWAYS, type Test } from './truth.js';

/** A rule whose action and target a request has. */
export interface Match<Ctx, R> {
  compiled: R;
  /** The rule's place in the list that was indexed. */
  order: number;
  actions: readonly Listed<Ctx>[];
  /** The listed targets that the asset is, or is in. Empty when the rule lists none. */
  targets: readonly Listed<Ctx>[];
  /** Whether the rule applies, duties aside. */
  test: Test<Ctx>;
  /** The same, with the targets' refinements aside too. */
  anywhere: Test<Ctx>;
}

/** The rules that list one target, for one action. */
export interface Bucket<Ctx, R> {
  all: Match<Ctx, R>[];
  /** Those that any requester must be tested against. */
  open: Match<Ctx, R>[];
  byAssignee?: Map<string, Match<Ctx, R>[]>;
  /** A list of just this bucket. Most requests find only one, and then need no new list. */
  alone: readonly Bucket<Ctx, R>[];
}

/** The rules for one action. */
interface ActionIndex<Ctx, R> {
  /** Those that list no target. */
  general: readonly Bucket<Ctx, R>[];
  byTarget: Map<string | null, Bucket<Ctx, R>>;
}

/** A rule is filed under each pair of target and assignee only while one of the two lists is this short. */
const SHORT_LIST = 4;

/** Requests can name any number of actions that the vocabulary lacks, so the indexes cached for those are bounded. */
const UNKNOWN_ACTIONS_CACHED = 100;

const NONE: readonly never[] = [];

function emptyBucket<Ctx, R>(): Bucket<Ctx, R> {
  const bucket: Bucket<Ctx, R> = { all: [], open: [], byAssignee: undefined, alone: NONE };
  bucket.alone = [bucket];
  return bucket;
}

export class RuleIndex<Ctx, R extends CompiledRule<Ctx>> {
  private readonly byAction = new Map<Term, ActionIndex<Ctx, R>>();

  constructor(
    readonly rules: readonly R[],
    private readonly actions: Actions,
  ) {}

  /** `names` are the asset and every collection that it is in. */
  bucketsFor(action: Term, names: readonly string[]): readonly Bucket<Ctx, R>[] {
    if (!this.rules.length) return NONE;
    let buckets = this.byAction.get(action);
    if (!buckets) {
      buckets = finish(this.indexOf(action));
      if (isKnownAction(action) || this.byAction.size < UNKNOWN_ACTIONS_CACHED) this.byAction.set(action, buckets);
    }
    let found = buckets.general;
    if (!buckets.byTarget.size) return found;
    for (const name of names) {
      const bucket = buckets.byTarget.get(name);
      if (bucket) found = found.length ? [...found, bucket] : bucket.alone;
    }
    return found;
  }

  /** Builds an action's index now, and not at its first request. */
  *prepare(action: Term): Steps {
    if (!this.byAction.has(action)) this.byAction.set(action, yield* this.indexOf(action));
  }

  private *indexOf(action: Term): Steps<ActionIndex<Ctx, R>> {
    const reaches = this.actions.reachOf(action);
    const buckets = new Map<string | null, Bucket<Ctx, R>>();
    for (const [order, compiled] of this.rules.entries()) {
      const actions = compiled.actions.filter(({ id }) => reaches(compiled.rule.kind, id));
      if (!actions.length) continue;
      const assignees = byId(compiled.assignees);
      const isOpen =
        !assignees.size || assignees.has(EVERYONE) || Math.min(assignees.size, compiled.targets.length) > SHORT_LIST;
      const listings = compiled.targets.length ? byId(compiled.targets) : [[null, NONE] as const];
      const anywhere = allOf([compiled.party, anyListed(actions), compiled.holds].filter((test) => test !== ALWAYS));
      for (const [name, targets] of listings) {
        yield;
        const bucket = buckets.getOrInsertComputed(name && interned(name), emptyBucket<Ctx, R>);
        const match = { compiled, order, actions, targets, anywhere, test: onTargets(anywhere, targets) };
        bucket.all.push(match);
        if (isOpen) bucket.open.push(match);
        else
          for (const id of assignees.keys())
            (bucket.byAssignee ??= new Map<string, Match<Ctx, R>[]>()).getOrInsertComputed(id, () => []).push(match);
      }
    }
    const general = buckets.get(null)?.alone ?? NONE;
    buckets.delete(null);
    return { general, byTarget: buckets };
  }
}

const onTargets = <Ctx>(anywhere: Test<Ctx>, targets: readonly Listed<Ctx>[]): Test<Ctx> =>
  targets.some(({ checks }) => checks.length) ? allOf([anyListed(targets), anywhere]) : anywhere;

/** The rules in these buckets that could be for this requester: in order, and each once. */
export function matchesOn<Ctx, R extends CompiledRule<Ctx>>(
  buckets: readonly Bucket<Ctx, R>[],
  parties: readonly string[],
): readonly Match<Ctx, R>[] {
  let found: readonly Match<Ctx, R>[] = NONE;
  for (const { open, byAssignee } of buckets) {
    found = merge(found, open);
    if (byAssignee) for (const party of parties) found = merge(found, byAssignee.get(party) ?? NONE);
  }
  return found;
}

function merge<Ctx, R extends CompiledRule<Ctx>>(
  first: readonly Match<Ctx, R>[],
  second: readonly Match<Ctx, R>[],
): readonly Match<Ctx, R>[] {
  if (!first.length) return second;
  if (!second.length) return first;
  const merged: Match<Ctx, R>[] = [];
  for (const match of [...first, ...second].sort((a, b) => a.order - b.order)) {
    const last = merged.at(-1);
    if (last?.order !== match.order) merged.push(match);
    else if (last !== match) {
      const targets = [...new Set([...last.targets, ...match.targets])];
      merged[merged.length - 1] = {
        ...match,
        targets,
        test: onTargets(match.anywhere, targets),
      };
    }
  }
  return merged;
}
