/** Names the fees and duties of one policy, so that what was paid or done under one version counts under the next. */
import type { Constraint, Duty, Rule } from '../../lib/odrl/model.js';
import { constraintFingerprints, idsOf, ruleIdentityOf, shortId } from './identity.js';
import { idUnder, type Naming, type StorageKey } from './lineage.js';

/** Its functions may be called only once the whole policy is compiled, when all its twins are known. */
export interface DutyKey {
  /** What it asks for. A duty continues only one that asked for the same. */
  act: unknown[];
  place(): string;
  /** The key that its spelling gives. */
  own(): StorageKey;
  /** The key that it has under this version's lineage. */
  stored(): StorageKey;
  /** For an agent that is these parties. */
  idFor(parties: readonly string[]): string;
}

/** One of several duties that would otherwise get the same key. */
interface Twin {
  rank: number;
  ordinal?: number;
}

function ordinalOf(twin: Twin, twins: Twin[]): number {
  if (twin.ordinal === undefined) twins.sort((a, b) => a.rank - b.rank).forEach((one, at) => (one.ordinal = at));
  return twin.ordinal ?? 0;
}

export class DutyKeys {
  private readonly scopes = new Map<Rule, string>();
  private readonly twins = new Map<string, Twin[]>();

  constructor(private readonly naming: Naming) {}

  keyOf(duty: Duty, owner: Rule | undefined, conditions: readonly Constraint[], act: unknown[], rank = 0): DutyKey {
    const own = this.ownKeyOf(duty, owner, conditions, act, rank);
    const place = (): string => shortId(duty.inheritedFrom, duty.pointer, owner?.pointer, act);
    let key: StorageKey | undefined;
    const stored = (): StorageKey => (key ??= this.naming.lineage?.[place()] ?? own());
    const ids = new WeakMap<readonly string[], string>();
    const idFor = (parties: readonly string[]): string =>
      typeof key === 'string' ? key : ids.getOrInsertComputed(parties, () => idUnder(stored(), parties));
    return { act, place, own, stored, idFor };
  }

  /** A duty with a `uid`, or at the top level, is met once for all its rules; any other belongs to its rule alone. */
  private ownKeyOf(
    duty: Duty,
    owner: Rule | undefined,
    conditions: readonly Constraint[],
    act: unknown[],
    rank: number,
  ): () => StorageKey {
    const { name, lineage } = this.naming;
    if (duty.uid !== undefined) return () => shortId(name, duty.uid, act);
    const holder = duty.topLevel ? undefined : owner;
    const scope =
      holder &&
      this.scopes.getOrInsertComputed(holder, () =>
        shortId(ruleIdentityOf(holder), holder.uid ?? idsOf(holder.targets)),
      );
    const named = idsOf([...duty.assignees, ...(holder?.assignees ?? [])]);
    const base = shortId(name, scope, constraintFingerprints(conditions), act);

    // Duties that differ in nothing else, such as two fees, are told apart by their rank, then their order.
    const twin = { rank };
    const twins = this.twins.getOrInsertComputed(shortId(base, named), () => []);
    twins.push(twin);
    return () => {
      const ordinal = ordinalOf(twin, twins);
      return lineage === null && named.length ? [base, ordinal, named] : shortId(base, ordinal, named);
    };
  }
}
