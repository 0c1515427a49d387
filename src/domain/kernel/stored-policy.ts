import type { Policy } from '../../lib/odrl/model.js';
import type { FindParent } from '../../lib/odrl/read/lineage.js';
import { type Reading, readPolicy } from '../../lib/odrl/read/read-policy.js';
import { Signable } from '../../lib/odrl/signable.js';
import { prohibitedIn } from '../terms/check.js';
import { compileTerms } from '../terms/terms.js';
import { PolicyCache, type Outline, PolicyNotLoaded } from './policy-cache.js';
import { digestInUri } from './ids.js';

export type FindDocument = (digest: string) => Promise<string | undefined>;

export function outlineOf({ text, parts }: Reading, policy: Policy): Outline {
  const rules = policy.permissions.length + policy.prohibitions.length + policy.obligations.length;
  return {
    contentDigest: new Signable(text).contentDigest(),
    prohibited: prohibitedIn(policy),
    // Fitted to the heap that policies of many small rules, and of fewer large ones, were seen to take.
    termsBytes: 20_000 + 4 * text.length + 2500 * rules + 200 * parts,
  };
}

/** Reads a published policy again. Its parents were pinned to their digests when it was published. */
export async function readStoredPolicy(
  digest: string,
  findDocument: FindDocument,
): Promise<{ policy: Policy; outline: Outline } | { fault: string }> {
  const findParent: FindParent = async (pinnedIri) => {
    const text = await findDocument(digestInUri(pinnedIri) ?? '');
    return text === undefined ? undefined : { text, pinnedIri };
  };
  const reading = await readPolicy((await findDocument(digest)) ?? '', { findParent, published: true });
  const { policy, faults } = reading;
  return policy ? { policy, outline: outlineOf(reading, policy) } : { fault: faults[0]?.message ?? '' };
}

/** Loads a policy on this thread, which suits a replay, where no call waits. */
export async function loadPolicy(
  policyCache: PolicyCache,
  { digest, as }: PolicyNotLoaded,
  findDocument: FindDocument,
): Promise<void> {
  const stored = await readStoredPolicy(digest, findDocument);
  if ('fault' in stored) policyCache.addUnreadable(digest, stored.fault);
  else policyCache.add(digest, stored.outline, as && compileTerms(stored.policy, as.name, as));
}
