import { randomBytes } from 'node:crypto';

/** Shorter than a UUID, which counts as each decision holds two ids. It never starts like an option or a formula. */
export const randomId = (bytes: number): string => randomBytes(bytes).toString('base64url').replace(/^-/, '0');
