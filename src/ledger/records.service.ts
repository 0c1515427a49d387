import { Injectable } from '@nestjs/common';
import { DataSource, type Repository } from 'typeorm';
import { Refusal } from '../core/refusal.js';
import type { Recorded } from '../core/state/records.js';
import { given, mapPage, pageOf, type Page } from '../platform/http/paging.js';
import { StoredRecord } from './ledger.entities.js';
import type { RecordsQuery } from './records.dto.js';

/** The first index whose record is no older than $1, by bisection: times never go backwards. */
const FIRST_AT = `
  WITH RECURSIVE span (low, high) AS (
    SELECT 0::bigint, size FROM ledger_head
    UNION ALL
    SELECT CASE WHEN time < $1 THEN index + 1 ELSE low END, CASE WHEN time < $1 THEN high ELSE index END
    FROM span, LATERAL (SELECT index, time FROM records WHERE index = (low + high) / 2 LIMIT 1) middle
    WHERE low < high)
  SELECT max(low) AS index FROM span`;

/** Indexes: `start` is included and `end` is not. */
export interface Span {
  start: number;
  end: number;
}

@Injectable()
export class Records {
  private readonly rows: Repository<StoredRecord>;

  constructor(private readonly dataSource: DataSource) {
    this.rows = dataSource.getRepository(StoredRecord);
  }

  async at(index: number): Promise<Recorded> {
    const row = await this.rows.findOne({ select: { index: true, body: true }, where: { index } });
    if (!row) throw new Refusal('not_found', `There is no record ${index}.`);
    return parse(row);
  }

  async search(query: RecordsQuery): Promise<Page<Recorded>> {
    const { agent_id, kind, jti, intent_uid, allowed, after, order } = query;
    const span = await this.spanOf(query);
    if (after !== undefined && order === 'desc') span.end = Math.min(span.end, after);
    else if (after !== undefined) span.start = Math.max(span.start, after + 1);

    const search = this.rows
      .createQueryBuilder('r')
      .select(['r.index', 'r.body'])
      .where(given({ agent_id, kind, jti, intent_uid }))
      .andWhere('r.index >= :start AND r.index < :end', span)
      .orderBy('r.index', order === 'desc' ? 'DESC' : 'ASC');
    if (allowed !== undefined)
      search.andWhere(allowed ? "r.kind = 'decision' AND r.code IS NULL" : 'r.code IS NOT NULL');
    return mapPage(
      await pageOf(
        query,
        (take) => search.limit(take).getMany(),
        ({ index }) => index,
      ),
      parse,
    );
  }

  async spanOf({ from, to }: { from?: number; to?: number }): Promise<Span> {
    if (from !== undefined && to !== undefined && from > to) throw Refusal.at('/from', '`from` is later than `to`.');
    return {
      start: from === undefined ? 0 : await this.firstAt(from),
      end: to === undefined ? Number.MAX_SAFE_INTEGER : await this.firstAt(to),
    };
  }

  private async firstAt(time: number): Promise<number> {
    const [{ index }] = await this.dataSource.query<[{ index: number }]>(FIRST_AT, [time]);
    return index;
  }
}

const parse = ({ body }: StoredRecord): Recorded => JSON.parse(body) as Recorded;
