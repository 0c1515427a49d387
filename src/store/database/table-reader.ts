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

const BATCH_ROWS = 2000;
const BATCH_BYTES = 1_000_000;

export interface Batch {
  table: string;
  /** A JSON array on one line, with an object for each row. */
  rows: string;
}

/** Reads a table in the order of its key, in batches of bounded size. It holds no connection between two of them. */
export class TableReader {
  private lastKey: string[] = [];

  /** By default each value travels as text, which keeps a `json` column's bytes and a `numeric`'s digits. */
  constructor(
    private readonly table: TableShape,
    private readonly isText: (type: string) => boolean = () => true,
  ) {}

  /** The rows that meet `condition`, from where the last call ended. */
  async *batches(manager: EntityManager, condition = 'true'): AsyncGenerator<Batch> {
    for (;;) {
      const [batch] = await manager.query<{ rows: string; last: string[] }[]>(this.query(condition), this.lastKey);
      if (!batch) return;
      this.lastKey = batch.last;
      yield { table: this.table.name, rows: batch.rows };
    }
  }

  private query(condition: string): string {
    const { name, columns, key } = this.table;
    const order = quoted(key);
    const after = this.lastKey.length ? `(${order}) > (${key.map((_, place) => `$${place + 1}`).join(', ')})` : 'true';
    const bytes = columns.map((column) => `coalesce(${sizeOf(column)}, 0)`).join(' + ');
    const texts = columns
      .map((column) => `batch."${column.name}"${this.isText(column.type) ? '::text' : ''} AS "${column.name}"`)
      .join(', ');
    return `
      WITH batch AS (
        SELECT * FROM (
          SELECT *, sum(${bytes}) OVER (ORDER BY ${order} ROWS UNBOUNDED PRECEDING) - (${bytes}) AS bytes_before
          FROM (SELECT * FROM ${name} WHERE ${after} AND ${condition} ORDER BY ${order} LIMIT ${BATCH_ROWS}) next
        ) sized WHERE bytes_before < ${BATCH_BYTES})
      SELECT (SELECT '[' || string_agg(row_to_json(texts)::text, ',') || ']' FROM (SELECT ${texts} FROM batch) texts) AS rows,
        ARRAY[${key.map((column) => `"${column}"::text`).join(', ')}] AS last
      FROM (SELECT * FROM batch ORDER BY ${key.map((column) => `"${column}" DESC`).join(', ')} LIMIT 1) latest`;
  }
}

/** Not `pg_column_size` for what can be long, since that gives the size once compressed. */
const sizeOf = ({ name, type }: TableShape['columns'][number]): string =>
  type === 'text' || type === 'json' ? `octet_length("${name}"::text)` : `pg_column_size("${name}")`;
