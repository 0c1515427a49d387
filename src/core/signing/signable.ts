import { isSameJson } from '../json/equal.js';
import { asPythonWrites } from './python-json.js';

/** The members that a signed document may have beside the policy's own. */
export const ADDED_BY_SIGNING = new Set(['nonce', 'purpose', 'iss', 'sub', 'aud', 'iat', 'nbf', 'exp', 'jti']);

/** A published policy as agents fetch and sign it. */
export class Signable {
  private readonly text: string;
  private readonly members: Map<string, unknown>;
  private rewritten?: { compact: string; python: string };

  constructor(published: string) {
    // Expanded JSON-LD is a list, which has no place for a nonce; `@graph` says the same.
    this.text = published.trimStart().startsWith('[') ? `{"@graph":${published}}` : published;
    this.members = new Map(Object.entries(JSON.parse(this.text) as object));
  }

  served(nonce: string): string {
    return withMember(this.text, `,"nonce":"${nonce}"`);
  }

  /** The texts that a detached signature may cover: as served, as `JSON.stringify` and as Python write it. */
  spellings(nonce: string | undefined): string[] {
    const { compact, python } = (this.rewritten ??= {
      compact: JSON.stringify(JSON.parse(this.text)),
      python: asPythonWrites(this.text),
    });
    if (nonce === undefined) return [...new Set([this.text, compact, python])];
    const rewritten = [withMember(compact, `,"nonce":"${nonce}"`), withMember(python, `, "nonce": "${nonce}"`)];
    return [...new Set([this.served(nonce), ...rewritten])];
  }

  /** Whether two documents differ in no more than layout and the order of members. */
  sameAs(other: Signable): boolean {
    return isSameJson(Object.fromEntries(this.members), Object.fromEntries(other.members));
  }

  /** Whether a signed document is this policy, as parsed JSON, apart from the claims. */
  equals(signed: Record<string, unknown>): boolean {
    const names = Object.keys(signed).filter((name) => !ADDED_BY_SIGNING.has(name));
    return (
      names.length === this.members.size && names.every((name) => isSameJson(signed[name], this.members.get(name)))
    );
  }
}

function withMember(object: string, member: string): string {
  const end = object.slice(0, object.lastIndexOf('}')).trimEnd().length;
  return object.slice(0, end) + member + object.slice(end);
}
