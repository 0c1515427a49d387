import { join, resolve } from 'node:path';
import { makePrivateDirectory } from './disk.js';
import { startEngine } from './engine.js';
import { lockDirectory } from './lock.js';
import { createPool, driverFor } from './pool.js';
import { scheduleUpkeep } from './upkeep.js';

export interface EmbeddedStore {
  /** The `driver` of a TypeORM data source of type `postgres`, in place of the `pg` module. */
  driver: unknown;
  /** Waits for the connection to be given back, shuts the database down and frees the directory. */
  close(): Promise<void>;
}

/** Opens PostgreSQL inside this process. No other process can open `dataDir` until the store is closed. */
export async function openEmbedded(dataDir: string): Promise<EmbeddedStore> {
  const directory = resolve(dataDir);
  await makePrivateDirectory(directory);
  const unlock = await lockDirectory(directory);
  const engine = await startEngine(join(directory, 'database')).catch(async (error: unknown) => {
    await unlock();
    throw error;
  });
  const pool = createPool(engine);
  const stopUpkeep = scheduleUpkeep(pool);

  async function shutDown(): Promise<void> {
    try {
      await stopUpkeep();
      // The pool abandons its queue when it ends, so those who wait go first.
      while (pool.waitingCount > 0) await pool.query('SELECT').catch(() => undefined);
      await pool.end();
      await engine.close();
    } finally {
      await unlock();
    }
  }

  let closing: Promise<void> | undefined;
  return { driver: driverFor(pool), close: () => (closing ??= shutDown()) };
}
