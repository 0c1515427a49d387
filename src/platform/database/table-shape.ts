/** What the database itself says of a table, so that the same code serves every version of the schema. */

import type { EntityManager } from 'typeorm';

export interface TableShape {
  name: string;
  columns: { name: string; type: string }[];
  key: string[];
}

const COLUMNS = `
  SELECT attname::text AS name, format_type(atttypid, atttypmod) AS type, array_position(indkey::smallint[], attnum) AS place
  FROM pg_attribute LEFT JOIN pg_index ON indrelid = attrelid AND indisprimary
  WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum`;

export async function describeTable(manager: EntityManager, name: string): Promise<TableShape> {
  const columns = await manager.query<{ name: string; type: string; place: number | null }[]>(COLUMNS, [name]);
  const key = columns.filter(({ place }) => place !== null).sort((a, b) => Number(a.place) - Number(b.place));
  return { name, columns, key: key.map((column) => column.name) };
}

export const quoted = (names: string[]): string => names.map((name) => `"${name}"`).join(', ');
