import { isDeepStrictEqual } from 'node:util';
import { type Static, Type } from '@sinclair/typebox';
import { digestOf } from '../../lib/digest.js';
import { Refusal } from '../../lib/refusal.js';
import { timestamp, timestampOrNull } from '../../lib/time.js';
import { DEFAULT_POLICY } from '../agents/agent.js';
import { allNames } from '../catalog/targets.js';
import { endsInFormat1 } from '../history/format-1.js';
import { demand, demandSame } from '../kernel/audit-fault.js';
import { versionId } from '../kernel/ids.js';
import type { Outline } from '../kernel/policy-cache.js';
import { type Precondition, requirePrecondition } from '../kernel/precondition.js';
import type { RecordKind } from '../kernel/record-kind.js';
import { entryShape, Index, ObjectOf, OrNull, type Recorded, Text } from '../kernel/record.js';
import type { PolicyRow, PolicyVersionRow } from '../kernel/rows.js';
import type { State, Transaction, View } from '../kernel/state.js';
import { hasEnded, hasTakenEffect, newestVersion, versionInEffect } from '../kernel/versions.js';
import { unmatchedProhibitions } from '../terms/check.js';
import type { Lineage } from '../terms/lineage.js';
import { etagOfPolicy } from './policy-etag.js';
import {
  endOf,
  presentSchedule,
  refuseIfFar,
  reschedule,
  type Schedule,
  scheduleNext,
  type Timing,
} from './schedule.js';

const PolicyEntry = entryShape('policy', {
  policy: Text,
  version: Index,
  digest: Text,
  uid: OrNull(Text),
  public: Type.Boolean(),
  grace_until: OrNull(Text),
  /** From when `version` binds. Absent in format 1, where that was at once. */
  effective_at: Type.Optional(Text),
  /** The earlier versions whose end this sets. Absent in format 1. */
  ends: Type.Optional(Type.Array(Type.Object({ version: Index, at: Text }))),
  /** Absent when only `public` or a time changes. */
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
  apply: applyPolicy,
  verify(verifier, record) {
    const { policy: name, version, digest, text } = record;
    const current = verifier.state.policies.of().get(name);
    demandSame('version', version, (current?.version ?? 0) + (text === undefined ? 0 : 1));
    demandSame('digest', digest, text === undefined ? current?.digest : digestOf(text));
    verifyTimes(verifier, record, current);
  },
  summary: ({ text, policy: name, version }) =>
    `${text ? 'Published' : 'Changed the visibility or notice of'} ${name}, version ${version}`,
};

function applyPolicy(state: State, record: Recorded<PolicyEntry>, now: number): void {
  const { policy: name, version, digest, uid, text } = record;
  const before = state.policies.of().get(name);
  const numbered = (number: number): PolicyVersionRow => state.versions.require(versionId(name, number));
  const effective_at = record.effective_at === undefined ? undefined : Date.parse(record.effective_at);
  if (text !== undefined) {
    const previous = before && newestVersion(state, before);
    if (previous && !hasTakenEffect(previous, now))
      state.versions.put({ ...previous, effective_at: null, ends_at: now });
    state.documents.put({ digest, text });
    const times = { published_at: now, effective_at: effective_at ?? now, ends_at: null };
    const id = versionId(name, version);
    const lineage = record.lineage ?? null;
    state.versions.put({ id, name, version, digest, ...times, lineage, record: record.index, revoked_record: 0 });
  } else if (effective_at !== undefined) state.versions.put({ ...numbered(version), effective_at });

  const ends = record.ends?.map((end) => ({ ...end, at: Date.parse(end.at) })) ?? endsInFormat1(state, record);
  for (const end of ends) state.versions.put({ ...numbered(end.version), ends_at: end.at });
  const earlier = new Set([...ends.map((end) => end.version), ...(before?.earlier_versions ?? [])]);
  const { published_at } = numbered(version);
  state.policies.put({
    name,
    version,
    digest,
    uid,
    public: record.public,
    grace_until: record.grace_until === null ? null : Date.parse(record.grace_until),
    earlier_versions: [...earlier].filter((number) => !hasEnded(numbered(number), published_at)).sort((a, b) => b - a),
    revoked_record: before?.revoked_record ?? 0,
  });
}

/** The owner chooses the times, but cannot change the past, nor leave a policy with no version in effect. */
function verifyTimes(view: View, record: PolicyEntry, current: PolicyRow | undefined): void {
  const { state, now } = view;
  const { effective_at, ends, text } = record;
  if (state.service.format === 1) return demand(!effective_at && !ends, 'Format 1 has no `effective_at` or `ends`.');
  demand(effective_at !== undefined && ends !== undefined, 'It lacks `effective_at` or `ends`.');

  const start = Date.parse(effective_at);
  const same = current && text === undefined ? newestVersion(state, current) : undefined;
  if (same && hasTakenEffect(same, now)) demandSame('time of effect', start, same.effective_at);
  else demand(start >= now, 'It takes effect in the past.');

  for (const { version, at } of ends) {
    const earlier = version < record.version ? state.versions.get(versionId(record.policy, version)) : undefined;
    demand(earlier && hasTakenEffect(earlier, now), 'It ends a version that was never in effect.');
    demand(Date.parse(at) >= Math.min(earlier.ends_at ?? now, now), 'It ends a version in the past.');
  }
  const replaced = current && versionInEffect(view, current);
  if (!replaced || replaced.version === record.version) return;
  const given = ends.findLast(({ version }) => version === replaced.version);
  const end = given ? Date.parse(given.at) : replaced.ends_at;
  demand(end !== null && end >= start, 'The version in effect must have an end, and none before the next begins.');
}

export interface PublishOptions extends Timing {
  public?: boolean;
  dry_run?: boolean;
  precondition?: Precondition;
  by?: string;
}

export interface Publication {
  version: number;
  digest: string;
  isNew: boolean;
  effective_at: number;
  /** The pending version whose place this takes. */
  withdraws: number | undefined;
}

/** A policy that may be published, and all that publishing needs of it. */
export interface CheckedPolicy {
  text: string;
  digest: string;
  uid: string | null;
  outline: Outline;
  /** How the policy stood when `lineage` was worked out. */
  follows: Latest;
  lineage: Lineage;
}

/** The numbers of a policy's newest version and of the one in effect; 0 where there is none. */
export interface Latest {
  newest: number;
  inEffect: number;
}

export function latestOf(view: View, name: string): Latest {
  const current = view.state.policies.of().get(name);
  return { newest: current?.version ?? 0, inEffect: (current && versionInEffect(view, current))?.version ?? 0 };
}

/** Another version was published or took effect while this one was being checked, so it must be checked again. */
export class Overtaken extends Error {}

export function requirePolicy(state: State, name: string): PolicyRow {
  const policy = state.policies.of().get(name);
  if (!policy) throw new Refusal('policy_not_found', `There is no policy "${name}".`);
  return policy;
}

export function requireVersion(state: State, name: string, number: number): PolicyVersionRow {
  const found = state.versions.get(versionId(name, number));
  if (!found) throw new Refusal('policy_not_found', `There is no version ${number} of a policy "${name}".`);
  return found;
}

/** Unless a policy is the newest version already, makes it the next. */
export function publish(tx: Transaction, name: string, checked: CheckedPolicy, options: PublishOptions): Publication {
  const { state } = tx;
  const { text, uid, outline } = checked;
  requireUnchanged(state, name, options.precondition);
  // An intent may have gone since the policy was checked.
  const faults = unmatchedProhibitions(outline.prohibited, allNames(state));
  if (faults.length) throw Refusal.listing('invalid_policy', faults, { warnings: [] });

  const current = state.policies.of().get(name);
  const unchanged = current && state.policyCache.outlineOf(current.digest).contentDigest === outline.contentDigest;
  const { version, digest } = unchanged ? current : { version: (current?.version ?? 0) + 1, digest: checked.digest };
  if (!unchanged && !isDeepStrictEqual(checked.follows, latestOf(tx, name))) throw new Overtaken();
  const isPublic = name === DEFAULT_POLICY || (options.public ?? current?.public ?? false);
  const changed = unchanged ? reschedule(tx, current, options) : undefined;
  const schedule = unchanged ? (changed ?? presentSchedule(tx, current)) : scheduleNext(tx, current, options);
  const withdraws = current && !unchanged && !hasTakenEffect(newestVersion(state, current), tx.now);

  if (!options.dry_run && (!unchanged || changed || isPublic !== current.public)) {
    const entry = entryFor({ name, version, digest, uid, public: isPublic }, schedule, options.by);
    tx.append(unchanged ? entry : { ...entry, text, lineage: checked.lineage });
  }
  const { effective_at } = schedule;
  return { version, digest, isNew: !unchanged, effective_at, withdraws: withdraws ? current.version : undefined };
}

/** Moves the end of a version that has been given notice. A time that has passed ends it now. */
export function moveEnd(
  tx: Transaction,
  name: string,
  number: number,
  at: number,
  { by, precondition }: Pick<PublishOptions, 'by' | 'precondition'>,
): void {
  const { state, now } = tx;
  const current = requirePolicy(state, name);
  const version = requireVersion(state, name, number);
  requireUnchanged(state, name, precondition);
  const schedule = presentSchedule(tx, current);
  const conflict = (message: string): Refusal => new Refusal('conflict', `Version ${number} of "${name}" ${message}`);
  refuseIfFar(at, now, '/ends_at');
  if (version.ends_at === null) throw conflict('is the newest. Publish another to give it an end.');
  if (hasEnded(version, now) && at > now) throw conflict(`ended at ${timestamp(version.ends_at)}.`);
  if (versionInEffect(tx, current)?.id === version.id && at < schedule.effective_at) {
    throw conflict(`is in effect until ${timestamp(schedule.effective_at)}, and cannot end before that.`);
  }
  const end = endOf(version, at, now);
  if (end.at !== version.ends_at) tx.append(entryFor(current, { ...schedule, ends: [end] }, by));
}

function requireUnchanged(state: State, name: string, precondition: Precondition | undefined): void {
  if (!precondition) return;
  const current = state.policies.of().get(name);
  requirePrecondition(precondition, current && etagOfPolicy(state, current), `the policy "${name}"`);
}

function entryFor(
  row: Pick<PolicyRow, 'name' | 'version' | 'digest' | 'uid' | 'public'>,
  { effective_at, grace_until, ends }: Schedule,
  by: string | undefined,
): PolicyEntry {
  return {
    kind: 'policy',
    by,
    policy: row.name,
    version: row.version,
    digest: row.digest,
    uid: row.uid,
    public: row.public,
    grace_until: timestampOrNull(grace_until),
    effective_at: timestamp(effective_at),
    ends: ends.map(({ version, at }) => ({ version, at: timestamp(at) })),
  };
}
