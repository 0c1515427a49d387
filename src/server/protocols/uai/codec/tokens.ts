/** A raw credential belongs in a header. In a message it would be stored, logged and passed on. */
import { childPointer } from '../../../../lib/json/pointer.js';
import { error, type Issue } from './issue.js';

// A JWT's claims and signature, or one of our API keys. Starting at the dot keeps the search linear.
const TOKEN_LIKE = /\.eyJ[\w-]{8,}\.[\w-]{40}|pak_[\w-]{43}/;

const ADVICE = 'This holds what looks like a token or an API key. Send credentials only in headers.';

export const holdsToken = (text: string): boolean => TOKEN_LIKE.test(text);

/** The first place that holds one. */
export function tokenIssues(message: unknown): Issue[] {
  const path = tokenIn(message);
  return path === undefined ? [] : [error(path, 'token_in_message', ADVICE)];
}

function tokenIn(value: unknown): string | undefined {
  if (typeof value === 'string') return holdsToken(value) ? '' : undefined;
  if (typeof value !== 'object' || value === null) return undefined;
  for (const [name, member] of Object.entries(value)) {
    if (holdsToken(name)) return '';
    const path = tokenIn(member);
    if (path !== undefined) return childPointer('', name) + path;
  }
  return undefined;
}

/** A path repeats the keys that lead to it, and a message may quote one. */
export const withoutTokens = (issue: Issue): Issue =>
  holdsToken(issue.path) ? error('', 'token_in_message', ADVICE) : issue;
