import { DateTime, Duration } from 'luxon';
import { digestOf } from '../digest.js';
import type { Finding, Policy } from '../odrl/model.js';
import type { Reading } from '../odrl/read/read-policy.js';
import { Refusal } from '../refusal.js';
import { versionId } from '../state/keys.js';
import type { PolicyRow } from '../state/rows.js';
import type { State } from '../state/state.js';
import type { Transaction } from '../state/transaction.js';
import { checkTerms } from '../terms/check.js';
import { timestampOrNull } from '../time.js';
import { DEFAULT_POLICY } from './agents.js';
import { allTargets } from './catalog.js';

export interface PublishOptions {
  public?: boolean;
  /** An ISO 8601 duration from the version's publishing, so that repeating a request does not extend it. */
  grace?: string;
  dry_run?: boolean;
  by?: string;
}

export interface Publication {
  policy: Policy;
  version: number;
  digest: string;
  isNew: boolean;
  warnings: Finding[];
}

export function requirePolicy(state: State, name: string): PolicyRow {
  const policy = state.policies.of().get(name);
  if (!policy) throw new Refusal('policy_not_found', `There is no policy "${name}".`);
  return policy;
}

export function policyIn({ policy, faults, warnings }: Reading): Policy {
  if (!policy) throw Refusal.listing('invalid_policy', faults, { warnings });
  return policy;
}

/** Checks a policy against the intents and, unless it is the current version already, makes it the next. */
export function publish(tx: Transaction, name: string, reading: Reading, options: PublishOptions): Publication {
  const { state } = tx;
  const { text } = reading;
  const policy = policyIn(reading);
  const drafted = digestOf(text);
  state.library.add(drafted, text, policy);

  const current = state.policies.of().get(name);
  const unchanged = current && state.library.signableOf(current.digest).sameAs(state.library.signableOf(drafted));
  const { version, digest } = unchanged ? current : { version: (current?.version ?? 0) + 1, digest: drafted };

  const findings = checkTerms(state.library.termsOf({ name, digest: drafted }), allTargets(state));
  const place = (finding: Finding): Finding => reading.place(finding);
  const warnings = [...reading.warnings, ...findings.warnings.map(place)];
  if (findings.faults.length) throw Refusal.listing('invalid_policy', findings.faults.map(place), { warnings });

  const isPublic = name === DEFAULT_POLICY || (options.public ?? current?.public ?? false);
  let graceUntil = unchanged ? current.grace_until : null;
  if (options.grace !== undefined && version > 1) {
    const publishedAt = unchanged ? state.versions.require(versionId(name, version)).published_at : tx.now;
    graceUntil = DateTime.fromMillis(publishedAt, { zone: 'utc' }).plus(Duration.fromISO(options.grace)).toMillis();
  }

  if (!options.dry_run && (!unchanged || isPublic !== current.public || graceUntil !== current.grace_until)) {
    tx.append({
      kind: 'policy',
      by: options.by,
      policy: name,
      version,
      digest,
      uid: policy.uid ?? null,
      public: isPublic,
      grace_until: timestampOrNull(graceUntil),
      text: unchanged ? undefined : text,
    });
  }
  return { policy, version, digest, isNew: !unchanged, warnings };
}
