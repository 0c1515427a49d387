import { hash } from 'node:crypto';

/** The form in which policies, bodies and signatures are named: `sha256:` and 64 hex digits. */
export const digestOf = (data: string | Uint8Array): string => `sha256:${hash('sha256', data)}`;

export const DIGEST_PATTERN = '^sha256:[0-9a-f]{64}$';

/** A short name for a list of values, for keys that are only ever compared. */
export const fingerprintOf = (...parts: unknown[]): string =>
  hash('sha256', JSON.stringify(parts), 'base64url').slice(0, 27);
