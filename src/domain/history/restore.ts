/**
 * A restore from a backup, and the precautions after it: it may have lost revocations, and which signatures were used.
 */
import { type Static, Type } from '@sinclair/typebox';
import { fingerprintOf } from '../../lib/digest.js';
import { Refusal } from '../../lib/refusal.js';
import { CLOCK_LEEWAY, HOUR, SECOND, timestamp } from '../../lib/time.js';
import { demand, demandSame } from '../kernel/audit-fault.js';
import { branchingsOf, firstOriginOf } from '../kernel/origin.js';
import type { RecordKind } from '../kernel/record-kind.js';
import { entryShape, Index, Text } from '../kernel/record.js';
import type { State, Transaction, View } from '../kernel/state.js';

/** Records after `from` may be lost. The ledger goes on under a new origin, and every key, agreement and token ends. */
const RestoreEntry = entryShape('restore', {
  origin: Text,
  /** The log that this one continues, with the time of its last record. */
  from: Type.Object({ origin: Text, size: Index, root: Text, time: Text }),
});
export type RestoreEntry = Static<typeof RestoreEntry>;

declare module '../kernel/record.js' {
  interface Entries {
    restore: RestoreEntry;
  }
}

/** An administrator has redone what a restore lost, so agents may sign again. */
const ResumptionEntry = entryShape('resumption', {});
export type ResumptionEntry = Static<typeof ResumptionEntry>;

declare module '../kernel/record.js' {
  interface Entries {
    resumption: ResumptionEntry;
  }
}

/** Longer than any signature stays fresh. An OAuth assertion lasts longest, an hour. */
const RESTORE_REMEMBERED = 2 * HOUR;

const restoreId = (origin: string): string => `restored:${fingerprintOf(origin)}`;
const resumptionId = (origin: string): string => `resumed:${fingerprintOf(origin)}`;

export const restore: RecordKind<RestoreEntry> = {
  shape: RestoreEntry,
  changes: 'configuration',
  concerns: 'everyone',
  visibleTo: 'auditors',
  totals: null,
  // Any key, agreement or token may have been revoked by a record that is now lost, so they all end.
  apply(state, { origin, index }, now) {
    const { service, signingKeys, apiKeys, policies } = state;
    state.services.delete(service);
    state.services.put({ ...service, origin });
    const revoked = { revoked_record: index };
    for (const key of signingKeys.of().values()) if (!key.revoked_record) signingKeys.put({ ...key, ...revoked });
    for (const key of apiKeys.of().values()) if (!key.revoked_record) apiKeys.put({ ...key, ...revoked });
    for (const policy of policies.of().values()) policies.put({ ...policy, ...revoked });
    state.dedupKeys.put({ id: restoreId(origin), until: now + RESTORE_REMEMBERED, record: index, value: null });
  },
  // The root that it cites is checked with the tree.
  verify(verifier, { index, origin, from }) {
    demandSame('origin', origin, branchingsOf(verifier.origin).find((branching) => branching.index === index)?.to);
    demandSame(
      'citation',
      [from.origin, from.size, from.time],
      [verifier.state.service.origin, index, verifier.previousTime],
    );
  },
  summary: ({ from }) => `Restored from a backup of ${from.size} records`,
};

export const resumption: RecordKind<ResumptionEntry> = {
  shape: ResumptionEntry,
  changes: 'account',
  concerns: 'everyone',
  visibleTo: 'auditors',
  totals: null,
  apply: (state, { index }) =>
    state.dedupKeys.put({ id: resumptionId(state.service.origin), until: null, record: index, value: null }),
  verify: ({ state }, { by }) => demand(by && isAwaitingResume(state), 'It is not by an API key, or nothing was held.'),
  summary: () => 'Resumed after a restore',
};

export const wasRestored = ({ service: { origin } }: State): boolean => firstOriginOf(origin) !== origin;

/** Whether the ledger was restored and no administrator has resumed it yet. */
export const isAwaitingResume = (state: State): boolean =>
  wasRestored(state) && !state.dedupKeys.get(resumptionId(state.service.origin));

/** A restore ends all agreements, so with no new one there can be no token. */
export function refuseWhileHeld(state: State): void {
  if (!isAwaitingResume(state)) return;
  const message = 'The service was restored from a backup, and issues no token until its owner resumes it.';
  throw new Refusal('unavailable', message, { retry_after: 60 });
}

/** False if nothing was held. */
export function resume(tx: Transaction, by: string): boolean {
  const held = isAwaitingResume(tx.state);
  if (held) tx.append({ kind: 'resumption', by });
  return held;
}

/** What a nonce is bound to. A restore changes the origin, and so invalidates every nonce served before it. */
export const nonceSubject = (state: State, digest: string): string => `${digest} ${state.service.origin}`;

/**
 * Why a signature is refused, if it could have been accepted before the latest restore.
 * `longestLife` is how far away its `exp` may be when it is accepted.
 */
export function reuseRiskAfterRestore(
  { state, now }: View,
  claims: Record<string, unknown>,
  longestLife: number,
): string | undefined {
  const until = wasRestored(state) && state.findDedupKey(restoreId(state.service.origin), now)?.until;
  if (!until) return undefined;
  const timeOf = (name: string): number => (typeof claims[name] === 'number' ? claims[name] * SECOND : 0);
  const safe = until - RESTORE_REMEMBERED + CLOCK_LEEWAY;
  if (Math.max(timeOf('iat'), timeOf('nbf'), timeOf('exp') - longestLife) > safe) return undefined;
  return `This signature may have been used before the service was restored. Sign anew, with an \`iat\` after ${timestamp(safe)}.`;
}
