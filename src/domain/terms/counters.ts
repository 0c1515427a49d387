/** Moves counters, and says what is left. Each function reads the rule that is selected in `ctx`. */
import type { Counter, Limit } from './call.js';
import { SECOND, timestamp } from '../../lib/time.js';
import type { CallContext } from './call-context.js';
import type { Ceiling, Counting } from './counting.js';
import { isTimeUnit, windowAt } from './windows.js';

/** Adds this call. A counter that several rules share moves once. */
export function countCall(
  { measures }: Counting,
  ctx: CallContext,
  counters: Map<string, Counter>,
  meters: Set<string>,
): void {
  if (!measures.length) return;
  for (const ids of ctx.counterIds) {
    for (const [measure, id] of ids) {
      if (measure === 'metered') meters.add(id);
      else if (!counters.has(id)) {
        const value = measure === 'last' ? ctx.now : (ctx.counter(id) ?? 0) + 1;
        counters.set(id, {
          id,
          value,
          until: measure === 'last' || measure === 'ever' ? null : windowAt(measure, ctx.now).end,
        });
      }
    }
  }
}

/** A limit once `calls` more have been made. A gap between calls is a limit of one. */
export function limitOf({ measure, limit, gapEnd }: Ceiling, ctx: CallContext, calls: 0 | 1): Limit {
  const { now } = ctx;
  const before = ctx.highestCounter(measure);
  if (gapEnd) {
    const last = calls ? now : before;
    const free = last === undefined ? now : Math.max(gapEnd(last), now);
    const period = Math.max(Math.round((gapEnd(now) - now) / SECOND), 1);
    return { limit, remaining: free > now ? 0 : 1, reset_at: timestamp(free), period };
  }
  // A limit can be lowered below what is already used.
  const remaining = Math.max(limit - (before ?? 0) - calls, 0);
  if (!isTimeUnit(measure)) return { limit, remaining, reset_at: null, period: null };
  const { start, end, resetAt } = windowAt(measure, now);
  return { limit, remaining, reset_at: resetAt, period: (end - start) / SECOND };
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
