/** Run on a worker thread: reading a policy and checking it take as long as it is large. */

import { targetsOf } from '../core/authority/catalog.js';
import { checkForPublishing, policyIn } from '../core/authority/check-policy.js';
import type { CheckedPolicy } from '../core/authority/publish.js';
import type { Target } from '../core/decision/call.js';
import { jsonInSteps } from '../core/json/write.js';
import { describePolicy } from '../core/odrl/describe/describe.js';
import { compilePolicy } from '../core/odrl/evaluate/compile.js';
import { explain } from '../core/odrl/evaluate/evaluate.js';
import type { Finding } from '../core/odrl/model.js';
import type { FindParent } from '../core/odrl/read/lineage.js';
import { readPolicy } from '../core/odrl/read/read-policy.js';
import { intentFrom } from '../core/rehearsal/stage.js';
import { type FindDocument, readStoredPolicy } from '../core/state/stored-policy.js';
import { finish } from '../core/steps.js';
import { timestamp } from '../core/time.js';
import { packPolicy } from '../ledger/policy-transfer.js';
import type { CatalogCopy } from './catalog-copy.js';
import { Evaluation } from './policies.dto.js';
import { bodyWithPolicy, readWithin } from './policy-body.js';

/** An explanation repeats a shared constraint for each rule, so it can be far larger than its policy. */
const LARGEST_EXPLANATION = 64 * 2 ** 20;

export type ParentsHost = Record<'findParent', FindParent>;

export interface CheckedDraft {
  checked: CheckedPolicy;
  warnings: Finding[];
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
  { findParent }: ParentsHost,
): Promise<CheckedDraft> {
  const { checked, terms, warnings } = checkForPublishing(
    await readPolicy(text, { findParent }),
    name,
    targetsIn(catalog),
  );
  return {
    checked,
    warnings,
    summary: describePolicy(terms.policy),
    packed: withModel ? packPolicy(terms.policy) : undefined,
  };
}

export async function describe(digest: string, { findDocument }: { findDocument: FindDocument }): Promise<string[]> {
  const stored = await readStoredPolicy(digest, findDocument);
  if ('fault' in stored) throw new Error(`The stored policy ${digest} cannot be read: ${stored.fault}`);
  return describePolicy(stored.policy);
}

/** Gives the answer's JSON. */
export async function evaluate(text: string): Promise<Uint8Array> {
  const given = bodyWithPolicy(text, Evaluation);
  const reading = await readWithin(given, { lenient: true });
  const { request, world } = given.body;
  const explanation = explain(compilePolicy(policyIn(reading)), request, { now: timestamp(Date.now()), ...world });
  return finish(jsonInSteps({ ...explanation, warnings: reading.warnings }, LARGEST_EXPLANATION));
}
