/** What the database itself says of its schema, so that the same code serves every version of it. */
import { MigrationExecutor, type EntityManager, type Migration } from 'typeorm';

export interface Table {
  name: string;
  columns: { name: string; type: string }[];
  key: string[];
}

const COLUMNS = `
  SELECT attname::text AS name, format_type(atttypid, atttypmod) AS type, array_position(indkey::smallint[], attnum) AS place
  FROM pg_attribute LEFT JOIN pg_index ON indrelid = attrelid AND indisprimary
  WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum`;

export async function describeTable(manager: EntityManager, name: string): Promise<Table> {
  const columns = await manager.query<{ name: string; type: string; place: number | null }[]>(COLUMNS, [name]);
  const key = columns.filter(({ place }) => place !== null).sort((a, b) => Number(a.place) - Number(b.place));
  return { name, columns, key: key.map((column) => column.name) };
}

export const quoted = (names: string[]): string => names.map((name) => `"${name}"`).join(', ');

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
