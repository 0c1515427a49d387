import { ProofError } from '../../../src/lib/merkle/fields';
import { parseVerifierKey } from '../../../src/lib/merkle/note';
import { verifyReceipt } from '../../../src/lib/merkle/receipt';

export type Check = { holds: true; size: number; root: string; origin: string } | { holds: false; cause: string };

/** Whether a ledger signed by `key` holds these exact bytes at `index`. */
export function checkProof(index: number, record: string, receipt: string, key: string): Check {
  try {
    const proven = verifyReceipt(receipt, record, parseVerifierKey(key));
    if (proven.index !== index) throw new ProofError(`The receipt is for record ${proven.index}.`);
    const { size, root, origin } = proven.checkpoint;
    return { holds: true, size, origin, root: root.toString('base64') };
  } catch (error) {
    if (error instanceof ProofError) return { holds: false, cause: error.message };
    throw error;
  }
}
