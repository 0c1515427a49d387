/**
 * Which counts, paid periods and duties a version takes over from earlier ones. Publishing works that out and records
 * it, so no replay depends on how it was worked out.
 */
import { shortId } from './identity.js';

/** How the first release named a fee or a duty: by those of its assignees that an agent is. */
export type PartyKey = [base: string, ordinal: number, assignees: string[]];

/** What an agent's counter or duty is stored under. */
export type StorageKey = string | PartyKey;

/**
 * By its place in the document, the key of each count, fee or duty that does not go by its own spelling. A version that
 * the first release published has null.
 */
export type Lineage = Readonly<Record<string, StorageKey>>;

export function idUnder(key: StorageKey, parties: readonly string[]): string {
  if (typeof key === 'string') return key;
  const [base, ordinal, assignees] = key;
  return shortId(
    base,
    ordinal,
    assignees.filter((id) => parties.includes(id)),
  );
}

/** The policy whose counters and duties are being named. */
export interface Naming {
  name: string;
  lineage: Lineage | null;
}
