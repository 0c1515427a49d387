import type { Target } from '../terms/call.js';
import { digestOf } from '../../lib/digest.js';
import type { Finding, Policy } from '../../lib/odrl/model.js';
import { MAX_FINDINGS } from '../../lib/odrl/read/limits.js';
import type { Reading } from '../../lib/odrl/read/read-policy.js';
import { figure } from '../../lib/odrl/read/diagnostics.js';
import { Refusal } from '../../lib/refusal.js';
import { outlineOf } from '../kernel/stored-policy.js';
import { checkTerms } from '../terms/check.js';
import { compileTerms, type Terms } from '../terms/terms.js';
import { type Continuity, continuityOf } from './continuity/continuity.js';
import type { CheckedPolicy, Latest } from './policy.js';

export function policyIn({ policy, faults, warnings }: Reading): Policy {
  if (!policy) throw Refusal.listing('invalid_policy', faults, { warnings });
  return policy;
}

/** The versions that a name has so far. */
export interface History {
  latest: Latest;
  /** Those that have taken effect, from the latest back. */
  terms: AsyncIterable<Terms> | Iterable<Terms>;
}

export interface CheckedDraft extends Omit<Continuity, 'lineage'> {
  checked: CheckedPolicy;
  terms: Terms;
  warnings: Finding[];
}

/**
 * Checks a policy against the intents, and refuses it with its faults. Otherwise works out what it takes over from the
 * versions before it. This takes as long as the policy is large.
 */
export async function checkForPublishing(
  reading: Reading,
  name: string,
  targets: readonly Target[],
  history: History = { latest: { newest: 0, inEffect: 0 }, terms: [] },
): Promise<CheckedDraft> {
  const { text } = reading;
  const policy = policyIn(reading);
  const alone = compileTerms(policy, name);
  const findings = checkTerms(alone, targets);
  const placed = (found: Finding[]): Finding[] => fewOf(found).map((finding) => reading.place(finding));
  const warnings = [...reading.warnings, ...placed(findings.warnings)];
  if (findings.faults.length) throw Refusal.listing('invalid_policy', placed(findings.faults), { warnings });
  const { lineage, ...continuity } = await continuityOf(alone, history.latest.newest + 1, history.terms, targets);
  const terms = Object.keys(lineage).length ? compileTerms(policy, name, { lineage }) : alone;
  const outline = outlineOf(reading, policy);
  const checked = { text, digest: digestOf(text), uid: policy.uid ?? null, outline, follows: history.latest, lineage };
  return { checked, terms, warnings, ...continuity };
}

/** Each of 50,000 rules can have findings of its own. */
function fewOf(findings: Finding[]): Finding[] {
  if (findings.length <= MAX_FINDINGS) return findings;
  const message = `${figure(findings.length - MAX_FINDINGS)} more findings are not shown.`;
  return [...findings.slice(0, MAX_FINDINGS), { pointer: '', message, hint: 'Mend these to see them.' }];
}
