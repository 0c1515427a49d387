import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { DataSource } from 'typeorm';
import type { Settings } from '../../platform/config/settings.js';
import { isOutage } from '../../platform/outage.js';
import { messageOf, StartupError } from '../../platform/startup-error.js';

export const nameOfStore = ({ databaseUrl, dataDir }: Settings): string =>
  databaseUrl ? 'the database in DATABASE_URL' : `the embedded store in ${dataDir}`;

/** Opening an embedded store creates it if it is missing, so a mistyped folder is refused first. */
export function requireStore({ databaseUrl, dataDir }: Settings): void {
  if (databaseUrl || existsSync(join(dataDir, 'database'))) return;
  throw new StartupError(`There is no store in ${dataDir}. Set PAT_DATA_DIR or DATABASE_URL as the server has it.`);
}

/** The database code is slow to load, so it is imported only once the arguments have been checked. */
export async function withStore<Result>(
  settings: Settings,
  work: (dataSource: DataSource) => Promise<Result>,
): Promise<Result> {
  await import('reflect-metadata');
  const { ENTITIES } = await import('../../store/entities/index.js');
  const { openDatabase } = await import('../../store/database/database.js');
  // A backup must change nothing, and a restore starts from the backup's own schema.
  const database = await openDatabase(settings, ENTITIES, { migrates: false });
  try {
    return await work(database.dataSource);
  } catch (error) {
    if (!isOutage(error)) throw error;
    throw new StartupError(`The command did not finish, as the database failed or cut it off: ${messageOf(error)}`);
  } finally {
    await database.close();
  }
}
