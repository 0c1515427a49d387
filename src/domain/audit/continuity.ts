/** What a restore has lost, measured against a checkpoint that was signed under another origin of the same ledger. */
import { verifyCheckpoint, type Checkpoint } from '../../lib/merkle/checkpoint.js';
import { ProofError } from '../../lib/merkle/fields.js';
import { noteVerifier } from '../../lib/merkle/note.js';
import { publicKeyAt } from '../../lib/jws/keys.js';
import { branchingsOf, type Branching } from '../kernel/origin.js';
import type { State } from '../kernel/state.js';

export interface Loss {
  /** How many of the checkpoint's records are missing at least; null if the log cannot tell. */
  records: number | null;
  message: string;
}

const branchingFrom = (left: string, origin: string): Branching | undefined =>
  branchingsOf(origin).find(({ from }) => from === left);

/**
 * Undefined if no record of the earlier checkpoint should be missing. The caller must then check that against the tree.
 */
export function lossSince(earlier: Checkpoint, origin: string): Loss | undefined {
  if (earlier.origin === origin) return undefined;
  const branching = branchingFrom(earlier.origin, origin);
  if (!branching) {
    const message = `The earlier checkpoint is of ${earlier.origin}, another restore of this ledger. This log does not continue it.`;
    return { records: null, message };
  }
  const records = earlier.size - branching.index;
  if (records <= 0) return undefined;
  return {
    records,
    message:
      `The earlier checkpoint covers ${earlier.size} records, but the restore kept only ${branching.index}: ${records} are gone. ` +
      'Only a checkpoint from before the backup can show that the others are unchanged.',
  };
}

/** Checks a checkpoint of an origin from before a restore, with the key that the log itself recorded for it. */
export function verifyWithRecordedKey(note: string, left: string, origin: string, state: State): void {
  const branching = branchingFrom(left, origin);
  // A log holds no key of another branch.
  if (!branching) return;
  const key = [...state.signingKeys.rows()].findLast(
    ({ use, record }) => use === 'checkpoint' && record < branching.index,
  );
  if (!key) throw new ProofError(`The log holds no key for ${left}.`);
  verifyCheckpoint(note, noteVerifier(left, publicKeyAt(key.jwk).object));
}
