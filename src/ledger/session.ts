import type { Client, QueryConfig, QueryResult, QueryResultRow } from 'pg';
import type { DataSource } from 'typeorm';
import { Frontier } from '../core/merkle/tree.js';
import { KINDS_WITH_TOTALS, type WithTotals } from '../core/state/apply-usage.js';
import type { State } from '../core/state/state.js';
import type { AnyTable, NotLoaded, Source } from '../core/state/table.js';
import { SECOND } from '../core/time.js';
import { unavailable } from '../platform/database/outage.js';
import { endIfFrozen } from '../platform/database/transactions.js';
import { log } from '../platform/log.js';
import { isSameHead, type Head } from './group.js';
import type { LedgerHead } from './ledger.entities.js';

const READ_HEAD = 'SELECT size, settled, version, time, frontier, link FROM ledger_head';

const CONFIRM = 'SELECT size = $1 AND frontier = $2 AS holds, any_marked($3) AS marked FROM ledger_head';

/** What the database says of the premises that a group ran on. */
export interface Confirmation {
  /** The head is the one that the group started from. */
  holds: boolean;
  /** A mark exists that was presumed absent, and then `holds` says nothing. */
  marked: boolean;
}

const LOCK_HEAD = `BEGIN; ${endIfFrozen(3)}; ${READ_HEAD} FOR UPDATE`;

type LockResults = [unknown, unknown, unknown, QueryResult<LedgerHead>, QueryResult<{ start: string | null }>];

const REWOUND =
  'The database has lost records that this server committed, so nothing is allowed. ' +
  'Its operator must run `pat-authority restore --in-place`, and restart the server.';

/** A database that vanishes sends nothing, so a group that takes this long ends its own connection. */
const PATIENCE = 10 * SECOND;

/** The writer's reads, on the one connection that it has borrowed for a group. */
export class Session {
  private static namesStatements = true;

  private constructor(readonly client: Client) {}

  static async borrow<Result>(dataSource: DataSource, work: (session: Session) => Promise<Result>): Promise<Result> {
    const runner = dataSource.createQueryRunner();
    let deadline: NodeJS.Timeout | undefined;
    try {
      const client = (await runner.connect()) as Client;
      deadline = setTimeout(() => void client.end(), PATIENCE);
      return await work(new Session(client));
    } finally {
      clearTimeout(deadline);
      await runner.release();
    }
  }

  /**
   * Whether a statement failed, and so changed nothing, because a pooler does not carry its name from one connection to
   * the next. From then on none is named.
   */
  static stopsNaming(error: unknown): boolean {
    if (!Session.namesStatements || !['26000', '42P05'].includes((error as { code?: string }).code ?? '')) return false;
    log.warn('The pooler drops prepared statements, so each commit is now planned anew. See docs/reliability.md.');
    Session.namesStatements = false;
    return true;
  }

  prepared<Row extends QueryResultRow>(query: QueryConfig): Promise<QueryResult<Row>> {
    return this.client.query<Row>(Session.namesStatements ? query : { ...query, name: undefined });
  }

  async confirm({ tree }: Head, absentMarks: string[]): Promise<Confirmation> {
    const values = [tree.size, tree.toBytes(), absentMarks];
    return onlyRow(await this.prepared<Confirmation>({ name: 'confirm', text: CONFIRM, values }));
  }

  /** Runs `work` in a transaction that holds the head, and commits it. The head must have grown from `earlier`. */
  async withHeadLocked<Result>(earlier: Head | undefined, work: (head: Head) => Promise<Result>): Promise<Result> {
    try {
      const next = `SELECT left(body, 100) AS start FROM records WHERE index = ${earlier?.tree.size ?? 0}`;
      const results = (await this.client.query(`${LOCK_HEAD}; ${next}`)) as unknown as LockResults;
      const head = headIn(results[3]);
      if (earlier && !follows(head, earlier, results[4].rows[0]?.start)) throw unavailable(REWOUND);
      const result = await work(head);
      await this.client.query('COMMIT');
      return result;
    } catch (error) {
      // If this fails too, the connection is gone and the transaction with it.
      await this.client.query('ROLLBACK').catch(() => undefined);
      throw error;
    }
  }

  /** Brings into memory what commands have found missing, with one query for each table. */
  async load(state: State, misses: readonly NotLoaded[]): Promise<void> {
    const wanted = new Map<Source, Set<string>>();
    for (const { source, shelf } of misses) wanted.set(source, (wanted.get(source) ?? new Set<string>()).add(shelf));
    for (const [source, shelves] of wanted) {
      if (source === state.library) {
        for (const digest of shelves) await state.library.load(digest, (wantedDigest) => this.document(wantedDigest));
      } else {
        const table = source as AnyTable;
        table.fill(shelves, await this.rowsOf(table, [...shelves]));
      }
    }
  }

  async recordsWithTotals(start: number, end: number): Promise<WithTotals[]> {
    if (start === end) return [];
    const query =
      'SELECT body FROM records WHERE index >= $1 AND index < $2 AND kind = ANY ($3) AND body IS NOT NULL ORDER BY index';
    const { rows } = await this.client.query<{ body: string }>(query, [start, end, KINDS_WITH_TOTALS]);
    return rows.map(({ body }) => JSON.parse(body) as WithTotals);
  }

  private async rowsOf({ name, shelfColumn }: AnyTable, shelves: string[]): Promise<object[]> {
    const query = shelfColumn
      ? { text: `SELECT * FROM ${name} WHERE ${shelfColumn} = ANY ($1)`, values: [shelves] }
      : { text: `SELECT * FROM ${name}` };
    // Not prepared: a plan made while the table was small would go on scanning it.
    return (await this.client.query<object>(query)).rows;
  }

  private async document(digest: string): Promise<string | undefined> {
    const query = 'SELECT text FROM policy_documents WHERE digest = $1';
    return (await this.client.query<{ text: string }>(query, [digest])).rows[0]?.text;
  }
}

function onlyRow<Row extends QueryResultRow>({ rows: [row] }: QueryResult<Row>): Row {
  if (!row) throw new Error('The table ledger_head is empty.');
  return row;
}

function headIn(result: QueryResult<LedgerHead>): Head {
  const row = onlyRow(result);
  return {
    tree: Frontier.from(row.size, row.frontier),
    settled: row.settled,
    version: row.version,
    time: row.time,
    link: row.link ?? undefined,
  };
}

/** `next` is how the record after the earlier head starts. It is null if that was pruned, and then size must do. */
function follows(head: Head, earlier: Head, next: string | null | undefined): boolean {
  if (head.tree.size <= earlier.tree.size) return isSameHead(head, earlier);
  return !next || earlier.link === undefined || next.includes(`"prev":"${earlier.link}"`);
}
