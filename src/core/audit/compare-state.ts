import { isDeepStrictEqual } from 'node:util';
import { TOKEN_RETENTION } from '../authority/grant-token.js';
import { add } from '../money.js';
import type { State } from '../state/state.js';
import type { AnyTable } from '../state/table.js';

type Row = Record<string, unknown>;

/** The database's tables at one moment. They should be what the first `size` records build. */
export interface Snapshot {
  size: number;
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
function isSpent(table: string, row: Row, now: number): boolean {
  if (table === 'tokens') return Number(row.chain_ends_at) + TOKEN_RETENTION < now;
  if (table !== 'counters' && table !== 'marks') return false;
  return row.until !== null && (Number(row.until) <= now || (table === 'marks' && row.value !== null));
}

export function differencesFrom(state: State, { tables, now }: Snapshot): Difference[] {
  return [...state.settledTables, ...state.usageTables].flatMap((table) => {
    const byKey = (rows: Iterable<object>): Map<string, Row> =>
      new Map(
        [...(rows as Iterable<Row>)]
          .filter((row) => !isSpent(table.name, row, now))
          .map((row) => [keyOf(table, row), row]),
      );
    const [stored, rebuilt] = [byKey(tables[table.name] ?? []), byKey(table.rows())];
    return [...new Set([...rebuilt.keys(), ...stored.keys()])]
      .map((key) => ({ table: table.name, key, database: plain(stored.get(key)), ledger: plain(rebuilt.get(key)) }))
      .filter(({ database, ledger }) => !isDeepStrictEqual(database, ledger));
  });
}

const keyOf = ({ shelfColumn, keyColumn }: AnyTable, row: Row): string =>
  [...new Set([shelfColumn ?? keyColumn, keyColumn])].map((column) => row[column]).join(' / ');

/** As JSON has it, with each amount in its one spelling. */
function plain(row: Row | undefined): Row | null {
  if (!row) return null;
  const amounts = 'owed' in row ? { owed: amountIn(row.owed), paid: amountIn(row.paid) } : {};
  return JSON.parse(JSON.stringify({ ...row, ...amounts })) as Row;
}

const amountIn = (value: unknown): unknown =>
  typeof value === 'string' && /^-?[\d.]+$/.test(value) ? add(value, '0') : value;
