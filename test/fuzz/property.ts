import { createHash } from 'node:crypto';
import * as fc from 'fast-check';

const SEED = process.env.FUZZ_SEED ?? '1';
/** A multiple of each property's usual number of cases. */
export const RUNS = Number(process.env.FUZZ_RUNS ?? 1);

/** Long enough for a busy machine, so only a hang reaches it. */
export const PATIENCE = 60_000;
export const TEST_TIMEOUT = 5 * PATIENCE * Math.max(1, RUNS);

/** Each test's cases depend on the seed and on its own name, so `-t` repeats them. */
export async function forAll(arbitrary, runs, check, name = expect.getState().currentTestName) {
  const seed = createHash('sha256').update(`${SEED} ${name}`).digest().readInt32BE();
  let runsMade = 0;
  let fault;
  const property = fc.asyncProperty(arbitrary, async (value) => {
    runsMade++;
    await (async () => check(value))().catch((error) => {
      throw (fault = error);
    });
  });
  const plugins = [fc.unbiased()];
  await fc.assert(property, { seed, numRuns: Math.ceil(runs * RUNS), endOnFailure: true, plugins }).catch((error) => {
    throw new Error(`FUZZ_SEED=${SEED} FUZZ_RUNS=${RUNS} fails at case ${runsMade}:\n${(fault ?? error).message}`);
  });
}

/** Input for a failure's message, with its long runs cut short. */
export const shown = (input) =>
  JSON.stringify(String(input))
    .replace(/(.{1,16}?)\1{20,}/g, (run, unit) => `<${run.length / unit.length} × ${unit}>`)
    .replace(/[^\0-\x7f]{40,}|(?:%[\dA-F]{2}){40,}/g, (run) => `<${run.length} of ${run.slice(0, 9)}…>`)
    .slice(0, 6000);
