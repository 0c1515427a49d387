import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from './program.js';

export const masterKeyOf = ({ env }) =>
  env.PAT_MASTER_KEY ?? readFileSync(join(env.PAT_DATA_DIR, 'master-key'), 'utf8').trim();

/** Runs a command with a store's settings. Gives its exit code, and its result or the message of its failure. */
export async function onStore(env, ...args) {
  const { code, stdout, stderr } = await run([...args, '--json'], env);
  if (stdout) return { code, ...JSON.parse(stdout) };
  return { code, message: JSON.parse(stderr.trim().split('\n').at(-1)).error.message };
}
