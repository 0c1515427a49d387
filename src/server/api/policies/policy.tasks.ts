/** Run on a worker thread: reading a policy and checking it take as long as it is large. */

import { targetsOf } from '../../../domain/catalog/targets.js';
import { type CheckedDraft, checkForPublishing, policyIn } from '../../../domain/policies/check-policy.js';
import type { PolicyVersionRow } from '../../../domain/kernel/rows.js';
import { describeTerms } from '../../../domain/terms/describe.js';
import { compileTerms } from '../../../domain/terms/terms.js';
import { historyOf, type HistoryHost } from './history.js';
import type { Target } from '../../../domain/terms/call.js';
import { jsonInSteps } from '../../../lib/json/write.js';

import { compilePolicy } from '../../../lib/odrl/evaluate/compile.js';
import { explain } from '../../../lib/odrl/evaluate/evaluate.js';

import type { FindParent } from '../../../lib/odrl/read/lineage.js';
import { readPolicy } from '../../../lib/odrl/read/read-policy.js';
import { intentFrom } from '../../../domain/simulation/simulator.js';
import { type FindDocument, readStoredPolicy } from '../../../domain/kernel/stored-policy.js';
import { finish } from '../../../lib/steps.js';
import { timestamp } from '../../../lib/time.js';
import { packPolicy } from '../../ledger/policy-transfer.js';
import type { CatalogCopy } from './catalog-copy.js';
import { EvaluationBody } from './policies.dto.js';
import { bodyWithPolicy, readWithin } from './policy-body.js';

/** An explanation repeats a shared constraint for each rule, so it can be far larger than its policy. */
const LARGEST_EXPLANATION = 64 * 2 ** 20;

export type ParentsHost = Record<'findParent', FindParent>;

export interface DescribedDraft extends Omit<CheckedDraft, 'terms'> {
  summary: string[];
  /** The model, if it was asked for. */
  packed?: Uint8Array;
}

export function targetsIn(catalog: string): Target[] {
  const { issuers, intents } = JSON.parse(catalog) as CatalogCopy;
  return targetsOf(intents.map(intentFrom), issuers);
}

export async function check(
  { name, text, catalog, withModel }: { name: string; text: string; catalog: string; withModel: boolean },
  host: HistoryHost,
): Promise<DescribedDraft> {
  const reading = await readPolicy(text, { findParent: host.findParent });
  const { terms, ...draft } = await checkForPublishing(reading, name, targetsIn(catalog), await historyOf(name, host));
  return {
    ...draft,
    summary: describeTerms(terms),
    packed: withModel ? packPolicy(terms.policy) : undefined,
  };
}

export async function describe(
  { name, digest, lineage }: PolicyVersionRow,
  { findDocument }: { findDocument: FindDocument },
): Promise<string[]> {
  const stored = await readStoredPolicy(digest, findDocument);
  if ('fault' in stored) throw new Error(`The stored policy ${digest} cannot be read: ${stored.fault}`);
  return describeTerms(compileTerms(stored.policy, name, { lineage }));
}

/** Gives the answer's JSON. */
export async function evaluate(text: string): Promise<Uint8Array> {
  const given = bodyWithPolicy(text, EvaluationBody);
  const reading = await readWithin(given, { lenient: true });
  const { request, world } = given.body;
  const explanation = explain(compilePolicy(policyIn(reading)), request, { now: timestamp(Date.now()), ...world });
  return finish(jsonInSteps({ ...explanation, warnings: reading.warnings }, LARGEST_EXPLANATION));
}
