/** Which actions a rule on one action reaches. */
import type { Policy, Rule, Term } from '../model.js';
import { broaderAction, isKnownAction } from '../vocabulary.js';

export class Actions {
  private readonly lineages = new Map<Term, ReadonlySet<Term>>();

  constructor(private readonly parents: Policy['actionParents']) {}

  /**
   * A rule covers its action and all under it. A prohibition also hits a broader action, which could include the
   * forbidden one, and a prohibition of `use` hits an action that nobody declared.
   */
  reachOf(requested: Term): (kind: Rule['kind'], ruled: Term) => boolean {
    const lineage = this.lineageOf(requested);
    const isUndeclared = ![...lineage].some((action) => isKnownAction(action));
    return (kind, ruled) => {
      if (lineage.has(ruled)) return true;
      if (kind !== 'prohibition') return false;
      return (isUndeclared && ruled === 'use') || this.ruledLineage(ruled).has(requested);
    };
  }

  private ruledLineage(action: Term): ReadonlySet<Term> {
    return this.lineages.getOrInsertComputed(action, () => this.lineageOf(action));
  }

  private lineageOf(action: Term): ReadonlySet<Term> {
    const lineage = new Set([action]);
    for (const member of lineage) {
      const parent = broaderAction(member) ?? this.parents.get(member);
      if (parent !== undefined) lineage.add(parent);
    }
    return lineage;
  }
}
