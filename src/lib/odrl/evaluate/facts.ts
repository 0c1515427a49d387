/** What constraints are tested against. A fact is JSON as it was supplied, or one of the classes here. */
import { canonicalOperand } from '../vocabulary.js';

/** Whom a constraint is about: a party's or an asset's refinement tests that member, and all others the request. */
export type Subject = 'request' | 'party' | 'asset';

export interface EvaluationContext {
  /** Epoch milliseconds. */
  readonly now: number;
  /** The requester, and every collection that it is in. */
  readonly parties: readonly string[];
  fact(subject: Subject, operand: string): unknown;
  /** The minutes by which a zone is ahead of UTC now; NaN if that is not known. */
  offsetOf(timeZone: string): number;
  /** The value of a `rightOperandReference`, or the time of an event. It is supplied, never fetched. */
  reference(name: string): unknown;
  /** The thing itself, and all that it is part of. */
  wholesOf(part: string): readonly string[];
  /** The thing itself, and all its classes. */
  classesOf(instance: string): readonly string[];
}

/** Time that we measured, in milliseconds. Supplied JSON cannot pass for one. */
export class Span {
  constructor(
    readonly from: number,
    readonly until: number,
  ) {}

  static at(instant: number): Span {
    return new Span(instant, instant + 1);
  }
}

/**
 * Several values that were given for one fact, by different sources. A constraint is unknown unless it comes out the
 * same for each.
 */
export class Alternatives {
  private constructor(readonly each: unknown[]) {}

  /** Gives a plain value if there is only one. If `first` is already an instance, it is extended in place. */
  static of(first: unknown, second: unknown): unknown {
    if (first === undefined || first === second) return second;
    if (second === undefined) return first;
    const alternatives = first instanceof Alternatives ? first : new Alternatives([first]);
    alternatives.each.push(second);
    return alternatives;
  }
}

export interface Facts {
  get(operand: string): unknown;
}

/** A call has a few facts, and for so few a search is quicker than building a map. */
class FewFacts implements Facts {
  static readonly MOST = 8;
  private readonly pairs: unknown[] = [];

  get(operand: string): unknown {
    const { pairs } = this;
    for (let at = pairs.length - 2; at >= 0; at -= 2) if (pairs[at] === operand) return pairs[at + 1];
    return undefined;
  }

  set(operand: string, fact: unknown): void {
    this.pairs.push(operand, fact);
  }
}

const NO_FACTS: Facts = new FewFacts();

/** V8 keeps one copy of each property name, and compares two such strings by address. */
export const interned = (text: string): string => Object.keys({ [text]: 0 })[0] ?? text;

const MEMO_LIMITS = { spellings: 1000, length: 200 };

/** Memoises `canonical`, as callers send the same few spellings again and again. */
export function memoised(canonical: (spelling: string) => string): (spelling: string) => string {
  const terms = new Map<string, string>();
  return (spelling) => {
    let term = terms.get(spelling);
    if (term !== undefined) return term;
    term = interned(canonical(spelling));
    if (terms.size >= MEMO_LIMITS.spellings) terms.clear();
    if (spelling.length <= MEMO_LIMITS.length) terms.set(spelling, term);
    return term;
  };
}

export const operandOf = memoised(canonicalOperand);

/**
 * Supplied facts by operand. Two spellings of one key give two alternatives for the fact, so their order decides
 * nothing.
 */
export function readFacts(supplied: Readonly<Record<string, unknown>> | undefined): Facts {
  if (!supplied) return NO_FACTS;
  const keys = Object.keys(supplied);
  const facts = keys.length > FewFacts.MOST ? new Map<string, unknown>() : new FewFacts();
  for (const key of keys) {
    const operand = operandOf(key);
    facts.set(operand, Alternatives.of(facts.get(operand), supplied[key] ?? undefined));
  }
  return facts;
}

/** The starting points and all that the links lead to from them. A cycle does no harm. */
export function reachable(
  starts: readonly string[],
  links: ReadonlyMap<string, readonly string[]>,
  moreLinks?: ReadonlyMap<string, readonly string[]>,
): readonly string[] {
  if (!links.size && !moreLinks?.size) return starts;
  const found = new Set(starts);
  for (const name of found)
    for (const map of [links, moreLinks]) for (const next of map?.get(name) ?? []) found.add(next);
  return [...found];
}
