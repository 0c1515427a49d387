/** A path as a gateway received it. We cannot know how the backend reads it, so what servers read differently is refused. */
import { unescape } from 'node:querystring';
import { Refusal } from '../../../lib/refusal.js';

export interface Path {
  /** As it was sent. */
  text: string;
  query: string;
  /** As they were sent, but with escapes in capitals. */
  segments: string[];
  /** As the most lenient backend reads them: see `fold`. */
  folded: string[];
  trailingSlash: boolean;
}

/** Common servers refuse a request line past 8 KB. */
const LONGEST = 8192;

const FAULTS_AS_SENT: [RegExp, string][] = [
  [/^(?!\/)/, 'does not begin with a slash'],
  [/[^!-~]/, 'holds a character that must be escaped'],
  [/%2f/i, 'holds an escaped slash'],
  [/\/\//, 'holds an empty segment'],
];

const FAULTS_ONCE_DECODED: [RegExp, string][] = [
  [/\/ *\.\.? *(?:\/|$)/, 'holds a dot segment'],
  [/\\/, 'holds a backslash'],
  [/;/, 'holds a semicolon'],
  [/\p{Cc}/u, 'holds a control character'],
  [/%(?:[\da-f]{2}|u[\da-f]{4})/i, 'is escaped twice'],
];

/** `target` is a path with any query, still escaped. */
export function readPath(target: string): Path {
  const queryAt = target.indexOf('?');
  const text = queryAt < 0 ? target : target.slice(0, queryAt);
  if (text.length > LONGEST) throw refusal(`is longer than ${LONGEST} characters`);
  if (target.includes('#')) throw refusal('holds a fragment');
  for (const [pattern, fault] of FAULTS_AS_SENT) if (pattern.test(text)) throw refusal(fault);
  const plain = decoded(text);
  for (const [pattern, fault] of FAULTS_ONCE_DECODED) if (pattern.test(plain)) throw refusal(fault);

  const segments = segmentsOf(text);
  const query = target.slice(text.length + 1);
  return { text, query, segments, folded: segments.map((one) => fold(one).trim()), trailingSlash: text.endsWith('/') };
}

export function segmentsOf(path: string): string[] {
  const segments = path.replace(/%[\da-f]{2}/gi, (escape) => escape.toUpperCase()).split('/');
  return segments.slice(1, segments.at(-1) ? undefined : -1);
}

/** Some backends decode a path before they route it, and some ignore its case. */
export const fold = (text: string): string => (text.includes('%') ? unescape(text) : text).toLowerCase();

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw refusal('holds an escape that is not UTF-8');
  }
}

const refusal = (fault: string): Refusal =>
  new Refusal('malformed', `The path ${fault}. Servers read such a path in different ways, so it matches no intent.`);
