/** Bringing a database to this release's schema, and keeping an earlier release from writing to it afterwards. */

import { DataSource, type EntityManager, type Migration, MigrationExecutor } from 'typeorm';
import { MIGRATIONS } from '../../../migrations/index.js';
import { StartupError } from '../../platform/startup-error.js';
import { endIfFrozen } from './time.js';

export const SCHEMA_VERSION = MIGRATIONS.length;

/** A condition for a statement that writes outside the ledger's commits, which test this themselves. */
export const IF_NOT_SUPERSEDED = `(SELECT schema_version FROM tree_head) = ${SCHEMA_VERSION}`;

const MIGRATION_LOCK = 0x70_61_74;
const DEPENDENT_OBJECTS = '2BP01';
const DEADLOCK = '40P01';
const TRIES = 5;

export const migrationsOf = (manager: EntityManager): MigrationExecutor =>
  new MigrationExecutor(manager.dataSource, manager.queryRunner);

/** The name of the latest migration that the database has had. */
export async function schemaOf(manager: EntityManager): Promise<string | undefined> {
  const [latest]: (Migration | undefined)[] = await migrationsOf(manager).getExecutedMigrations();
  return latest?.name;
}

export async function ledgerSize(manager: EntityManager): Promise<number> {
  if ((await schemaOf(manager)) === undefined) return 0;
  return (await manager.query<[{ size: number }]>('SELECT coalesce(max(index) + 1, 0) AS size FROM records'))[0].size;
}

/** Makes every writer wait for this transaction, whichever release the database is of. */
export async function lockHead(manager: EntityManager): Promise<void> {
  const query = "SELECT coalesce(to_regclass('tree_head'), to_regclass('ledger_head'))::text AS head";
  const [{ head }] = await manager.query<[{ head: string | null }]>(query);
  if (head) await manager.query(`SELECT FROM ${head} FOR UPDATE`);
}

/** Runs the migrations that are pending, in the caller's transaction. */
export async function runMigrations(manager: EntityManager): Promise<void> {
  const migrations = migrationsOf(manager);
  if ((await migrations.getPendingMigrations()).length) {
    await lockHead(manager);
    await migrations.executePendingMigrations();
  }
  await manager.query('UPDATE tree_head SET schema_version = $1 WHERE schema_version < $1', [SCHEMA_VERSION]);
}

/** Refuses a newer schema. It takes a lock, so that replicas which start together migrate once. */
export async function migrate(dataSource: DataSource, runsPending: boolean, triesLeft = TRIES): Promise<void> {
  try {
    await dataSource.transaction(async (manager) => {
      await manager.query(endIfFrozen(10));
      await manager.query('SELECT pg_advisory_xact_lock($1)', [MIGRATION_LOCK]);
      const known = new Set(MIGRATIONS.map(({ name }) => name));
      const newer = (await migrationsOf(manager).getExecutedMigrations()).find(({ name }) => !known.has(name));
      if (newer)
        throw new StartupError(
          `A newer pat-authority has migrated this database (${newer.name}). Run that release or a later one.`,
        );
      if (runsPending) await runMigrations(manager);
    });
  } catch (error) {
    const { code, detail } = error as { code?: string; detail?: string };
    if (code === DEPENDENT_OBJECTS)
      throw new StartupError(`The upgrade changed nothing, as ${detail ?? ''}. Drop what you added, and start again.`);
    // Replicas of the earlier release are still running, and take their locks in any order.
    if (code !== DEADLOCK || triesLeft === 1) throw error;
    await migrate(dataSource, runsPending, triesLeft - 1);
  }
}
