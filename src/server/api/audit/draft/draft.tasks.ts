/** Run on a worker thread. */

import { checkForPublishing } from '../../../../domain/policies/check-policy.js';
import { bodyWithPolicy, readWithin } from '../../policies/policy-body.js';
import { type ParentsHost, targetsIn } from '../../policies/policy.tasks.js';
import { DraftBody } from '../audit.dto.js';

export interface ReplayableDraft extends Omit<DraftBody, 'policy'> {
  text: string;
  /** The pinned IRIs of its ancestors. */
  parents: string[];
}

/** Refuses a draft that could not be published. `body` is the request's. */
export async function readDraft(
  { name, body, catalog }: { name: string; body: string; catalog: string },
  { findParent }: ParentsHost,
): Promise<ReplayableDraft> {
  const given = bodyWithPolicy(body, DraftBody);
  const reading = await readWithin(given, { findParent });
  checkForPublishing(reading, name, targetsIn(catalog));
  const { policy, ...period } = given.body;
  return { ...period, text: reading.text, parents: reading.parents };
}
