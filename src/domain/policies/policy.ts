import { DateTime, Duration } from 'luxon';
import { Refusal } from '../../lib/refusal.js';
import { versionId } from '../kernel/ids.js';
import type { Outline } from '../kernel/policy-cache.js';
import type { PolicyRow } from '../kernel/rows.js';
import type { State } from '../kernel/state.js';
import type { Transaction } from '../kernel/state.js';
import { unmatchedProhibitions } from '../terms/check.js';
import { timestampOrNull } from '../../lib/time.js';
import { DEFAULT_POLICY } from '../agents/agent.js';
import { allNames } from '../catalog/targets.js';

export interface PublishOptions {
  public?: boolean;
  /** An ISO 8601 duration from the version's publishing, so that repeating a request does not extend it. */
  grace?: string;
  dry_run?: boolean;
  by?: string;
}

export interface Publication {
  version: number;
  digest: string;
  isNew: boolean;
}

/** A policy that may be published, and all that publishing needs of it. */
export interface CheckedPolicy {
  text: string;
  digest: string;
  uid: string | null;
  outline: Outline;
}

export function requirePolicy(state: State, name: string): PolicyRow {
  const policy = state.policies.of().get(name);
  if (!policy) throw new Refusal('policy_not_found', `There is no policy "${name}".`);
  return policy;
}

/** Unless a policy is the current version already, makes it the next. */
export function publish(tx: Transaction, name: string, checked: CheckedPolicy, options: PublishOptions): Publication {
  const { state } = tx;
  const { text, uid, outline } = checked;
  // An intent may have gone since the policy was checked.
  const faults = unmatchedProhibitions(outline.prohibited, allNames(state));
  if (faults.length) throw Refusal.listing('invalid_policy', faults, { warnings: [] });

  const current = state.policies.of().get(name);
  const unchanged = current && state.policyCache.outlineOf(current.digest).contentDigest === outline.contentDigest;
  const { version, digest } = unchanged ? current : { version: (current?.version ?? 0) + 1, digest: checked.digest };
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
      uid,
      public: isPublic,
      grace_until: timestampOrNull(graceUntil),
      text: unchanged ? undefined : text,
    });
  }
  return { version, digest, isNew: !unchanged };
}
