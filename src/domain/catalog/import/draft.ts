import { Refusal } from '../../../lib/refusal.js';

export type Members = Record<string, unknown>;

export interface ImportOptions {
  /** The first part of each UID. */
  namespace?: string;
  /** Where the API is, in place of what the document says. */
  server?: string;
}

/** An intent as it would be sent to `PUT /v1/intents/{uid}`, not yet checked. */
export interface Draft {
  /** Where the document has it, such as `GET /pets`. */
  source: string;
  body: Members;
  warnings: string[];
}

export interface Skipped {
  source: string;
  reason: string;
}

export interface Conversion {
  format: 'openapi' | 'agents.json';
  drafts: Draft[];
  skipped: Skipped[];
  /** About the document as a whole. */
  warnings: string[];
}

/** A part of the document that cannot be used. The rest still can. */
export class Unusable extends Error {}

export const LARGEST_DOCUMENT = 10 * 1024 * 1024;
export const MOST_INTENTS = 5000;

export function limitCount(count: number): void {
  if (count <= MOST_INTENTS) return;
  throw new Refusal('too_large', `The document has more than ${MOST_INTENTS} operations or intents. Split it.`);
}

/** Gives what `work` gives, or else what `otherwise` makes of the reason. */
export function unlessUnusable<Value>(work: () => Value, otherwise: (reason: string) => Value): Value {
  try {
    return work();
  } catch (error) {
    if (error instanceof Unusable) return otherwise(error.message);
    throw error;
  }
}

export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** YAML reads an unquoted `404` as a number. */
export const trimmedText = (value: unknown): string =>
  typeof value === 'string' ? value.trim() : typeof value === 'number' ? String(value) : '';

const LONGEST_DESCRIPTION = 4000;

export function descriptionOf(text: string, owner: string, warnings: string[]): string {
  if (text.length <= LONGEST_DESCRIPTION) return text;
  warnings.push(`The description of ${owner} is cut to ${LONGEST_DESCRIPTION} characters.`);
  return `${text.slice(0, LONGEST_DESCRIPTION - 1).toWellFormed()}…`;
}
