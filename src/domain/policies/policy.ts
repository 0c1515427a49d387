import { type Static, Type } from '@sinclair/typebox';
import { DateTime, Duration } from 'luxon';
import { digestOf } from '../../lib/digest.js';
import { Refusal } from '../../lib/refusal.js';
import { timestampOrNull } from '../../lib/time.js';
import { DEFAULT_POLICY } from '../agents/agent.js';
import { allNames } from '../catalog/targets.js';
import { demandSame } from '../kernel/audit-fault.js';
import { versionId } from '../kernel/ids.js';
import type { Outline } from '../kernel/policy-cache.js';
import type { RecordKind } from '../kernel/record-kind.js';
import { entryShape, Index, ObjectOf, OrNull, Text } from '../kernel/record.js';
import type { PolicyRow } from '../kernel/rows.js';
import type { State, Transaction } from '../kernel/state.js';
import { unmatchedProhibitions } from '../terms/check.js';
import type { Lineage } from '../terms/lineage.js';

const PolicyEntry = entryShape('policy', {
  policy: Text,
  version: Index,
  digest: Text,
  uid: OrNull(Text),
  public: Type.Boolean(),
  grace_until: OrNull(Text),
  /** Absent when only `public` or the grace period of the current version changes. */
  text: Type.Optional(Text),
  /** With `text`, except in format 1. */
  lineage: Type.Optional(ObjectOf<Lineage>()),
});
export type PolicyEntry = Static<typeof PolicyEntry>;

declare module '../kernel/record.js' {
  interface Entries {
    policy: PolicyEntry;
  }
}

export const policy: RecordKind<PolicyEntry> = {
  shape: PolicyEntry,
  changes: 'configuration',
  concerns: 'everyone',
  visibleTo: 'auditors',
  totals: null,
  apply(state, record, now) {
    const { policy: name, version, digest, uid, text } = record;
    state.policies.put({
      name,
      version,
      digest,
      uid,
      public: record.public,
      grace_until: record.grace_until === null ? null : Date.parse(record.grace_until),
      revoked_record: state.policies.of().get(name)?.revoked_record ?? 0,
    });
    if (text === undefined) return;
    state.documents.put({ digest, text });
    const id = versionId(name, version);
    state.versions.put({
      id,
      name,
      version,
      digest,
      published_at: now,
      lineage: record.lineage ?? null,
      record: record.index,
      revoked_record: 0,
    });
  },
  verify({ state }, { policy: name, version, digest, text }) {
    const current = state.policies.of().get(name);
    demandSame('version', version, (current?.version ?? 0) + (text === undefined ? 0 : 1));
    demandSame('digest', digest, text === undefined ? current?.digest : digestOf(text));
  },
  summary: ({ text, policy: name, version }) =>
    `${text ? 'Published' : 'Changed the visibility or grace period of'} ${name}, version ${version}`,
};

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
  /** The version that `lineage` was worked out after; 0 for none. */
  follows: number;
  lineage: Lineage;
}

/** Another version was published while this one was being checked, so it must be checked again. */
export class Overtaken extends Error {}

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
  if (!unchanged && checked.follows !== (current?.version ?? 0)) throw new Overtaken();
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
      lineage: unchanged ? undefined : checked.lineage,
    });
  }
  return { version, digest, isNew: !unchanged };
}
