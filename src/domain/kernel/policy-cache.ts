import { LRUCache } from 'lru-cache';
import type { Prohibited } from '../terms/check.js';
import { fingerprintOf } from '../../lib/digest.js';
import type { Lineage } from '../terms/lineage.js';
import type { Semantics } from '../terms/semantics.js';
import type { Terms, TermsKey } from '../terms/terms.js';
import type { PolicyVersionRow } from './rows.js';

/** Thrown when a command needs a policy that is not in memory. Whoever runs it loads the policy, and runs it again. */
export class PolicyNotLoaded {
  constructor(
    readonly digest: string,
    /** What to compile its terms under. Undefined if only its outline is needed. */
    readonly as?: TermsKey,
  ) {}
}

/** What is known of a policy without its terms, which are a hundred times larger. */
export interface Outline {
  /** The same for documents that differ only in layout. */
  contentDigest: string;
  prohibited: Prohibited;
  /** About how much memory its terms take. */
  termsBytes: number;
}

/**
 * An LRU cache bounded by size. An evicted value is still found while something else, such as a waiting command, holds
 * it.
 */
class Cache<Value extends object> {
  private readonly recent: LRUCache<string, Value>;
  private readonly dropped = new Map<string, WeakRef<Value>>();

  private readonly collected = new FinalizationRegistry<string>((key) => {
    if (!this.dropped.get(key)?.deref()) this.dropped.delete(key);
  });

  constructor(private readonly maxSize: number) {
    this.recent = new LRUCache({
      maxSize,
      dispose: (value, key) => {
        this.dropped.set(key, new WeakRef(value));
        this.collected.register(value, key);
      },
    });
  }

  get(key: string): Value | undefined {
    return this.recent.get(key) ?? this.dropped.get(key)?.deref();
  }

  set(key: string, value: Value, bytes: number): void {
    this.recent.set(key, value, { size: Math.min(bytes, this.maxSize) });
  }
}

const fingerprints = new WeakMap<Lineage, string>();

export const keyOfTerms = (digest: string, { name, lineage, semantics }: TermsKey): string =>
  `${semantics.version}${digest}${name} ${lineage ? fingerprints.getOrInsertComputed(lineage, fingerprintOf) : ''}`;

/** Published policies, read and compiled. A digest always means the same, so nothing here goes stale. */
export class PolicyCache {
  private readonly terms: Cache<Terms>;
  private readonly outlines: Cache<Outline | Error>;

  constructor(bytes = 2 ** 30) {
    this.terms = new Cache(Math.ceil(bytes));
    this.outlines = new Cache(Math.ceil(bytes / 8));
  }

  termsOf(version: PolicyVersionRow, semantics: Semantics): Terms {
    const { name, digest, lineage } = version;
    const terms = this.terms.get(keyOfTerms(digest, { name, lineage, semantics }));
    if (terms) return terms;
    const outline = this.outlines.get(digest);
    if (outline instanceof Error) throw outline;
    throw new PolicyNotLoaded(digest, { name, lineage, semantics });
  }

  outlineOf(digest: string): Outline {
    const outline = this.outlines.get(digest);
    if (outline instanceof Error) throw outline;
    if (!outline) throw new PolicyNotLoaded(digest);
    return outline;
  }

  add(digest: string, outline: Outline, terms?: Terms): void {
    const { targets, memberships } = outline.prohibited;
    this.outlines.set(digest, outline, 500 + 250 * (targets.length + memberships.size));
    if (terms) this.terms.set(keyOfTerms(digest, terms), terms, outline.termsBytes);
  }

  /** A policy that cannot be read fails the commands that need it, and no others. */
  addUnreadable(digest: string, cause: string): void {
    this.outlines.set(digest, new Error(`The stored policy ${digest} cannot be read: ${cause}`), 2000);
  }
}
