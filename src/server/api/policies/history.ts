/** How a worker reads the earlier versions of a policy, to see what a draft takes over from them. */
import type { PolicyVersionRow } from '../../../domain/kernel/rows.js';
import { type FindDocument, readStoredPolicy } from '../../../domain/kernel/stored-policy.js';
import type { History } from '../../../domain/policies/check-policy.js';
import { compileTerms, type Terms } from '../../../domain/terms/terms.js';
import type { FindParent } from '../../../lib/odrl/read/lineage.js';

/** What a version has dropped, a later one can bring back. The search for that goes this far. */
const FURTHEST_BACK = { versions: 50, characters: 4e6 };

export interface HistoryHost extends Record<'findParent', FindParent> {
  findDocument: FindDocument;
  /** With no number, the latest. */
  findVersion: (asked: { name: string; number?: number }) => Promise<PolicyVersionRow | undefined>;
}

export async function historyOf(name: string, { findDocument, findVersion }: HistoryHost): Promise<History> {
  const latest = await findVersion({ name });
  async function* terms(): AsyncGenerator<Terms> {
    let characters = 0;
    const find: FindDocument = async (digest) => {
      const text = await findDocument(digest);
      characters += text?.length ?? 0;
      return text;
    };
    for (let [version, read] = [latest, 0]; version && read < FURTHEST_BACK.versions; read++) {
      const stored = await readStoredPolicy(version.digest, find);
      // A version that cannot be read must not stop its replacement.
      if ('policy' in stored) yield compileTerms(stored.policy, name, { lineage: version.lineage });
      if (characters > FURTHEST_BACK.characters) return;
      version = await findVersion({ name, number: version.version - 1 });
    }
  }
  return { latest: latest?.version ?? 0, terms: terms() };
}
