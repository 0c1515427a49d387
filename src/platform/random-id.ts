import { randomBytes } from 'node:crypto';

/**
 * Shorter than a UUID, which matters because each decision's record holds two ids. It never starts with `-`, which a
 * command line would read as an option and a spreadsheet as a formula.
 */
export const randomId = (bytes: number): string => randomBytes(bytes).toString('base64url').replace(/^-/, '0');
