import type { EntityManager } from 'typeorm';
import type { Batch } from '../database/table-reader.js';
import { describeTable, quoted, type TableShape } from '../database/table-reader.js';

const PLAIN_INDEXES = `
  SELECT indexrelid::regclass::text AS name, pg_get_indexdef(indexrelid) AS definition
  FROM pg_index WHERE indrelid = $1::regclass AND NOT indisunique`;

/** Puts a backup's batches into empty tables, within one transaction. No trigger is turned off. */
export class TableLoader {
  private readonly statements = new Map<string, string>();
  /** Building an index once is quicker than keeping it up for each row. */
  private readonly dropped: string[] = [];

  constructor(private readonly manager: EntityManager) {}

  async load({ table, rows }: Batch): Promise<void> {
    await this.manager.query(this.statements.get(table) ?? (await this.prepare(table)), [rows]);
  }

  async finish(): Promise<void> {
    for (const definition of this.dropped) await this.manager.query(definition);
    await this.manager.query(`ANALYZE ${[...this.statements.keys()].join(', ')}`);
  }

  private async prepare(table: string): Promise<string> {
    for (const index of await this.manager.query<{ name: string; definition: string }[]>(PLAIN_INDEXES, [table])) {
      await this.manager.query(`DROP INDEX ${index.name}`);
      this.dropped.push(index.definition);
    }
    const statement = statementFor(await describeTable(this.manager, table));
    this.statements.set(table, statement);
    return statement;
  }
}

function statementFor({ name, columns }: TableShape): string {
  const names = quoted(columns.map((column) => column.name));
  const rows = `
    SELECT ${columns.map((column) => `"${column.name}"::${column.type}`).join(', ')}
    FROM json_to_recordset($1) AS given (${columns.map((column) => `"${column.name}" text`).join(', ')})`;
  // The migration makes the head's one row, and a trigger refuses another.
  return columns.some((column) => column.name === 'only_row')
    ? `UPDATE ${name} SET (${names}) = (${rows})`
    : `INSERT INTO ${name} (${names}) ${rows}`;
}
