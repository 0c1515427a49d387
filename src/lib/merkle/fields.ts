import { HASH_BYTES } from './tree.js';

/** A key, note, checkpoint or receipt that is malformed or does not verify. */
export class ProofError extends Error {}

export function readBase64(text: string, what: string): Buffer {
  const bytes = Buffer.from(text, 'base64');
  // Node's decoder skips whatever it does not know.
  if (bytes.toString('base64') !== text) throw new ProofError(`${what} is not standard base64.`);
  return bytes;
}

export function readHash(text: string, what: string): Buffer {
  const bytes = readBase64(text, what);
  if (bytes.length !== HASH_BYTES) throw new ProofError(`${what} has ${bytes.length} bytes, not ${HASH_BYTES}.`);
  return bytes;
}

export function readCount(text: string, what: string): number {
  if (!/^(0|[1-9]\d*)$/.test(text) || !Number.isSafeInteger(Number(text))) {
    throw new ProofError(`${what} is not a whole number below 2^53 with no leading zero.`);
  }
  return Number(text);
}

/** Undoes what an editor or a shell does to a saved file. Neither a note nor a receipt may hold a carriage return. */
export const asWritten = (text: string): string => `${text.replaceAll('\r\n', '\n').trim()}\n`;
