/** Conditional changes, as in RFC 9110, section 13. */
import { fingerprintOf } from '../../lib/digest.js';
import { isPlainObject } from '../../lib/json/values.js';
import { Refusal } from '../../lib/refusal.js';

/** Each list holds entity tags as they were sent, quotes and `W/` included, or just `*`. */
export interface Precondition {
  ifMatch?: readonly string[];
  ifNoneMatch?: readonly string[];
}

/** A strong tag, in its quotes. The order of an object's members does not count, as a database may not keep it. */
export const etagOf = (...parts: unknown[]): string => `"${fingerprintOf(JSON.stringify(parts, inOrder))}"`;

const inOrder = (_: string, value: unknown): unknown =>
  isPlainObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

/**
 * Call it inside the command that makes the change, so that nothing can come between them on any replica.
 * `currentEtag` is undefined if there is no such resource. `what` names it in mid-sentence: `the agent "a"`.
 */
export function requirePrecondition(
  precondition: Precondition | undefined,
  currentEtag: string | undefined,
  what: string,
): void {
  const { ifMatch, ifNoneMatch } = precondition ?? {};
  if (ifMatch && !matchesStrongly(ifMatch, currentEtag)) {
    throw new Refusal('precondition_failed', `If-Match failed: ${whyUnmatched(ifMatch, currentEtag, what)}`);
  }
  if (ifNoneMatch && matchesWeakly(ifNoneMatch, currentEtag)) {
    const found = ifNoneMatch.includes('*') ? 'exists already' : 'has one of these tags';
    throw new Refusal('precondition_failed', `If-None-Match failed: ${what} ${found}.`);
  }
}

const matchesStrongly = (tags: readonly string[], etag: string | undefined): boolean =>
  etag !== undefined && (tags.includes('*') || tags.includes(etag));

export const matchesWeakly = (tags: readonly string[], etag: string | undefined): boolean =>
  etag !== undefined && (matchesStrongly(tags, etag) || tags.includes(`W/${etag}`));

function whyUnmatched(tags: readonly string[], etag: string | undefined, what: string): string {
  if (etag === undefined) return `${what} does not exist. It may have been removed since you read it.`;
  if (matchesWeakly(tags, etag)) {
    return 'a weak tag never matches. A proxy that compresses may have added the `W/`: send the tag without it.';
  }
  if (!tags.some((tag) => tag.endsWith('"'))) return 'it holds no tag. Send the ETag as it came, with its quotes.';
  return `${what} has changed since you read it. Read it again, and make your change to that.`;
}
