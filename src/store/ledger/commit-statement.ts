/** A whole group as one SQL statement: one round trip, and no lock held while this process could stall. */
import type { QueryConfig } from 'pg';
import type { DataSource } from 'typeorm';
import type { AnyTable, Change } from '../../domain/kernel/table.js';
import { fingerprintOf } from '../../lib/digest.js';
import { SCHEMA_VERSION } from '../database/migrations.js';
import { MAX_CLOCK_SKEW } from '../database/time.js';
import type { SealedGroup } from './group.js';
import { searchColumns } from './search-columns.js';

export interface CommitResult {
  /** The premises held, so all was written. */
  holds: boolean;
  /** A deduplication key exists that was presumed absent. */
  key_exists: boolean;
  /** This process's clock less the database's, in milliseconds. */
  skew: number;
}

// A column travels as one text with a line for each row, which neither side has to escape. JSON has no raw line breaks.
const lines = (parameter: number): string => `string_to_array($${parameter}, E'\\n', '')`;

const IF_COMMITTED = 'EXISTS (SELECT FROM head)';

const APPEND = `
  checks AS (SELECT $1::float8 - date_part('epoch', clock_timestamp()) * 1000 AS skew, any_dedup_key($19) AS key_exists),
  head AS (
    UPDATE tree_head SET size = $4, frontier = $5, version = $6, time = $7, link = $8, flushed = greatest(flushed, $9)
    WHERE size = $2 AND frontier = $3 AND version = $20 AND schema_version = ${SCHEMA_VERSION}
      AND (SELECT abs(skew) < ${MAX_CLOCK_SKEW} AND NOT key_exists FROM checks)
    RETURNING 1),
  new_records AS (
    INSERT INTO records (index, time, kind, agent_id, jti, intent_uid, code, money, trust, body)
    SELECT $2 + place - 1, $7, kind, agent_id, jti, intent_uid, code, money, trust, body
    FROM unnest(${[11, 12, 13, 14, 15, 16, 17, 18].map(lines).join(', ')})
      WITH ORDINALITY AS r (kind, agent_id, jti, intent_uid, code, money, trust, body, place)
    WHERE ${IF_COMMITTED}),
  new_nodes AS (
    INSERT INTO tree_nodes (level, position, hash)
    SELECT level, position, decode(hash, 'base64') FROM json_to_recordset($10) AS n (level smallint, position bigint, hash text)
    WHERE ${IF_COMMITTED})`;

interface TableWrite {
  table: AnyTable;
  deletes: boolean;
  rows: object[];
}

export class CommitStatements {
  private readonly prepared = new Map<string, { name: string; text: string }>();

  constructor(private readonly dataSource: DataSource) {}

  for(
    { base, head, records, bodies, nodes }: SealedGroup,
    changes: readonly Change[],
    absentKeys: string[],
    clock: number,
  ): QueryConfig {
    const writes = netWrites(changes);
    const values = [
      clock,
      base.tree.size,
      base.tree.toBytes(),
      head.tree.size,
      head.tree.toBytes(),
      head.version,
      head.time,
      head.link,
      head.flushed,
      JSON.stringify(nodes.map(({ level, position, hash }) => ({ level, position, hash: hash.toString('base64') }))),
      ...searchColumns(records),
      bodies.join('\n'),
      absentKeys,
      base.version,
    ];
    return {
      ...this.statementFor(writes, values.length),
      values: [...values, ...writes.map(({ rows }) => JSON.stringify(rows))],
    };
  }

  /** Statements that write only these rows, on no condition. */
  forRowsAlone(changes: readonly Change[]): QueryConfig[] {
    return netWrites(changes).map((write) => ({
      text: this.sqlFor(write, 1, 'true'),
      values: [JSON.stringify(write.rows)],
    }));
  }

  private statementFor(writes: TableWrite[], fixedParameters: number): { name: string; text: string } {
    const shape = writes.map(({ table, deletes }) => (deletes ? '-' : '+') + table.name).join();
    let statement = this.prepared.get(shape);
    if (!statement) {
      const parts = writes.map(
        (write, place) => `write_${place} AS (${this.sqlFor(write, fixedParameters + place + 1)})`,
      );
      const text = `WITH ${[APPEND, ...parts].join(',\n')} SELECT ${IF_COMMITTED} AS holds, skew, key_exists FROM checks`;
      this.prepared.set(shape, (statement = { name: `commit-${fingerprintOf(text)}`, text }));
    }
    return statement;
  }

  private sqlFor({ table, deletes }: TableWrite, parameter: number, condition = IF_COMMITTED): string {
    const { columns, primaryColumns } = this.dataSource.getMetadata(table.name);
    const key = primaryColumns.map(({ databaseName }) => `"${databaseName}"`).join(', ');
    const rows = `json_populate_recordset(NULL::${table.name}, $${parameter}) WHERE ${condition}`;
    if (deletes) return `DELETE FROM ${table.name} WHERE (${key}) IN (SELECT ${key} FROM ${rows})`;
    const updates = columns
      .filter(({ isPrimary }) => !isPrimary)
      .map(({ databaseName }) => `"${databaseName}" = excluded."${databaseName}"`);
    return `INSERT INTO ${table.name} SELECT * FROM ${rows} ON CONFLICT (${key}) DO UPDATE SET ${updates.join(', ')}`;
  }
}

/** Each changed row once, as it stands at the end. */
function netWrites(changes: readonly Change[]): TableWrite[] {
  const latest = new Map<AnyTable, Map<string, Change>>();
  for (const change of changes) {
    let rows = latest.get(change.table);
    if (!rows) latest.set(change.table, (rows = new Map<string, Change>()));
    rows.set(`${change.partition}\n${change.key}`, change);
  }
  const writes: TableWrite[] = [];
  for (const [table, rows] of [...latest].sort(([a], [b]) => (a.name < b.name ? -1 : 1))) {
    const put: object[] = [];
    const deleted: object[] = [];
    for (const { before, after } of rows.values()) {
      if (after) put.push(after);
      else if (before) deleted.push(before);
    }
    if (put.length) writes.push({ table, deletes: false, rows: put });
    if (deleted.length) writes.push({ table, deletes: true, rows: deleted });
  }
  return writes;
}
