import { Injectable } from '@nestjs/common';
import { DataSource, type FindOptionsWhere, type Repository } from 'typeorm';
import type { DecisionEntry } from '../../domain/decisions/decision.js';
import type { PruneEntry } from '../../domain/history/prune.js';
import type { Recorded } from '../../domain/kernel/record.js';
import { Refusal } from '../../lib/refusal.js';
import { batched } from '../../store/database/batches.js';
import { RecordEntity, TreeHeadEntity } from '../../store/entities/ledger.js';

/** The first index whose record is no older than $1, by bisection: times never go backwards. */
const FIRST_AT = `
  WITH RECURSIVE span (low, high) AS (
    SELECT 0::bigint, size FROM tree_head
    UNION ALL
    SELECT CASE WHEN time < $1 THEN index + 1 ELSE low END, CASE WHEN time < $1 THEN high ELSE index END
    FROM span, LATERAL (SELECT index, time FROM records WHERE index = (low + high) / 2 LIMIT 1) middle
    WHERE low < high)
  SELECT max(low) AS index FROM span`;

/** Indexes: `start` is included and `end` is not. */
export interface IndexRange {
  start: number;
  end: number;
}

@Injectable()
export class Records {
  private readonly rows: Repository<RecordEntity>;
  /** Outcomes and repeats are on the path of live calls, and all that arrive together take one connection. */
  private readonly findDecision = batched(async (indexes: number[]) => {
    const query = "SELECT index, body FROM records WHERE index = ANY ($1) AND kind = 'decision'";
    const rows = await this.dataSource.query<Pick<RecordEntity, 'index' | 'body'>[]>(query, [indexes]);
    const byIndex = new Map(rows.map((row) => [row.index, row]));
    return indexes.map((index) => byIndex.get(index));
  }, 500);

  constructor(private readonly dataSource: DataSource) {
    this.rows = dataSource.getRepository(RecordEntity);
  }

  async at(index: number): Promise<Recorded> {
    return JSON.parse(await this.textAt(index)) as Recorded;
  }

  /** Undefined for a record of another kind, whose body may be megabytes and is not read. */
  async decisionAt(index: number): Promise<Recorded<DecisionEntry> | undefined> {
    const row = await this.findDecision(index);
    if (row?.body) return JSON.parse(row.body) as Recorded<DecisionEntry>;
    if (row) throw pruned(index);
    await this.timeOf(index);
    return undefined;
  }

  /** A record's exact bytes. */
  async textAt(index: number): Promise<string> {
    const row = await this.rows.findOneBy({ index });
    if (!row) throw missing(index);
    if (row.body === null) throw pruned(index);
    return row.body;
  }

  /** With `only`, any other record is as good as missing. */
  async timeOf(index: number, only: FindOptionsWhere<RecordEntity> = {}): Promise<number> {
    const row = await this.rows.findOne({ select: { index: true, time: true }, where: { ...only, index } });
    if (!row) throw missing(index);
    return row.time;
  }

  /** How many records have committed. */
  async size(): Promise<number> {
    return (await this.dataSource.getRepository(TreeHeadEntity).findOneByOrFail({ only_row: true })).size;
  }

  /** The index before which decisions may have been pruned. */
  async prunedBefore(): Promise<number> {
    const latest = await this.rows.findOne({ where: { kind: 'prune' }, order: { index: 'DESC' } });
    return latest?.body ? (JSON.parse(latest.body) as PruneEntry).before : 0;
  }

  async spanOf({ from, to }: { from?: number; to?: number }): Promise<IndexRange> {
    if (from !== undefined && to !== undefined && from > to) throw Refusal.at('/from', '`from` is later than `to`.');
    return {
      start: from === undefined ? 0 : await this.firstAt(from),
      end: to === undefined ? Number.MAX_SAFE_INTEGER : await this.firstAt(to),
    };
  }

  async firstAt(time: number): Promise<number> {
    const [{ index }] = await this.dataSource.query<[{ index: number }]>(FIRST_AT, [time]);
    return index;
  }
}

const missing = (index: number): Refusal => new Refusal('not_found', `There is no record ${index}.`);

const pruned = (index: number): Refusal =>
  new Refusal('pruned', `Record ${index} was pruned. Its body is in an archive.`);
