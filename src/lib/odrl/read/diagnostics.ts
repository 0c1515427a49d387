import { distance } from 'fastest-levenshtein';
import { quote } from '../../json/parse.js';
import type { Finding, Findings, Placed } from '../model.js';
import type { GraphNode } from './graph.js';
import { MAX_FINDINGS, MAX_PARTS } from './limits.js';

/** A parent policy's document, and the `inheritFrom` in the author's document that leads to it. */
export interface ParentOrigin {
  iri: string;
  via: string;
}

export interface SourceLocation {
  pointer: string;
  /** Absent in the author's own document. */
  origin?: ParentOrigin;
}

/** Ends the reading early. The diagnostics already say why. */
export class Halt extends Error {}

export const figure = (count: number): string => count.toLocaleString('en');

/**
 * Gathers the faults and warnings for a policy's author. Reading goes on after a fault, so that all are reported
 * together.
 */
export class Diagnostics implements Findings {
  readonly faults: Finding[] = [];
  readonly warnings: Finding[] = [];
  /** Contexts that the document names and that are not bundled. */
  readonly unreadContexts = new Set<string>();
  /** What seems to be missing from a rule might then come from that parent, so it is not reported. */
  lacksParent = false;
  /** The size of the model so far. */
  parts = 0;
  private readonly reported = new Set<string>();

  constructor(
    readonly lenient: boolean,
    private readonly published: boolean,
  ) {}

  fault(location: SourceLocation, message: string, hint?: string): void {
    this.add(this.faults, location, message, hint);
    if (this.faults.length < MAX_FINDINGS) return;
    this.halt({ pointer: '' }, `Reading stopped after ${MAX_FINDINGS} faults.`, 'Mend these to see any others.');
  }

  /** Warnings about a parent policy are dropped: its own author saw them when it was published. */
  warn(location: SourceLocation, message: string, hint?: string): void {
    if (!location.origin && this.warnings.length < MAX_FINDINGS) this.add(this.warnings, location, message, hint);
  }

  /**
   * For what may not be published but can be enforced. A policy that agents have signed must load under every later
   * release and on any Node, so a new restriction, or one that depends on the runtime, is reported with this.
   */
  faultUnlessPublished(location: SourceLocation, message: string, hint?: string): void {
    if (!this.published) this.fault(location, message, hint);
  }

  faultUnlessLenient(location: SourceLocation, message: string, hint?: string): void {
    if (this.lenient) this.warn(location, message, hint);
    else this.fault(location, message, hint);
  }

  halt(location: SourceLocation, message: string, hint?: string): never {
    this.add(this.faults, location, message, hint);
    throw new Halt();
  }

  /** Counts parts of the model. Sharing lets a small document stand for a huge policy, and this bounds it. */
  spend(location: SourceLocation, parts: number): void {
    this.parts += parts;
    if (this.parts <= MAX_PARTS) return;
    this.halt(
      location,
      `The policy has more than ${figure(MAX_PARTS)} parts once its shared values and references are written out.`,
      'Use a collection in place of a long shared list, or split the policy.',
    );
  }

  private add(list: Finding[], { pointer, origin }: SourceLocation, message: string, hint?: string): void {
    const finding = origin ? seenFromChild({ pointer, message, hint }, origin) : { pointer, message, hint };
    const key = `${finding.pointer}\n${finding.message}`;
    if (!this.reported.has(key)) list.push(finding);
    this.reported.add(key);
  }
}

export function seenFromChild({ pointer, message, hint }: Finding, { iri, via }: ParentOrigin): Finding {
  return { pointer: via, message: `In the parent ${quote(iri)}, at ${quote(pointer || '/')}: ${message}`, hint };
}

export const isBlank = (id: string): boolean => id.startsWith('_:');

export function placed({ pointer, origin, id }: SourceLocation & { id?: string }): Placed {
  const place: Placed = { pointer };
  if (id !== undefined && !isBlank(id)) place.uid = id;
  if (origin) place.inheritedFrom = origin.iri;
  return place;
}

/** "Did you mean ...?", when a known word is within one or two edits of the given one. */
export function suggestion(word: string, known: readonly string[]): string | undefined {
  const distances = known.map((candidate) => distance(word.slice(0, 64).toLowerCase(), candidate.toLowerCase()));
  const fewest = Math.min(...distances);
  return fewest <= (word.length > 4 ? 2 : 1)
    ? `Did you mean \`${known[distances.indexOf(fewest)] ?? ''}\`?`
    : undefined;
}

export const quotedList = (names: readonly string[]): string => names.map(quote).join(', ');

/** Reads each node once, however often it is referred to, and counts its size at every use. */
export class Shared<Result> {
  private readonly results = new Map<GraphNode, { result: Result; parts: number }>();

  constructor(private readonly diagnostics: Diagnostics) {}

  get(node: GraphNode, read: () => Result): Result {
    const known = this.results.get(node);
    if (known) {
      this.diagnostics.spend(node, known.parts);
      return known.result;
    }
    const before = this.diagnostics.parts;
    const result = read();
    this.diagnostics.spend(node, 1);
    this.results.set(node, { result, parts: this.diagnostics.parts - before });
    return result;
  }
}
