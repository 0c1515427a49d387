/** Moves counters, and says what is left under the rule that is selected in `ctx`. */
import { DateTime } from 'luxon';
import { DAY, SECOND, timestamp } from '../../lib/time.js';
import type { CallContext } from './call-context.js';
import type { Counter, Limit } from './call.js';
import type { Ceiling } from './counting.js';
import { boundsAt, endOfWindow, hasWindow, type Measure, type Window, windowOf } from './windows.js';

const SHORTEST_MONTH = 28 * DAY;
const HALF_A_MONTH = 15 * DAY;

/** What one allowed call adds to. A counter that several rules share moves once. */
export class Spending {
  /** The counters to which its outcome will add the time used. */
  readonly meters = new Set<string>();

  /** `counters` start as those of the fees that it pays. */
  constructor(
    private readonly ctx: CallContext,
    readonly counters: Map<string, Counter>,
  ) {}

  add(id: string, measure: Measure, before = this.ctx.counter(id)): void {
    const { ctx, counters } = this;
    if (measure === 'metered') this.meters.add(id);
    else if (!counters.has(id)) {
      const value = measure === 'last' ? ctx.now : (before?.value ?? 0) + 1;
      counters.set(id, { id, value, until: hasWindow(measure) ? endOf(id, measure, before, ctx) : null });
    }
  }
}

/**
 * When a count starts again: with the period of its fee if that is paid, or else with its window. One that is under way
 * keeps its end, so an edit that takes away the fee or moves the zone gives no calls back.
 */
function endOf(id: string, measure: Measure, counter: Counter | undefined, ctx: CallContext): number {
  const paid = ctx.feeIds
    ?.get(id)
    ?.map((feeId) => ctx.counter(feeId))
    .find(Boolean);
  const window = windowOf(measure) as Window;
  return paid?.until ? nextEndBefore(paid.until, window, ctx.now) : (counter?.until ?? endOfWindow(window, ctx));
}

/** A fee that was made monthly can still be paid for a year. The allowance then starts again in each month of it. */
function nextEndBefore(paidUntil: number, { months, milliseconds }: Window, now: number): number {
  if (!months) return paidUntil - Math.floor((paidUntil - now - 1) / milliseconds) * milliseconds;
  let end = paidUntil;
  for (let periods = 1; end - now > months * SHORTEST_MONTH; periods++) {
    const earlier = DateTime.fromMillis(paidUntil, { zone: 'utc' })
      .minus({ months: months * periods })
      .toMillis();
    if (earlier <= now) break;
    end = earlier;
  }
  return end;
}

/** In seconds, for a window that ends at this time. */
function periodOf(window: Window, end: number): number {
  const { months, milliseconds, timeZone } = window;
  if (!months) return milliseconds / SECOND;
  // Mid-window, the month is the same in every zone.
  const [start, calendarEnd] = boundsAt(window, end - HALF_A_MONTH);
  if (calendarEnd === end || timeZone !== undefined) return (calendarEnd - start) / SECOND;
  return (end - DateTime.fromMillis(end, { zone: 'utc' }).minus({ months }).toMillis()) / SECOND;
}

/** A limit once `calls` more have been made. A gap between calls is a limit of one. */
export function limitOf({ measure, limit, gapEnd }: Ceiling, ctx: CallContext, calls: 0 | 1): Limit {
  const { now } = ctx;
  const counter = ctx.highestCounter(measure);
  const before = counter?.value;
  if (gapEnd) {
    const last = calls ? now : before;
    const free = last === undefined ? now : Math.max(gapEnd(last), now);
    const period = Math.max(Math.round((gapEnd(now) - now) / SECOND), 1);
    return { limit, remaining: free > now ? 0 : 1, reset_at: timestamp(free), period };
  }
  // A limit can be lowered below what is already used.
  const remaining = Math.max(limit - (before ?? 0) - calls, 0);
  const window = windowOf(measure);
  if (!window) return { limit, remaining, reset_at: null, period: null };
  const id = counter?.id ?? ctx.slots.find((slot) => slot.measure === measure)?.id ?? '';
  const end = endOf(id, measure, counter, ctx);
  return { limit, remaining, reset_at: timestamp(end), period: periodOf(window, end) };
}

/**
 * Of limits with one bound and window, such as a permission's and that of the prohibition which mirrors it, the one
 * with less left is kept.
 */
export function distinctLimits(limits: Limit[]): Limit[] {
  if (limits.length < 2) return limits;
  const tightest = new Map<string, Limit>();
  for (const limit of limits) {
    const key = `${limit.limit} ${String(limit.period)}`;
    if (limit.remaining < (tightest.get(key)?.remaining ?? Infinity)) tightest.set(key, limit);
  }
  return [...tightest.values()];
}
