import { asWritten, ProofError, readCount, readHash } from './fields.js';
import { type NoteSigner, type NoteVerifier, parseNote, signNote, verifyNote } from './note.js';
import type { TreeHead } from './proofs.js';

// https://c2sp.org/tlog-checkpoint. A log's origin is the name of its key, as the specification advises.

export interface Checkpoint extends TreeHead {
  origin: string;
  extensions: string[];
}

export function signCheckpoint({ size, root }: TreeHead, signer: NoteSigner): string {
  return signNote(`${signer.name}\n${size}\n${root.toString('base64')}\n`, signer);
}

function readBody(text: string): Checkpoint {
  const [origin, size, root, ...extensions] = text.slice(0, -1).split('\n');
  if (!origin || !size || !root || extensions.includes('')) {
    throw new ProofError('A checkpoint must have an origin, a size and a root hash, with no empty line in its text.');
  }
  return {
    origin,
    size: readCount(size, 'The checkpoint’s size'),
    root: readHash(root, 'The checkpoint’s root hash'),
    extensions,
  };
}

/** Reads a checkpoint, and verifies nothing. */
export const parseCheckpoint = (note: string): Checkpoint => readBody(parseNote(asWritten(note)).text);

/** Reads a checkpoint of the log that `verifier` names, or throws a `ProofError` that says what is wrong. */
export function verifyCheckpoint(note: string, verifier: NoteVerifier): Checkpoint {
  const checkpoint = readBody(verifyNote(asWritten(note), verifier));
  if (checkpoint.origin !== verifier.name) {
    throw new ProofError(`The checkpoint is of the log ${checkpoint.origin}, but the key is for ${verifier.name}.`);
  }
  return checkpoint;
}
