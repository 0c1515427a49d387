/** What holds after a restore, which may have lost revocations and the marks of spent signatures. */
import { Refusal } from '../../lib/refusal.js';
import { RESTORE_REMEMBERED } from '../kernel/apply-restore.js';
import { dedupIds } from '../kernel/ids.js';
import { firstOriginOf } from '../kernel/origin.js';
import type { State } from '../kernel/state.js';
import type { Transaction, View } from '../kernel/state.js';
import { CLOCK_LEEWAY, SECOND, timestamp } from '../../lib/time.js';

export const wasRestored = ({ service: { origin } }: State): boolean => firstOriginOf(origin) !== origin;

export const isHeld = (state: State): boolean =>
  wasRestored(state) && !state.dedupKeys.get(dedupIds.resumption(state.service.origin));

/** A restore ends all agreements, so with no new one there can be no token. */
export function refuseWhileHeld(state: State): void {
  if (!isHeld(state)) return;
  const message = 'The service was restored from a backup, and issues no token until its owner resumes it.';
  throw new Refusal('unavailable', message, { retry_after: 60 });
}

/** False if nothing was held. */
export function resume(tx: Transaction, by: string): boolean {
  const held = isHeld(tx.state);
  if (held) tx.append({ kind: 'resumption', by });
  return held;
}

/** What a nonce is good for. A restore changes the origin, and so ends all that were served. */
export const nonceSubject = (state: State, digest: string): string => `${digest} ${state.service.origin}`;

/**
 * Why a signature is refused, if it could have been accepted before the latest restore.
 * `longestLife` is how far away its `exp` may be when it is accepted.
 */
export function doubtAbout(
  { state, now }: View,
  claims: Record<string, unknown>,
  longestLife: number,
): string | undefined {
  const until = wasRestored(state) && state.findDedupKey(dedupIds.restore(state.service.origin), now)?.until;
  if (!until) return undefined;
  const timeOf = (name: string): number => (typeof claims[name] === 'number' ? claims[name] * SECOND : 0);
  const safe = until - RESTORE_REMEMBERED + CLOCK_LEEWAY;
  if (Math.max(timeOf('iat'), timeOf('nbf'), timeOf('exp') - longestLife) > safe) return undefined;
  return `This signature may have been used before the service was restored. Sign anew, with an \`iat\` after ${timestamp(safe)}.`;
}
