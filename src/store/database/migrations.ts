import { MigrationExecutor, type EntityManager, type Migration } from 'typeorm';

export const migrationsOf = (manager: EntityManager): MigrationExecutor =>
  new MigrationExecutor(manager.dataSource, manager.queryRunner);

/** The name of the latest migration that the database has had. */
export async function schemaOf(manager: EntityManager): Promise<string | undefined> {
  const [latest]: (Migration | undefined)[] = await migrationsOf(manager).getExecutedMigrations();
  return latest?.name;
}

export async function ledgerSize(manager: EntityManager): Promise<number> {
  if ((await schemaOf(manager)) === undefined) return 0;
  return (await manager.query<[{ size: number }]>('SELECT size FROM ledger_head'))[0].size;
}
