import { isPlainObject } from '../../../../lib/json/values.js';
import type { Finding } from '../../../../lib/odrl/model.js';

export interface Issue {
  /** A JSON Pointer into the keyed message; for `keyless_shape` and `keyless_overflow`, into the array as sent. */
  path: string;
  code: IssueCode;
  severity: 'error' | 'warning';
  message: string;
  line?: number;
  column?: number;
}

export type IssueCode =
  | 'too_large'
  | 'invalid_json'
  | 'keyless_shape'
  | 'keyless_overflow'
  | 'schema'
  | 'unknown_field'
  | 'unknown_profile'
  | 'capability_not_supported'
  | 'expired'
  | 'trust_reference'
  | 'token_in_message'
  | 'checksum_mismatch'
  | 'checksum_unverifiable';

export const error = (path: string, code: IssueCode, message: string): Issue => ({
  path,
  code,
  severity: 'error',
  message,
});

export const asWarning = (issue: Issue): Issue => ({ ...issue, severity: 'warning' });

export const isError = ({ severity }: Issue): boolean => severity === 'error';

export const errorsFrom = (code: IssueCode, findings: readonly Finding[]): Issue[] =>
  findings.map(({ pointer, message, hint, line, column }) => ({
    ...error(pointer, code, hint ? `${message} ${hint}` : message),
    line,
    column,
  }));

/** An issue can repeat half of a surrogate pair, which RFC 8785 would refuse in our answer. */
export const wellFormed = ({ path, message, ...issue }: Issue): Issue => ({
  path: path.toWellFormed(),
  ...issue,
  message: message.toWellFormed(),
});

export type Fields = Record<string, unknown>;

/** A part of a message that may have any shape. */
export const asFields = (value: unknown): Fields => (isPlainObject(value) ? value : {});
