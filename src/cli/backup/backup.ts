import { existsSync } from 'node:fs';
import { open, rename, rm, writeFile, type FileHandle } from 'node:fs/promises';
import { dirname } from 'node:path';
import { decode } from '../../store/backup/format.js';
import { counted } from '../../lib/odrl/describe/words.js';
import { Settings } from '../../platform/config/settings.js';
import { syncDirectory } from '../../store/embedded/disk.js';
import { lockDirectory } from '../../store/embedded/lock.js';
import { messageOf, StartupError } from '../../platform/startup-error.js';
import { Api } from '../api.js';
import { show, type Output } from '../print.js';
import { nameOfStore, requireStore, withStore } from './store.js';

/** The file gets its name only once it is whole and on disk. */
export async function backup(file: string, output: Output): Promise<void> {
  if (existsSync(file))
    throw new StartupError(`${file} exists, and a backup is never overwritten. Choose another name.`);
  const partial = `${file}.${process.pid}.partial`;
  const handle = await open(partial, 'wx', 0o600);
  try {
    const source = await fill(handle, new Settings(process.env));
    await handle.sync();
    const { origin, size, taken_at, schema } = await decode(partial, undefined);
    // This fails if another process has taken the name meanwhile, as a rename would not.
    await writeFile(file, '', { flag: 'wx', mode: 0o600 });
    await rename(partial, file);
    await syncDirectory(dirname(file));
    show(output, { ok: true, file, origin, size, taken_at, schema }, [
      `Backed up ${source}, with ${counted(size, 'record')}, to ${file}.`,
      'A restore needs the master key, which is not in the file. Keep both, and keep them apart.',
    ]);
  } finally {
    await handle.close();
    await rm(partial, { force: true });
  }
}

/** Writes the backup to `handle`, and gives the name of the server or store that it came from. */
async function fill(handle: FileHandle, settings: Settings): Promise<string> {
  const save = (bytes: AsyncIterable<Uint8Array> | Uint8Array[]): Promise<void> =>
    writeFile(handle, bytes).catch((error: unknown) => {
      throw new StartupError(`The backup did not finish: ${messageOf(error)}`);
    });
  if (await isReadThroughServer(settings)) {
    const api = Api.fromEnvironment();
    await save((await api.send('get', '/v1/backup')).body ?? []);
    return api.url;
  }
  const { backUp } = await import('../../store/backup/back-up.js');
  await withStore(settings, async (dataSource) => save(await backUp(dataSource, settings)));
  return nameOfStore(settings);
}

/** Only one process can open an embedded store, so a server that has it open is asked. */
async function isReadThroughServer(settings: Settings): Promise<boolean> {
  if (settings.databaseUrl) return false;
  if (process.env.PAT_URL) return true;
  requireStore(settings);
  const unlock = await lockDirectory(settings.dataDir).catch((error: unknown) => {
    if ((error as NodeJS.ErrnoException).syscall) throw error;
  });
  await unlock?.();
  return !unlock;
}
