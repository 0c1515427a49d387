/** Run on a worker thread, since the body can be as large as a policy. */
import { isRFC3339 } from 'class-validator';
import { parseJson } from '../../../lib/json/parse.js';
import { isPlainObject } from '../../../lib/json/values.js';
import { Refusal } from '../../../lib/refusal.js';

/** What a PUT takes from the answer of a GET. The other members are only for reading. */
export interface SentBack {
  text: string;
  public?: boolean;
  /** Only while it is still to come. */
  effective_at?: number;
}

/** Undefined if the body is not such an answer, and so should be a policy itself. */
export function sentBackIn(body: string): SentBack | undefined {
  const { value, faults } = parseJson(body);
  if (faults.length || !isPlainObject(value) || '@context' in value || !('text' in value && 'digest' in value))
    return undefined;
  const { text, public: isPublic, effective_at = null } = value;
  if (typeof text !== 'string') throw Refusal.at('/text', '`text` must be the policy, as a string of JSON.');
  if (isPublic !== undefined && typeof isPublic !== 'boolean')
    throw Refusal.at('/public', '`public` must be true or false.');
  const time = typeof effective_at === 'string' && isRFC3339(effective_at) ? Date.parse(effective_at) : NaN;
  if (effective_at !== null && Number.isNaN(time))
    throw Refusal.at('/effective_at', '`effective_at` must be an RFC 3339 time.');
  return { text, public: isPublic, effective_at: time > Date.now() ? time : undefined };
}
