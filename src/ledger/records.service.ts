import { Injectable } from '@nestjs/common';
import { DataSource, type FindOptionsWhere, type Repository } from 'typeorm';
import { Refusal } from '../core/refusal.js';
import { chargesIn } from '../core/state/movements.js';
import type { Recorded, TokenEntry } from '../core/state/records.js';
import { given, mapPage, pageOf, type Page } from '../platform/http/paging.js';
import { LedgerHead, StoredRecord } from './ledger.entities.js';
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

/** Of a pruned decision, only what the search columns hold. */
export type Found = Recorded & { pruned?: true };

interface Part {
  where: string;
  parameters?: object;
}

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
    return JSON.parse(await this.textAt(index)) as Recorded;
  }

  /** A record's exact bytes. */
  async textAt(index: number): Promise<string> {
    const { body } = await this.rowAt(index);
    if (body === null) throw new Refusal('pruned', `Record ${index} was pruned. Its body is in an archive.`);
    return body;
  }

  /** With `only`, any other record is as good as missing. */
  async rowAt(index: number, only: FindOptionsWhere<StoredRecord> = {}): Promise<StoredRecord> {
    const row = await this.rows.findOneBy({ ...only, index });
    if (!row) throw new Refusal('not_found', `There is no record ${index}.`);
    return row;
  }

  async search(query: RecordsQuery): Promise<Page<Found>> {
    const { agent_id, kind, jti, intent_uid, allowed, after, order } = query;
    const span = await this.spanOf(query);
    if (after !== undefined && order === 'desc') span.end = Math.min(span.end, after);
    else if (after !== undefined) span.start = Math.max(span.start, after + 1);

    const direction = order === 'desc' ? 'DESC' : 'ASC';
    const parts: Part[] = jti === undefined ? [{ where: 'true' }] : await this.partsWithToken(jti);
    const find = async (take: number): Promise<StoredRecord[]> => {
      const searches = parts.map(({ where, parameters }) => {
        const search = this.rows
          .createQueryBuilder('r')
          .where(given({ agent_id, kind, jti, intent_uid }))
          .andWhere('r.index >= :start AND r.index < :end', span)
          .andWhere(where, parameters);
        if (allowed !== undefined)
          search.andWhere(allowed ? "r.kind = 'decision' AND r.code IS NULL" : 'r.code IS NOT NULL');
        return search.orderBy('r.index', direction).limit(take).getMany();
      });
      return (await Promise.all(searches)).flat().sort((a, b) => (a.index - b.index) * (direction === 'ASC' ? 1 : -1));
    };
    return mapPage(await pageOf(query, find, ({ index }) => index), foundIn);
  }

  /** Calls have no index by token. They are among its agent's records, between its issue and its expiry. */
  private async partsWithToken(jti: string): Promise<Part[]> {
    const issue = await this.rows.findOneBy({ kind: 'token', jti });
    if (!issue?.body) return [];
    const { agent_id, expires_at } = JSON.parse(issue.body) as TokenEntry;
    const parameters = { holder: agent_id, issued: issue.index, expired: await this.firstAt(Date.parse(expires_at)) };
    return [
      { where: "r.kind <> 'decision'" },
      {
        where: "r.kind = 'decision' AND r.agent_id = :holder AND r.index > :issued AND r.index < :expired",
        parameters,
      },
    ];
  }

  /** How many records have committed. */
  async size(): Promise<number> {
    return (await this.dataSource.getRepository(LedgerHead).findOneByOrFail({ only_row: true })).size;
  }

  /** The index before which decisions may have been pruned. */
  async prunedBefore(): Promise<number> {
    const [latest] = (await this.search({ kind: 'prune', order: 'desc', limit: 1 })).items;
    return latest && 'before' in latest ? latest.before : 0;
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

function foundIn(row: StoredRecord): Found {
  if (row.body !== null) return JSON.parse(row.body) as Recorded;
  const { index, time, agent_id, jti, intent_uid, code, money } = row;
  const stamp = { index, time: new Date(time).toISOString(), kind: 'decision', pruned: true } as const;
  return {
    ...stamp,
    agent_id,
    jti,
    intent_uid,
    allowed: code === null,
    code: code ?? undefined,
    charges: chargesIn(money),
  } as Found;
}
