/** Run on a worker thread. */

import type { Outline } from '../../domain/kernel/policy-cache.js';
import { type FindDocument, readStoredPolicy } from '../../domain/kernel/stored-policy.js';
import { packPolicy } from './policy-transfer.js';

export async function readPublished(
  { digest, withModel }: { digest: string; withModel: boolean },
  { findDocument }: { findDocument: FindDocument },
): Promise<{ outline: Outline; packed?: Uint8Array } | { fault: string }> {
  const stored = await readStoredPolicy(digest, findDocument);
  return 'fault' in stored
    ? stored
    : { outline: stored.outline, packed: withModel ? packPolicy(stored.policy) : undefined };
}
