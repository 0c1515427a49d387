import { type Checkpoint, verifyCheckpoint } from './checkpoint.js';
import { asWritten, ProofError, readBase64, readCount, readHash } from './fields.js';
import type { NoteVerifier } from './note.js';
import { verifyInclusion } from './proofs.js';
import { type Leaf, leafHash } from './tree.js';

// https://c2sp.org/tlog-proof

const HEADER = 'c2sp.org/tlog-proof@v1';
const EXTRA = 'extra ';
const INDEX = 'index ';

export interface Receipt {
  index: number;
  path: Buffer[];
  /** The signed note, whole. */
  checkpoint: string;
  /** No signature covers this. */
  extra?: Buffer;
}

export function writeReceipt({ index, path, checkpoint, extra }: Receipt): string {
  const extraLines = extra ? [EXTRA + extra.toString('base64')] : [];
  const hashLines = path.map((hash) => hash.toString('base64'));
  return [HEADER, ...extraLines, `${INDEX}${index}`, ...hashLines, '', checkpoint].join('\n');
}

/** Reads a receipt, and verifies nothing. */
export function parseReceipt(text: string): Receipt {
  const lines = asWritten(text).split('\n');
  if (lines.shift() !== HEADER) throw new ProofError(`A receipt must start with the line ${HEADER}.`);
  const extraLine = lines[0]?.startsWith(EXTRA) ? lines.shift() : undefined;
  const indexLine = lines.shift();
  if (!indexLine?.startsWith(INDEX)) throw new ProofError('The receipt has no index line.');
  const gap = lines.indexOf('');
  if (gap === lines.length - 1) throw new ProofError('The receipt has no checkpoint.');
  return {
    index: readCount(indexLine.slice(INDEX.length), 'The receipt’s index'),
    path: lines.slice(0, gap).map((line, at) => readHash(line, `Hash ${at + 1} of the receipt`)),
    checkpoint: lines.slice(gap + 1).join('\n'),
    ...(extraLine && { extra: readBase64(extraLine.slice(EXTRA.length), 'The receipt’s extra data') }),
  };
}

/** Says where the log holds `record`, or throws a `ProofError` that says what is wrong. */
export function verifyReceipt(
  text: string,
  record: Leaf,
  verifier: NoteVerifier,
): { index: number; checkpoint: Checkpoint } {
  const { index, path, checkpoint: note } = parseReceipt(text);
  const checkpoint = verifyCheckpoint(note, verifier);
  if (!verifyInclusion(leafHash(record), index, path, checkpoint)) {
    throw new ProofError(`The receipt does not prove that this record is at index ${index} of the log.`);
  }
  return { index, checkpoint };
}
