import { aimedEdits, editedJson, pick, probesFor, sizeOf } from './edits.js';
import { forAll, RUNS, shown, TEST_TIMEOUT } from './property.js';

/**
 * Holds that `read` gives a result or a clear refusal for each edited sample, and nothing else. A refusal is an error of
 * the class `refusal`, or else `false` from `read`. Each sample itself must be read. A long run also probes
 * each place of a JSON sample.
 */
async function readsOrRefuses({ samples, edited, read, refusal = undefined, runs }) {
  async function isRead(input) {
    try {
      return (await read(input)) !== false;
    } catch (error) {
      if (refusal && error instanceof refusal && /\w+ \w+/.test(error.message)) return false;
      throw new Error(`${shown(input)}\ngave ${error.stack}`, { cause: error });
    }
  }
  for (const sample of samples) expect(await isRead(edited(sample, []))).toBe(true);
  for (const sample of RUNS > 1 && edited === editedJson ? samples : []) {
    for (const edits of probesFor(sizeOf(sample))) await isRead(edited(sample, edits));
  }
  await forAll(aimedEdits, runs, ({ aim, edits }) => isRead(edited(pick(samples, aim), edits)));
}

export const property = (name, options) => test(name, () => readsOrRefuses(options), TEST_TIMEOUT);
