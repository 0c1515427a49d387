import assert from 'node:assert/strict';
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { launch } from '../../test/support/program.js';
import { masterKeyOf } from '../../test/support/recovery.js';
import { makeStore } from '../../test/support/store.js';
import { Deployment } from '../deployment.js';
import { fill, SIZES } from '../fill.js';
import { figure, show, withPeakMemory } from '../measure.js';

/** Runs a command that must handle `size` records, and shows its time and its peak memory. */
async function measure(args: string[], env: NodeJS.ProcessEnv, size: number): Promise<void> {
  const start = performance.now();
  const { code, stdout, stderr, peak } = await withPeakMemory(launch([...args, '--json'], env));
  const seconds = (performance.now() - start) / 1000;
  assert.equal(code, 0, stderr);
  const result = JSON.parse(stdout);
  assert.equal((result.from ?? result).size, size);
  show(`pat-authority ${args[0]}`, `${figure(seconds)} s, ${figure(size / seconds)} records/s, in ${figure(peak)} MB`);
}

/** Backs up a deployment as it stands, and restores that into a new database. */
async function backupAndRestore(ours: Deployment): Promise<void> {
  const { authority, folder } = ours;
  const [file, size, target] = [join(folder, 'store.backup'), await ours.size(), await makeStore()];
  try {
    await measure(['backup', file], authority.env, size);
    show('the file, for each record', `${figure(statSync(file).size / size)} bytes`);
    await measure(['restore', file], { ...target.env, PAT_MASTER_KEY: masterKeyOf(authority) }, size);
  } finally {
    rmSync(file, { force: true });
    await target.remove();
  }
}

export default async function (): Promise<void> {
  await Deployment.run({ rules: 10, agents: 500, tokens: 1000 }, async (ours) => {
    for (const wanted of SIZES) {
      await fill(ours, ours.calls(1000, false), wanted - (await ours.size()));
      console.log(` at ${figure(await ours.size())} records`);
      await backupAndRestore(ours);
    }
  });
}
