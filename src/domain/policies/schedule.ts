/** When a version takes effect, and when the one that it replaces ends. */
import { DateTime, Duration } from 'luxon';
import { Refusal } from '../../lib/refusal.js';
import { CLOCK_LEEWAY, DAY, timestamp } from '../../lib/time.js';
import type { PolicyRow, PolicyVersionRow } from '../kernel/rows.js';
import type { View } from '../kernel/state.js';
import { hasTakenEffect, newestVersion, replacedVersion, versionInEffect } from '../kernel/versions.js';

const MOST_YEARS_AHEAD = 10;

export interface Timing {
  /** When the version takes effect; at once if left out. */
  effective_at?: number;
  /** An ISO 8601 duration from when the version takes effect, so that repeating a request does not extend it. */
  grace?: string;
}

export interface Schedule {
  effective_at: number;
  grace_until: number | null;
  /** The earlier versions whose end is set. */
  ends: { version: number; at: number }[];
}

/** For a new version. It takes the place of one that is pending, and leaves every running notice as it is. */
export function scheduleNext(view: View, policy: PolicyRow | undefined, timing: Timing): Schedule {
  const effective_at = startAt(timing.effective_at ?? view.now, view.now);
  const replaced = policy && versionInEffect(view, policy);
  if (!replaced) return { effective_at, grace_until: null, ends: [] };
  const grace_until = timing.grace === undefined ? null : after(effective_at, timing.grace);
  // If it has an end, a pending version gave it that, and its agents have been told.
  const at = Math.max(grace_until ?? effective_at, replaced.ends_at ?? 0);
  return { effective_at, grace_until, ends: [{ version: replaced.version, at }] };
}

/** For the newest version, published again. Undefined if its times stay as they are. */
export function reschedule(view: View, policy: PolicyRow, timing: Timing): Schedule | undefined {
  const { state, now } = view;
  const before = presentSchedule(view, policy);
  const effective_at = movedStart(newestVersion(state, policy), timing.effective_at, now) ?? before.effective_at;
  const replaced = replacedVersion(state, policy);
  const shifted = (time: number | null): number | null => time && time + effective_at - before.effective_at;
  const asked = replaced && timing.grace !== undefined ? after(effective_at, timing.grace) : undefined;
  const grace_until = asked ?? shifted(before.grace_until);
  if (effective_at === before.effective_at && grace_until === before.grace_until) return undefined;
  const ends = replaced ? [endOf(replaced, asked ?? shifted(replaced.ends_at) ?? effective_at, now)] : [];
  return { effective_at, grace_until, ends };
}

export function presentSchedule({ state }: View, policy: PolicyRow): Schedule {
  const { effective_at, published_at } = newestVersion(state, policy);
  return { effective_at: effective_at ?? published_at, grace_until: policy.grace_until, ends: [] };
}

/** An end is never set back into the past, since the version may have bought tokens until now. */
export const endOf = ({ version, ends_at }: PolicyVersionRow, at: number, now: number): Schedule['ends'][number] => ({
  version,
  at: at > now ? at : Math.min(ends_at ?? now, now),
});

export function refuseIfFar(time: number, now: number, pointer: string): void {
  if (time <= now + MOST_YEARS_AHEAD * 366 * DAY) return;
  throw Refusal.at(pointer, `\`${pointer.slice(1)}\` is more than ${MOST_YEARS_AHEAD} years away.`);
}

function movedStart(version: PolicyVersionRow, asked: number | undefined, now: number): number | undefined {
  if (asked === undefined) return undefined;
  if (!hasTakenEffect(version, now)) return startAt(asked, now);
  // The request that scheduled it may be repeated after its time.
  if (asked <= now) return undefined;
  const message = `Version ${version.version} is in effect already, so it cannot be postponed.`;
  throw Refusal.at('/effective_at', message, 'conflict');
}

// Calls that were decided cannot be priced again, and a mistyped year must not change the terms at once.
function startAt(asked: number, now: number): number {
  refuseIfFar(asked, now, '/effective_at');
  if (asked >= now - CLOCK_LEEWAY) return Math.max(asked, now);
  throw Refusal.at('/effective_at', `\`effective_at\` has passed: it is now ${timestamp(now)}.`);
}

const after = (time: number, duration: string): number =>
  DateTime.fromMillis(time, { zone: 'utc' }).plus(Duration.fromISO(duration)).toMillis();
