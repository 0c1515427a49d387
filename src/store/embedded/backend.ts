import { PGlite } from '@electric-sql/pglite';
import { SyncingFS } from './syncing-fs.js';

const FSYNC_OFF = '-F';
const SETTINGS = [
  // The default, fdatasync, does nothing under Emscripten.
  'wal_sync_method=fsync',
  // ANALYZE holds up the whole process, so its sample is kept small.
  'default_statistics_target=20',
  // These buffers are this process's own memory, and the system caches the same files.
  'shared_buffers=32MB',
  // Failed statements reach their callers as errors; the log is read only for what stops the database.
  'log_min_messages=fatal',
];
const START_PARAMS = [
  ...PGlite.defaultStartParams.filter((param) => param !== FSYNC_OFF),
  ...SETTINGS.flatMap((setting) => ['-c', setting]),
];
const FATAL_LOG_LINE = /\b(?:FATAL|PANIC): +(.*)/;
// The exit status by which PGlite unwinds from an ordinary SQL error.
const SQL_ERROR_STATUS = 100;

/** One run of PostgreSQL, spoken to in its wire protocol. */
export class Backend {
  private database!: PGlite;
  /** PGlite carries on after a failure that ends a real backend, such as a failed sync. Nothing may run after one. */
  private failure: string | undefined;

  static async open(directory: string): Promise<Backend> {
    const backend = new Backend();
    const onStderr = (line: string): boolean => {
      backend.failure ??= FATAL_LOG_LINE.exec(line)?.[1];
      return false;
    };
    try {
      backend.database = await PGlite.create({ fs: new SyncingFS(directory), startParams: START_PARAMS, onStderr });
    } catch (cause) {
      const reason = backend.failure ?? (cause instanceof Error ? cause.message : 'a file could not be used');
      throw new Error(`The database in ${directory} cannot be opened: ${reason}.`, { cause });
    }
    backend.watchForCrashes();
    return backend;
  }

  get hasFailed(): boolean {
    return this.failure !== undefined;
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
    await (this.hasFailed ? this.database.fs?.closeFs() : this.database.close());
  }

  /** PGlite swallows a crash within a statement, and would go on to commit what was half done. */
  private watchForCrashes(): void {
    const { Module } = this.database;
    const step = Module._PostgresMainLoopOnce;
    Module._PostgresMainLoopOnce = () => {
      try {
        step();
      } catch (error) {
        if ((error as { status?: number }).status !== SQL_ERROR_STATUS) this.failure ??= String(error);
        throw error;
      }
    };
  }

  private assertRunning(): void {
    if (this.failure === undefined) return;
    throw new Error(`The embedded database failed: ${this.failure}.`);
  }
}
