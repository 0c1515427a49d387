/** How a restored log stands to a checkpoint that was signed under another of its origins. */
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

const leaving = (left: string, origin: string): Branching | undefined =>
  branchingsOf(origin).find(({ from }) => from === left);

/** Undefined if the log of `origin` should hold all of the earlier checkpoint's records, which its tree must then show. */
export function lossSince(earlier: Checkpoint, origin: string): Loss | undefined {
  if (earlier.origin === origin) return undefined;
  const branching = leaving(earlier.origin, origin);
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

/** Checks a checkpoint of an origin that the log has left, with the key that the log itself recorded for it. */
export function verifyWithRecordedKey(note: string, left: string, origin: string, state: State): void {
  const branching = leaving(left, origin);
  // A log holds no key of another branch.
  if (!branching) return;
  const key = [...state.signingKeys.rows()].findLast(
    ({ use, record }) => use === 'checkpoint' && record < branching.index,
  );
  if (!key) throw new ProofError(`The log holds no key for ${left}.`);
  verifyCheckpoint(note, noteVerifier(left, publicKeyAt(key.jwk).object));
}
