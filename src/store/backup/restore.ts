import type { DataSource, EntityManager } from 'typeorm';
import { MIGRATIONS } from '../../../migrations/index.js';
import type { Settings } from '../../platform/config/settings.js';
import { StartupError } from '../../platform/startup-error.js';
import { ledgerSize, lockHead, migrationsOf, runMigrations, schemaOf } from '../database/migrations.js';
import { endIfFrozen } from '../database/time.js';
import { branch, type Branch } from './branch.js';
import { decode, type Header, type Summary } from './format.js';
import { masterKeysIn, provenMasterKey } from './master-keys.js';
import { TableLoader } from './table-loader.js';

/** In one transaction: makes the backup's own schema, loads its rows, migrates them and starts a new origin. */
export function restoreBackup(
  dataSource: DataSource,
  settings: Settings,
  { file, schema }: { file: string; schema: string },
): Promise<Branch> {
  return dataSource.transaction(async (manager) => {
    await manager.query(endIfFrozen(3));
    await migrateEmptyStore(manager, schema);
    // No call waits for an empty store, so a slow disk is given longer.
    await manager.query(endIfFrozen(60));
    const loader = new TableLoader(manager);
    await decode(file, masterKeysIn(settings), { onBatch: (batch) => loader.load(batch) });
    await loader.finish();
    await runMigrations(manager);
    return branch(manager);
  });
}

/** For a database that was put back by other means. */
export function restoreInPlace(dataSource: DataSource, settings: Settings): Promise<Branch> {
  return dataSource.transaction(async (manager) => {
    await manager.query(endIfFrozen(3));
    if (!(await ledgerSize(manager)))
      throw new StartupError('This store is empty. To restore a backup, name its file.');
    await provenMasterKey(manager, settings);
    await runMigrations(manager);
    return branch(manager);
  });
}

async function migrateEmptyStore(manager: EntityManager, schema: string): Promise<void> {
  const migrations = migrationsOf(manager);
  const pending = await migrations.getPendingMigrations();
  const upTo = pending.findIndex(({ name }) => name === schema);
  // A server that starts meanwhile waits for the head, and one that has started makes the store not empty.
  await lockHead(manager);
  if ((await ledgerSize(manager)) > 0 || (upTo < 0 && (await schemaOf(manager)) !== schema)) {
    throw new StartupError(
      'This store is not empty, and a restore overwrites nothing. Set DATABASE_URL to a new database, or PAT_DATA_DIR to a new folder.',
    );
  }
  for (const migration of pending.slice(0, upTo + 1)) await migrations.executeMigration(migration);
}

/** Reads a backup to its end, and refuses it unless this program can restore it. */
export function checkBackup(file: string, settings: Settings): Promise<Header & Summary> {
  return decode(file, masterKeysIn(settings), { onHeader: refuseNewer });
}

function refuseNewer({ schema, program }: Header): void {
  if (MIGRATIONS.some(({ name }) => name === schema)) return;
  throw new StartupError(
    `A newer pat-authority (${program}) made this backup. Restore it with that release or a later one.`,
  );
}
