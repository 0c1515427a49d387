/** Finds the rules that a request could meet, at a cost that does not grow with the others. */
import { finish, type Steps } from '../../steps.js';
import type { Term } from '../model.js';
import { EVERYONE, isKnownAction } from '../vocabulary.js';
import type { Actions } from './actions.js';
import { interned } from './facts.js';
import { kept } from './maps.js';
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
export interface Shelf<S, R> {
  all: Match<S, R>[];
  /** Those that any requester must be tested against. */
  open: Match<S, R>[];
  byAssignee?: Map<string, Match<S, R>[]>;
  /** A list of just this shelf, which is what most requests find. */
  alone: readonly Shelf<S, R>[];
}

/** The rules for one action. */
interface Shelves<S, R> {
  /** Those that list no target. */
  general: readonly Shelf<S, R>[];
  byTarget: Map<string | null, Shelf<S, R>>;
}

function emptyShelf<S, R>(): Shelf<S, R> {
  const shelf: Shelf<S, R> = { all: [], open: [], byAssignee: undefined, alone: NONE };
  shelf.alone = [shelf];
  return shelf;
}

/** A rule is filed under each pair of target and assignee only while one of the two lists is this short. */
const SHORT_LIST = 4;

/** Requests can name any number of actions that the vocabulary lacks. */
const UNKNOWN_ACTIONS_KEPT = 100;

const NONE: readonly never[] = [];

export class RuleIndex<S, R extends CompiledRule<S>> {
  private readonly byAction = new Map<Term, Shelves<S, R>>();

  constructor(
    readonly rules: readonly R[],
    private readonly actions: Actions,
  ) {}

  /** `names` are the asset and every collection that it is in. */
  shelvesFor(action: Term, names: readonly string[]): readonly Shelf<S, R>[] {
    if (!this.rules.length) return NONE;
    let shelves = this.byAction.get(action);
    if (!shelves) {
      shelves = finish(this.shelve(action));
      if (isKnownAction(action) || this.byAction.size < UNKNOWN_ACTIONS_KEPT) this.byAction.set(action, shelves);
    }
    let found = shelves.general;
    if (!shelves.byTarget.size) return found;
    for (const name of names) {
      const shelf = shelves.byTarget.get(name);
      if (shelf) found = found.length ? [...found, shelf] : shelf.alone;
    }
    return found;
  }

  /** Builds an action's index now, and not at its first request. */
  *prepare(action: Term): Steps {
    if (!this.byAction.has(action)) this.byAction.set(action, yield* this.shelve(action));
  }

  private *shelve(action: Term): Steps<Shelves<S, R>> {
    const reaches = this.actions.reachOf(action);
    const shelves = new Map<string | null, Shelf<S, R>>();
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
        const shelf = kept(shelves, name && interned(name), emptyShelf<S, R>);
        const match = { compiled, order, actions, targets, anywhere, test: onTargets(anywhere, targets) };
        shelf.all.push(match);
        if (isOpen) shelf.open.push(match);
        else
          for (const id of assignees.keys())
            kept((shelf.byAssignee ??= new Map<string, Match<S, R>[]>()), id, () => []).push(match);
      }
    }
    const general = shelves.get(null)?.alone ?? NONE;
    shelves.delete(null);
    return { general, byTarget: shelves };
  }
}

const onTargets = <S>(anywhere: Test<S>, targets: readonly Listed<S>[]): Test<S> =>
  targets.some(({ checks }) => checks.length) ? allOf([anyListed(targets), anywhere]) : anywhere;

/** The rules on these shelves that could be for this requester: in order, and each once. */
export function matchesOn<S, R extends CompiledRule<S>>(
  shelves: readonly Shelf<S, R>[],
  parties: readonly string[],
): readonly Match<S, R>[] {
  let found: readonly Match<S, R>[] = NONE;
  for (const { open, byAssignee } of shelves) {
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
