import type { Client, QueryConfig, QueryResult, QueryResultRow } from 'pg';
import { DataSource } from 'typeorm';
import { HEADER_LENGTH, headerOf } from '../../domain/kernel/record-text.js';
import type { AnyTable, Change } from '../../domain/kernel/table.js';
import { KINDS_WITH_TOTALS, type WithTotals } from '../../domain/records/registry.js';
import { Frontier } from '../../lib/merkle/tree.js';
import { SECOND } from '../../lib/time.js';
import { log } from '../../platform/log.js';
import { superseded, wasRolledBack } from '../../platform/outage.js';
import { messageOf } from '../../platform/startup-error.js';
import { SCHEMA_VERSION } from '../database/migrations.js';
import { endIfFrozen, refuseSkew } from '../database/time.js';
import { TreeHeadEntity } from '../entities/ledger.js';
import { type CommitResult, CommitStatements } from './commit-statement.js';
import type { Head, SealedGroup } from './group.js';
import {
  type LedgerConnection,
  type LedgerStore,
  type PremiseCheck,
  type Premises,
  ValueRefused,
} from './ledger-store.js';

const READ_HEAD = 'SELECT * FROM tree_head';
const VALIDATE = `
  SELECT size = $1 AND frontier = $2 AND version = $4 AND schema_version = ${SCHEMA_VERSION} AS holds,
    any_dedup_key($3) AS key_exists FROM tree_head`;
const BEGIN = {
  snapshot: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ${endIfFrozen(3)}; ${READ_HEAD}`,
  lock: `BEGIN; ${endIfFrozen(3)}; ${READ_HEAD} FOR UPDATE`,
};

type BeginResults = [unknown, unknown, unknown, QueryResult<TreeHeadEntity>, QueryResult<{ start: string | null }>];

/** A database that vanishes sends nothing, so a group that takes this long ends its own connection. */
const PATIENCE = 10 * SECOND;

/** The ledger in PostgreSQL, embedded or not. */
export class PostgresStore implements LedgerStore {
  private readonly statements: CommitStatements;
  private namesStatements = true;

  /** `connections` are the writer's own where the store can spare one, so that no read ever makes it wait. */
  constructor(
    dataSource: DataSource,
    private readonly connections = dataSource,
  ) {
    this.statements = new CommitStatements(dataSource);
  }

  async withConnection<Result>(work: (connection: LedgerConnection) => Promise<Result>): Promise<Result> {
    try {
      return await this.borrow(work);
    } catch (error) {
      // The statement failed, and so changed nothing, because a pooler did not carry its name to this connection.
      if (!this.namesStatements || !['26000', '42P05'].includes((error as { code?: string }).code ?? '')) throw error;
      log.warn('The pooler drops prepared statements, so each commit is now planned anew. See docs/reliability.md.');
      this.namesStatements = false;
      return this.borrow(work);
    }
  }

  private async borrow<Result>(work: (connection: LedgerConnection) => Promise<Result>): Promise<Result> {
    const runner = this.connections.createQueryRunner();
    let deadline: NodeJS.Timeout | undefined;
    try {
      const client = (await runner.connect()) as Client;
      deadline = setTimeout(() => void client.end(), PATIENCE);
      return await work(new Connection(client, this.statements, this.namesStatements));
    } finally {
      clearTimeout(deadline);
      await runner.release();
    }
  }
}

class Connection implements LedgerConnection {
  constructor(
    private readonly client: Client,
    private readonly statements: CommitStatements,
    private readonly namesStatements: boolean,
  ) {}

  async validate({ head: { tree, version }, absentKeys }: Premises): Promise<PremiseCheck> {
    const values = [tree.size, tree.toBytes(), absentKeys, version];
    return validationOf(await this.prepared({ name: 'validate', text: VALIDATE, values }));
  }

  async commit({ absentKeys }: Premises, group: SealedGroup, rows: readonly Change[]): Promise<PremiseCheck> {
    try {
      const result = await this.prepared(this.statements.for(group, rows, absentKeys, Date.now()));
      refuseSkew(result.skew);
      return validationOf(result);
    } catch (cause) {
      throw wasRolledBack(cause) ? new ValueRefused(messageOf(cause), { cause }) : cause;
    }
  }

  async withHead<Result>(
    mode: 'snapshot' | 'lock',
    index: number,
    work: (head: Head, link: string | undefined) => Promise<Result>,
  ): Promise<Result> {
    try {
      const next = `SELECT left(body, ${HEADER_LENGTH}) AS start FROM records WHERE index = ${index}`;
      const results = (await this.client.query(`${BEGIN[mode]}; ${next}`)) as unknown as BeginResults;
      const head = onlyRow(results[3]);
      if (head.schema_version !== SCHEMA_VERSION) throw superseded();
      const result = await work(headIn(head), headerOf(results[4].rows[0]?.start ?? '')?.prev);
      await this.client.query('COMMIT');
      return result;
    } catch (error) {
      // If this fails too, the connection is gone and the transaction with it.
      await this.client.query('ROLLBACK').catch(() => undefined);
      throw error;
    }
  }

  async rowsOf({ name, partitionColumn }: AnyTable, partitions: string[]): Promise<object[]> {
    const query = partitionColumn
      ? { text: `SELECT * FROM ${name} WHERE ${partitionColumn} = ANY ($1)`, values: [partitions] }
      : { text: `SELECT * FROM ${name}` };
    // Not prepared: a plan made while the table was small would go on scanning it.
    return (await this.client.query<object>(query)).rows;
  }

  async recordsWithTotals(start: number, end: number): Promise<WithTotals[]> {
    if (start === end) return [];
    const query =
      'SELECT body FROM records WHERE index >= $1 AND index < $2 AND kind = ANY ($3) AND body IS NOT NULL ORDER BY index';
    const { rows } = await this.client.query<{ body: string }>(query, [start, end, KINDS_WITH_TOTALS]);
    return rows.map(({ body }) => JSON.parse(body) as WithTotals);
  }

  async refusedAmong(rows: readonly Change[]): Promise<Change[]> {
    if (!rows.length || (await this.accepts(rows))) return [];
    if (rows.length === 1) return [...rows];
    const half = rows.length >> 1;
    return [...(await this.refusedAmong(rows.slice(0, half))), ...(await this.refusedAmong(rows.slice(half)))];
  }

  private async accepts(rows: readonly Change[]): Promise<boolean> {
    // Whoever changes these rows holds the head first, so two writers never wait for each other in a circle.
    await this.client.query(BEGIN.lock);
    try {
      for (const query of this.statements.forRowsAlone(rows)) await this.client.query(query);
      return true;
    } catch (error) {
      if (wasRolledBack(error)) return false;
      throw error;
    } finally {
      await this.client.query('ROLLBACK');
    }
  }

  private async prepared(query: QueryConfig): Promise<CommitResult> {
    return onlyRow(await this.client.query<CommitResult>(this.namesStatements ? query : { ...query, name: undefined }));
  }
}

const validationOf = ({ holds, key_exists }: CommitResult): PremiseCheck =>
  key_exists ? 'key_exists' : holds ? 'valid' : 'head_moved';

function onlyRow<Row extends QueryResultRow>({ rows: [row] }: QueryResult<Row>): Row {
  if (!row) throw new Error('The table tree_head is empty.');
  return row;
}

export function headIn({ size, frontier, flushed, version, time, link }: TreeHeadEntity): Head {
  return { tree: Frontier.from(size, frontier), flushed, version, time, link: link ?? undefined };
}
