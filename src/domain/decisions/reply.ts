import { Refusal, REFUSAL_BY_CODE, type RefusalDetails, REFUSALS } from '../../lib/refusal.js';
import { SECOND } from '../../lib/time.js';
import type { Limit } from '../terms/call.js';
import type { Answer } from './authorize.js';

/** A structured field's integer has at most 15 digits. */
const LARGEST = 1e15 - 1;

const secondsUntil = (time: number, now: number): number => Math.max(Math.ceil((time - now) / SECOND), 0);

/** Clients and proxies refuse an answer with more than a few kilobytes of headers. */
const MOST_LIMITS_IN_HEADERS = 16;

const resetOf = ({ reset_at }: Limit): number => (reset_at === null ? Infinity : Date.parse(reset_at));

/** The limit that the agent meets first; of two that are equally near, the one that holds longer. */
const byNearness = (a: Limit, b: Limit): number => a.remaining - b.remaining || resetOf(b) - resetOf(a) || 0;

/** What every door tells an agent beside the answer to its call: its limits, and any notice (RFC 8594). */
export function callHeaders(
  answer: Pick<Answer, 'limits' | 'code' | 'notice'>,
  now: number,
): Record<string, string | number> {
  const headers = rateHeaders(answer, now);
  if (answer.notice) {
    headers.sunset = new Date(answer.notice.deadline).toUTCString();
    headers.link = `<${answer.notice.sign_at}>; rel="sunset"`;
  }
  return headers;
}

/** `X-RateLimit-*` for the nearest limit, the IETF's fields for the nearest few, and `Retry-After` where waiting helps. */
export function rateHeaders(
  { limits, code }: Pick<Answer, 'limits' | 'code'>,
  now: number,
): Record<string, string | number> {
  const nearestFew = limits.toSorted(byNearness).slice(0, MOST_LIMITS_IN_HEADERS);
  const [nearest] = nearestFew;
  if (!nearest) return {};
  const nearestReset = resetOf(nearest);
  const policies: string[] = [];
  const remainders: string[] = [];
  for (const one of limits.filter((limit) => nearestFew.includes(limit))) {
    const { limit, remaining, period, reset_at } = one;
    const name = `"${limit}-per-${period ?? 'life'}"`;
    policies.push(name + parameter('q', limit) + parameter('w', period));
    remainders.push(
      name + parameter('r', remaining) + parameter('t', reset_at === null ? null : secondsUntil(resetOf(one), now)),
    );
  }

  const headers: Record<string, string | number> = {
    'x-ratelimit-limit': nearest.limit,
    'x-ratelimit-remaining': nearest.remaining,
    'ratelimit-policy': policies.join(', '),
    ratelimit: remainders.join(', '),
  };
  if (nearest.reset_at === null) return headers;
  headers['x-ratelimit-reset'] = Math.ceil(nearestReset / SECOND);
  if (code === 'UIM-AUZ-004') headers['retry-after'] = Math.max(secondsUntil(nearestReset, now), 1);
  return headers;
}

const parameter = (key: string, value: number | null): string =>
  value === null ? '' : `;${key}=${Math.min(value, LARGEST)}`;

/** An answer that allows nothing, as the refusal that the agent is to get. */
export function denialOf(answer: Answer, more?: RefusalDetails): Refusal {
  const { code, reasons, record, limits, duties, replayed } = answer;
  const name = code ? REFUSAL_BY_CODE[code] : 'internal';
  const details = { record, reasons, limits, duties, replayed, ...more };
  return new Refusal(name, reasons[0]?.message ?? REFUSALS[name].title, details);
}
