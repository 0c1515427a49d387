/** Finds the rules that a request could meet, at a cost that does not grow with the others. */
import { finish, type Steps } from '../../steps.js';
import type { Term } from '../model.js';
import { EVERYONE, isKnownAction } from '../vocabulary.js';
import type { Actions } from './actions.js';
import { interned } from './facts.js';
import { getOrCreate } from '../../maps.js';
import { anyListed, byId, type CompiledRule, type Listed } from './rule.js';
import { allOf, ALWAYS, type Test } from './truth.js';

/** A rule whose action and target a request has. */
export interface Match<S, R> {
  compiled: R;
  /** The rule's place in the list that was indexed. */
  order: number;
  actions: readonly Listed<S>[];
  /** The listed targets that the asset is, or is in. Empty when the rule lists none. */
  targets: readonly Listed<S>[];
  /** Whether the rule applies, duties aside. */
  test: Test<S>;
  /** The same, with the targets' refinements aside too. */
  anywhere: Test<S>;
}

/** The rules that list one target, for one action. */
export interface Bucket<S, R> {
  all: Match<S, R>[];
  /** Those that any requester must be tested against. */
  open: Match<S, R>[];
  byAssignee?: Map<string, Match<S, R>[]>;
  /** A list of just this shelf, which is what most requests find. */
  alone: readonly Bucket<S, R>[];
}

/** The rules for one action. */
interface Buckets<S, R> {
  /** Those that list no target. */
  general: readonly Bucket<S, R>[];
  byTarget: Map<string | null, Bucket<S, R>>;
}

function emptyBucket<S, R>(): Bucket<S, R> {
  const bucket: Bucket<S, R> = { all: [], open: [], byAssignee: undefined, alone: NONE };
  bucket.alone = [bucket];
  return bucket;
}

/** A rule is filed under each pair of target and assignee only while one of the two lists is this short. */
const SHORT_LIST = 4;

/** Requests can name any number of actions that the vocabulary lacks. */
const UNKNOWN_ACTIONS_KEPT = 100;

const NONE: readonly never[] = [];

export class RuleIndex<S, R extends CompiledRule<S>> {
  private readonly byAction = new Map<Term, Buckets<S, R>>();

  constructor(
    readonly rules: readonly R[],
    private readonly actions: Actions,
  ) {}

  /** `names` are the asset and every collection that it is in. */
  bucketsFor(action: Term, names: readonly string[]): readonly Bucket<S, R>[] {
    if (!this.rules.length) return NONE;
    let buckets = this.byAction.get(action);
    if (!buckets) {
      buckets = finish(this.bucketsOf(action));
      if (isKnownAction(action) || this.byAction.size < UNKNOWN_ACTIONS_KEPT) this.byAction.set(action, buckets);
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
    if (!this.byAction.has(action)) this.byAction.set(action, yield* this.bucketsOf(action));
  }

  private *bucketsOf(action: Term): Steps<Buckets<S, R>> {
    const reaches = this.actions.reachOf(action);
    const buckets = new Map<string | null, Bucket<S, R>>();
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
        const bucket = getOrCreate(buckets, name && interned(name), emptyBucket<S, R>);
        const match = { compiled, order, actions, targets, anywhere, test: onTargets(anywhere, targets) };
        bucket.all.push(match);
        if (isOpen) bucket.open.push(match);
        else
          for (const id of assignees.keys())
            getOrCreate((bucket.byAssignee ??= new Map<string, Match<S, R>[]>()), id, () => []).push(match);
      }
    }
    const general = buckets.get(null)?.alone ?? NONE;
    buckets.delete(null);
    return { general, byTarget: buckets };
  }
}

const onTargets = <S>(anywhere: Test<S>, targets: readonly Listed<S>[]): Test<S> =>
  targets.some(({ checks }) => checks.length) ? allOf([anyListed(targets), anywhere]) : anywhere;

/** The rules on these shelves that could be for this requester: in order, and each once. */
export function matchesOn<S, R extends CompiledRule<S>>(
  buckets: readonly Bucket<S, R>[],
  parties: readonly string[],
): readonly Match<S, R>[] {
  let found: readonly Match<S, R>[] = NONE;
  for (const { open, byAssignee } of buckets) {
    found = merge(found, open);
    if (byAssignee) for (const party of parties) found = merge(found, byAssignee.get(party) ?? NONE);
  }
  return found;
}

function merge<S, R extends CompiledRule<S>>(
  first: readonly Match<S, R>[],
  second: readonly Match<S, R>[],
): readonly Match<S, R>[] {
  if (!first.length) return second;
  if (!second.length) return first;
  const merged: Match<S, R>[] = [];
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
