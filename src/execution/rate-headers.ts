import type { Answer } from '../core/authority/calls.js';
import type { Limit } from '../core/decision/call.js';
import { SECOND } from '../core/time.js';

/** A structured field's integer has at most 15 digits. */
const LARGEST = 1e15 - 1;

const resetOf = ({ reset_at }: Limit): number => (reset_at === null ? Infinity : Date.parse(reset_at));

const secondsLeft = (limit: Limit, now: number): number => Math.max(Math.ceil((resetOf(limit) - now) / SECOND), 0);

/** The limit that the agent meets first; of two that are equally near, the one that holds longer. */
const nearestOf = (limits: Limit[]): Limit | undefined =>
  limits.toSorted((a, b) => a.remaining - b.remaining || resetOf(b) - resetOf(a))[0];

/** `X-RateLimit-*` for the nearest limit, the IETF's fields for all, and `Retry-After` where waiting helps. */
export function rateHeaders({ limits, code }: Answer, now: number): Record<string, string | number> {
  const nearest = nearestOf(limits);
  if (!nearest) return {};
  const field = (parameters: (limit: Limit) => Record<string, number | null>): string =>
    limits.map((limit) => item(`${limit.limit}-per-${limit.period ?? 'life'}`, parameters(limit))).join(', ');
  const resets = nearest.reset_at !== null;
  return {
    'x-ratelimit-limit': nearest.limit,
    'x-ratelimit-remaining': nearest.remaining,
    ...(resets && { 'x-ratelimit-reset': Math.ceil(resetOf(nearest) / SECOND) }),
    'ratelimit-policy': field(({ limit, period }) => ({ q: limit, w: period })),
    ratelimit: field((limit) => ({ r: limit.remaining, t: limit.reset_at === null ? null : secondsLeft(limit, now) })),
    ...(resets && code === 'UIM-AUZ-004' && { 'retry-after': Math.max(secondsLeft(nearest, now), 1) }),
  };
}

function item(name: string, parameters: Record<string, number | null>): string {
  const given = Object.entries(parameters).flatMap(([key, value]) =>
    value === null ? [] : `;${key}=${Math.min(value, LARGEST)}`,
  );
  return `"${name}"${given.join('')}`;
}
