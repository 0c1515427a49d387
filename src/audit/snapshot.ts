import type { DataSource } from 'typeorm';
import { State } from '../core/state/state.js';

// JSON would turn a `numeric` into a float.
const SOURCES: Record<string, string | undefined> = {
  balances: '(SELECT agent_id, currency, owed::text, paid::text, record FROM balances)',
  marks: '(SELECT * FROM marks WHERE until IS NULL OR value IS NULL)',
};

const TABLES = new State(true).tables.map(
  ({ name }) => `'${name}', (SELECT coalesce(json_agg(t), '[]') FROM ${SOURCES[name] ?? name} t)`,
);

// One statement, so that the tables and the head are of one moment.
const SNAPSHOT = `
  SELECT json_build_object('size', size, 'settled', settled, 'now', $1::bigint, 'tables', json_build_object(${TABLES.join(', ')}))::text AS snapshot
  FROM ledger_head`;

/** Every table that records build, as the JSON of a `Snapshot`. It is read from the database, never from memory. */
export async function snapshotOf(dataSource: DataSource): Promise<string> {
  return (await dataSource.query<[{ snapshot: string }]>(SNAPSHOT, [Date.now()]))[0].snapshot;
}
