/** Run on a worker thread. */

import type { Continuity } from '../../../../domain/policies/continuity/continuity.js';
import { historyOf, type HistoryHost } from '../../policies/history.js';
import { checkForPublishing } from '../../../../domain/policies/check-policy.js';
import { bodyWithPolicy, readWithin } from '../../policies/policy-body.js';
import { targetsIn } from '../../policies/policy.tasks.js';
import { DraftBody } from '../audit.dto.js';

export interface ReplayableDraft extends Omit<DraftBody, 'policy'> {
  continuity: Continuity;
  text: string;
  /** The pinned IRIs of its ancestors. */
  parents: string[];
}

/** Refuses a draft that could not be published. `body` is the request's. */
export async function readDraft(
  { name, body, catalog }: { name: string; body: string; catalog: string },
  host: HistoryHost,
): Promise<ReplayableDraft> {
  const given = bodyWithPolicy(body, DraftBody);
  const reading = await readWithin(given, { findParent: host.findParent });
  const { checked, terms, warnings, ...told } = await checkForPublishing(
    reading,
    name,
    targetsIn(catalog),
    await historyOf(name, host),
  );
  const { policy, ...period } = given.body;
  return { ...period, text: reading.text, parents: reading.parents, continuity: { ...told, lineage: checked.lineage } };
}
