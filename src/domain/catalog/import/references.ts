import { isPlainObject } from '../../../lib/json/values.js';
import { quote } from '../../../lib/json/parse.js';
import { stepsOf } from '../../../lib/json/pointer.js';
import { Refusal } from '../../../lib/refusal.js';
import { Unusable, type Members } from './draft.js';

const LONGEST_CHAIN = 32;
const MOST_STEPS = 3_000_000;

/** Follows a document's own `$ref`s. They can multiply the work without end, so all of it is counted here. */
export class References {
  private stepsLeft = MOST_STEPS;

  constructor(private readonly document: Members) {}

  spend(steps: number): void {
    this.stepsLeft -= steps;
    if (this.stepsLeft >= 0) return;
    throw new Refusal('too_large', 'The document grows too large when its `$ref`s are followed. Split it.');
  }

  /** The object itself, or the one that it refers to. Members beside a `$ref` win over those of its target. */
  follow(given: unknown): Members {
    let found = this.membersOf(given);
    for (let links = 0; typeof found.$ref === 'string'; links++) {
      const { $ref, ...beside } = found;
      if (links === LONGEST_CHAIN) throw new Unusable(`The reference ${quote($ref)} never leads to anything.`);
      found = { ...this.membersOf(this.targetOf($ref)), ...beside };
    }
    return found;
  }

  /** Empty for a value that is not an object. */
  membersOf(given: unknown): Members {
    const members = isPlainObject(given) ? given : {};
    this.spend(1 + Object.keys(members).length);
    return members;
  }

  targetOf(reference: string): unknown {
    this.spend(reference.length / 16);
    if (!reference.startsWith('#'))
      throw new Unusable(`The reference ${quote(reference)} is to another file, which is not read. Bundle the files.`);
    const steps = reference.startsWith('#/') ? stepsOf(unescaped(reference)) : [];
    const target = steps.reduce<unknown>(
      (parent, step) =>
        typeof parent === 'object' && parent && Object.hasOwn(parent, step) ? (parent as Members)[step] : undefined,
      this.document,
    );
    if (!steps.length || target === undefined)
      throw new Unusable(`The reference ${quote(reference)} names nothing in the document.`);
    return target;
  }
}

function unescaped(fragment: string): string {
  try {
    return decodeURIComponent(fragment);
  } catch {
    throw new Unusable(`The reference ${quote(fragment)} has a \`%\` that starts no escape.`);
  }
}
