import { isDeepStrictEqual } from 'node:util';
import { add } from '../../lib/money.js';
import type { Recorded } from '../kernel/record.js';
import { type RefusedTotal, refusedRowsOf } from '../kernel/refused-total.js';
import { State } from '../kernel/state.js';
import type { AnyTable } from '../kernel/table.js';
import { applyTotals, hasTotals } from '../records/registry.js';
import { TOKEN_RETENTION } from '../tokens/grant-token.js';

type Row = Record<string, unknown>;

/** The database's tables at one moment. They should be what the first `size` records build. */
export interface StateDump {
  size: number;
  /** Counters and balances may lack the totals of the records from this index on. */
  flushed: number;
  now: number;
  tables: Record<string, Row[] | undefined>;
}

export interface Difference {
  table: string;
  key: string;
  /** Null where the row is missing. */
  database: Row | null;
  ledger: Row | null;
}

/** Rows that a sweep may have removed, or that a replay does not keep. They decide nothing. */
function isObsolete(table: string, row: Row, now: number): boolean {
  if (table === 'issued_tokens') return Number(row.chain_ends_at) + TOKEN_RETENTION < now;
  if (table !== 'usage_counters' && table !== 'dedup_keys') return false;
  return row.until !== null && (Number(row.until) <= now || (table === 'dedup_keys' && row.value !== null));
}

/** `unflushed` are the records from the dump's `flushed` on. */
export function differencesFrom(state: State, dump: StateDump, unflushed: readonly Recorded[]): Difference[] {
  const { now } = dump;
  const tables = { ...dump.tables, ...caughtUp(dump, unflushed) };
  return state.tables.flatMap((table) => {
    const byKey = (rows: Iterable<object>): Map<string, Row> =>
      new Map(
        [...(rows as Iterable<Row>)]
          .filter((row) => !isObsolete(table.name, row, now))
          .map((row) => [keyOf(table, row), row]),
      );
    const [stored, rebuilt] = [byKey(tables[table.name] ?? []), byKey(table.rows())];
    return [...new Set([...rebuilt.keys(), ...stored.keys()])]
      .map((key) => ({ table: table.name, key, database: plain(stored.get(key)), ledger: plain(rebuilt.get(key)) }))
      .filter(({ database, ledger }) => !isDeepStrictEqual(database, ledger));
  });
}

/** The stored counters and balances, wherever they are kept, brought up to date with the records that were not yet flushed to them. */
function caughtUp({ tables }: StateDump, unflushed: readonly Recorded[]): StateDump['tables'] {
  const state = new State(true);
  const refused = (tables.refused_totals ?? []) as unknown as RefusedTotal[];
  for (const table of state.totalsTables)
    table.fill([], [...(tables[table.name] ?? []), ...refusedRowsOf(refused, table)]);
  for (const record of unflushed.filter(hasTotals)) applyTotals(state, record);
  return Object.fromEntries(state.totalsTables.map((table) => [table.name, [...table.rows()] as Row[]]));
}

const keyOf = ({ partitionColumn, keyColumn }: AnyTable, row: Row): string =>
  [...new Set([partitionColumn ?? keyColumn, keyColumn])].map((column) => row[column]).join(' / ');

/** Normalises a row for comparison: plain JSON, with amounts free of trailing zeros. */
function plain(row: Row | undefined): Row | null {
  if (!row) return null;
  const amounts = 'owed' in row ? { owed: amountIn(row.owed), paid: amountIn(row.paid) } : {};
  return JSON.parse(JSON.stringify({ ...row, ...amounts })) as Row;
}

const amountIn = (value: unknown): unknown =>
  typeof value === 'string' && /^-?[\d.]+$/.test(value) ? add(value, '0') : value;
