import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

export const DEFAULT_DATA_DIR = './.pat-authority';

/** The small files that the server keeps beside its data, for itself and for the command line. */
export type LocalFile = 'master-key' | 'admin-key' | 'url';

export const dataDirOf = (env: NodeJS.ProcessEnv): string => resolve(env.PAT_DATA_DIR?.trim() || DEFAULT_DATA_DIR);

export function readLocal(dataDir: string, name: LocalFile): string | undefined {
  const path = join(dataDir, name);
  return existsSync(path) ? readFileSync(path, 'utf8').trim() : undefined;
}

/** Writes for the owner alone, whole or not at all. */
export function writeLocal(dataDir: string, name: LocalFile, text: string): void {
  const path = join(dataDir, name);
  const draft = `${path}.${process.pid}`;
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  writeFileSync(draft, `${text}\n`, { mode: 0o600, flush: true });
  renameSync(draft, path);
}
