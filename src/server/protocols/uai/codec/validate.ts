import type { Trust } from '../../../../domain/tokens/trust.js';
import { parseJson } from '../../../../lib/json/parse.js';
import { isPlainObject } from '../../../../lib/json/values.js';
import { bodyIssues, envelopeIssues, integrityIssues, timeIssues, trustIssues } from './checks.js';
import { canonicalHash, checksumOf, integrityOf } from './integrity.js';
import { error, errorsFrom, type Fields, type Issue, wellFormed } from './issue.js';
import { toKeyed } from './keyless.js';
import { BINDINGS, type MessageForm, LIMITS } from './tables.js';
import { tokenIssues, withoutTokens } from './tokens.js';

export interface Artifacts {
  form: MessageForm;
  /** As computed, whatever the message says. */
  checksum: string;
  canonical_hash: string;
  integrity: Trust['integrity'];
}

/** The message and its artifacts are absent when no keyed form could be made of the text. */
export type Validation = { issues: Issue[] } & (
  { message: Fields; artifacts: Artifacts } | { message?: undefined; artifacts?: undefined }
);

/** The form is known by the text's shape. A UAI-1 media type, if one is given, must agree. */
export function validate(text: string, now: number, mediaType?: string): Validation {
  const validation = examine(text, now, mediaType);
  return { ...validation, issues: validation.issues.map(withoutTokens).map(wellFormed) };
}

function examine(text: string, now: number, mediaType?: string): Validation {
  if (Buffer.byteLength(text) > LIMITS.message_bytes) {
    return { issues: [error('', 'too_large', `The message is larger than ${LIMITS.message_bytes} bytes.`)] };
  }
  const { value, faults, locate } = parseJson(text);
  if (faults.length) return { issues: errorsFrom('invalid_json', faults) };

  const [form, other] = Array.isArray(value) ? (['keyless', 'keyed'] as const) : (['keyed', 'keyless'] as const);
  if (mediaType === BINDINGS[other].media_type) {
    const message = `The media type says ${other}, but the message is not. For ${form}, use ${BINDINGS[form].media_type}.`;
    return { issues: [error('', 'keyless_shape', message)] };
  }
  const placed = (issues: Issue[]): Issue[] => issues.map((issue) => ({ ...issue, ...locate(issue.path) }));
  if (Array.isArray(value)) {
    const { keyed, issues } = toKeyed(value);
    return issues.length ? { issues: placed(issues) } : check(keyed, form, now);
  }
  if (!isPlainObject(value))
    return { issues: [error('', 'schema', 'A message is an object, or an array if keyless.')] };
  const validation = check(value, form, now);
  return { ...validation, issues: placed(validation.issues) };
}

function check(message: Fields, form: MessageForm, now: number): Validation {
  const checksum = checksumOf(message);
  const integrity = integrityOf(message, checksum);
  const issues = [
    ...tokenIssues(message),
    ...envelopeIssues(message),
    ...bodyIssues(message),
    ...timeIssues(message, now),
    ...integrityIssues(integrity, checksum),
    ...trustIssues(message),
  ];
  return { issues, message, artifacts: { form, checksum, canonical_hash: canonicalHash(message), integrity } };
}
