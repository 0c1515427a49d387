import { existsSync } from 'node:fs';
import { readdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { makePrivateDirectory, syncDirectory, syncTree } from './disk.js';
import { SyncingFS } from './syncing-fs.js';

const FSYNC_OFF = '-F';
const SETTINGS = [
  // The default, fdatasync, does nothing under Emscripten.
  'wal_sync_method=fsync',
  // ANALYZE holds up the whole process, so its sample is kept small.
  'default_statistics_target=20',
  // Failed statements reach their callers as errors; the log is read only for what stops the database.
  'log_min_messages=fatal',
];
const START_PARAMS = [
  ...PGlite.defaultStartParams.filter((param) => param !== FSYNC_OFF),
  ...SETTINGS.flatMap((setting) => ['-c', setting]),
];
const FATAL_LOG_LINE = /\b(?:FATAL|PANIC): +(.*)/;

/** One PostgreSQL backend, spoken to in its wire protocol. */
export class Engine {
  private database!: PGlite;
  /** PGlite carries on after a failure that ends a real backend, such as a failed sync. Nothing may run after one. */
  private failure: string | undefined;

  static async open(directory: string): Promise<Engine> {
    const engine = new Engine();
    const onStderr = (line: string): boolean => {
      engine.failure ??= FATAL_LOG_LINE.exec(line)?.[1];
      return false;
    };
    try {
      engine.database = await PGlite.create({ fs: new SyncingFS(directory), startParams: START_PARAMS, onStderr });
    } catch (cause) {
      const reason = engine.failure ?? (cause instanceof Error ? cause.message : 'a file could not be used');
      throw new Error(`The database in ${directory} cannot be opened: ${reason}.`, { cause });
    }
    return engine;
  }

  /** Runs one protocol message to its end before returning, and gives the backend's answer. */
  async exchange(message: Uint8Array): Promise<Buffer> {
    this.assertRunning();
    const parts: Buffer[] = [];
    await this.database.execProtocolRawStream(message, {
      syncToFs: false,
      onRawData: (bytes) => parts.push(Buffer.from(bytes)),
    });
    this.assertRunning();
    return Buffer.concat(parts);
  }

  /** Drops what a real server drops with a connection: its transaction, prepared statements, locks and settings. */
  async resetSession(): Promise<void> {
    this.assertRunning();
    await this.database.exec('ROLLBACK');
    await this.database.exec('DISCARD ALL');
  }

  /** After a failure the files are left as they are, for the next start to recover. */
  async close(): Promise<void> {
    if (this.failure === undefined) await this.database.close();
  }

  private assertRunning(): void {
    if (this.failure === undefined) return;
    throw new Error(`The embedded database has stopped: ${this.failure}. Mend the cause, then restart the server.`);
  }
}

/** Opens the database in `directory`, and creates it if there is none. */
export async function startEngine(directory: string): Promise<Engine> {
  // This file stands until a new database is whole and on disk, so all that it marks can be thrown away.
  const unfinished = `${directory}.unfinished`;
  if (existsSync(unfinished)) await rm(directory, { recursive: true, force: true });
  await makePrivateDirectory(directory);
  if (existsSync(join(directory, 'PG_VERSION'))) return Engine.open(directory);
  if ((await readdir(directory)).length > 0) {
    throw new Error(`${directory} holds files but no database. Restore it from a backup, or move it away.`);
  }

  await writeFile(unfinished, '');
  await syncDirectory(dirname(directory));
  const engine = await Engine.open(directory);
  await syncTree(directory);
  await rm(unfinished);
  await syncDirectory(dirname(directory));
  return engine;
}
