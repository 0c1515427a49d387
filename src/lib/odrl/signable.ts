import canonicalize from 'canonicalize';
import { LRUCache } from 'lru-cache';
import { digestOf } from '../digest.js';
import { escaped } from '../json/values.js';

/** The members that a signed document may have beside the policy's own. */
export const ADDED_BY_SIGNING = new Set(['nonce', 'purpose', 'iss', 'sub', 'aud', 'iat', 'nbf', 'exp', 'jti']);

/** A published policy as agents fetch and sign it. */
export class Signable {
  private readonly text: string;

  private rewritten?: { compact: string; python: string };

  constructor(published: string) {
    // Expanded JSON-LD is a list, which has no place for a nonce; `@graph` says the same.
    this.text = published.trimStart().startsWith('[') ? `{"@graph":${published}}` : published;
  }

  /** The text before and after the place of the nonce. */
  halves(): [string, string] {
    return halvesOf(this.text);
  }

  served(nonce: string): string {
    return withMember(this.text, nonceMember(nonce));
  }

  /** The texts that a detached signature may cover: as served, as `JSON.stringify` and as Python write it. */
  spellings(nonce: string | undefined): string[] {
    const { compact, python } = (this.rewritten ??= {
      compact: JSON.stringify(JSON.parse(this.text)),
      python: asPythonWrites(this.text),
    });
    if (nonce === undefined) return [...new Set([this.text, compact, python])];
    const rewritten = [withMember(compact, nonceMember(nonce)), withMember(python, `, "nonce": "${nonce}"`)];
    return [...new Set([this.served(nonce), ...rewritten])];
  }

  contentDigest(): string {
    return contentDigestOf(JSON.parse(this.text) as object);
  }
}

export const nonceMember = (nonce: string): string => `,"nonce":"${nonce}"`;

function halvesOf(object: string): [string, string] {
  const end = object.slice(0, object.lastIndexOf('}')).trimEnd().length;
  return [object.slice(0, end), object.slice(end)];
}

const withMember = (object: string, member: string): string => halvesOf(object).join(member);

// Putting members in order is slow, and nearly all who sign a policy keep the order that it was served in.
const contentDigests = new LRUCache<string, string, object>({
  max: 1000,
  memoMethod: (_key, _stale, { context }) => digestOf(canonicalize(context) ?? ''),
});

/**
 * The same for two documents that differ only in layout, the order of members and what signing adds. Empty for one that
 * no policy could equal, as it is nested too deep or holds half of a surrogate pair.
 */
export function contentDigestOf(document: object): string {
  const content = Object.fromEntries(Object.entries(document).filter(([name]) => !ADDED_BY_SIGNING.has(name)));
  try {
    return contentDigests.memo(digestOf(JSON.stringify(content)), { context: content });
  } catch {
    return '';
  }
}

const TOKEN = /"(?:[^"\\]+|\\.)*"|-?\d[\d.eE+-]*|[,:]|\s+/g;

/** Rewrites valid JSON as Python's `json.dumps(json.loads(text))` does, which the UIM guides tell agents to sign. */
export function asPythonWrites(json: string): string {
  return json.replace(TOKEN, (token) => {
    if (token.startsWith('"')) return asciiString(token);
    if (token === ',' || token === ':') return `${token} `;
    return token.trim() && pythonNumber(token);
  });
}

function asciiString(token: string): string {
  return JSON.stringify(JSON.parse(token)).replace(/[^ -~]/g, escaped);
}

// Python keeps integers and floats apart, and writes a float with an exponent below 1e-4 and from 1e16.
function pythonNumber(token: string): string {
  if (/^-?\d+$/.test(token)) return BigInt(token).toString();
  const value = Number(token);
  if (Object.is(value, -0)) return '-0.0';
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e16)) return value.toExponential().replace(/e([+-])(\d)$/, 'e$10$2');
  return Number.isInteger(value) ? value.toFixed(1) : String(value);
}
