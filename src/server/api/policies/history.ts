/** How a worker reads the earlier versions of a policy, to see what a draft takes over from them. */
import type { PolicyVersionRow } from '../../../domain/kernel/rows.js';
import { type FindDocument, readStoredPolicy } from '../../../domain/kernel/stored-policy.js';
import type { History } from '../../../domain/policies/check-policy.js';
import { versionId } from '../../../domain/kernel/ids.js';
import type { Latest } from '../../../domain/policies/policy.js';
import { compileTerms, type Terms } from '../../../domain/terms/terms.js';
import type { FindParent } from '../../../lib/odrl/read/lineage.js';

/** What a version has dropped, a later one can bring back. The search for that goes this far. */
const FURTHEST_BACK = { versions: 50, characters: 4e6 };

export interface HistoryHost extends Record<'findParent', FindParent> {
  findDocument: FindDocument;
  findLatest: (name: string) => Promise<Latest>;
  findVersion: (id: string) => Promise<PolicyVersionRow>;
}

export async function historyOf(
  name: string,
  { findDocument, findLatest, findVersion }: HistoryHost,
): Promise<History> {
  const latest = await findLatest(name);
  async function* terms(): AsyncGenerator<Terms> {
    let characters = 0;
    const find: FindDocument = async (digest) => {
      const text = await findDocument(digest);
      characters += text?.length ?? 0;
      return text;
    };
    for (let number = latest.inEffect; number > Math.max(latest.inEffect - FURTHEST_BACK.versions, 0); number--) {
      const version = await findVersion(versionId(name, number));
      // No call was ever made under one that was withdrawn.
      if (version.effective_at === null) continue;
      const stored = await readStoredPolicy(version.digest, find);
      // A version that cannot be read must not stop its replacement.
      if ('policy' in stored) yield compileTerms(stored.policy, name, { lineage: version.lineage });
      if (characters > FURTHEST_BACK.characters) return;
    }
  }
  return { latest, terms: terms() };
}
