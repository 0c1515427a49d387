import { describeDocument } from '../terms/describe.js';
import type { Findings, Policy } from '../../lib/odrl/model.js';
import type { Reading } from '../../lib/odrl/read/read-policy.js';
import { Refusal } from '../../lib/refusal.js';
import { checkTerms } from '../terms/check.js';
import { compileTerms } from '../terms/terms.js';
import { DEFAULT_ISSUER, type IntentSpec } from './format.js';
import { POLICY_NAME, Simulator } from './simulator.js';

export interface PolicyReview extends Findings {
  /** Empty when there are faults. */
  summary: string[];
}

/** What a server with these intents would say of a policy. Without them, all that does not depend on intents. */
export async function review(
  reading: Reading,
  intents?: readonly IntentSpec[],
  issuer = DEFAULT_ISSUER,
): Promise<PolicyReview> {
  const { policy } = reading;
  if (!policy) return { faults: reading.faults, warnings: reading.warnings, summary: [] };
  const findings = intents
    ? await onPublishing(reading, new Simulator(issuer, 0, intents))
    : onAnyServer(reading, policy);
  return { ...findings, summary: findings.faults.length ? [] : describeDocument(policy) };
}

async function onPublishing(reading: Reading, simulator: Simulator): Promise<Findings> {
  try {
    return { faults: [], warnings: (await simulator.publish(reading)).warnings };
  } catch (error) {
    if (!(error instanceof Refusal && error.details.errors)) throw error;
    return { faults: error.details.errors, warnings: error.details.warnings as Findings['warnings'] };
  }
}

function onAnyServer({ warnings, place }: Reading, policy: Policy): Findings {
  const found = checkTerms(compileTerms(policy, POLICY_NAME), undefined);
  return { faults: found.faults.map(place), warnings: [...warnings, ...found.warnings.map(place)] };
}
