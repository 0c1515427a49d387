import { Injectable } from '@nestjs/common';
import { DataSource, In, type Repository } from 'typeorm';
import { chargesIn } from '../../domain/decisions/decision.js';
import type { Recorded } from '../../domain/kernel/record.js';
import type { TokenEntry } from '../../domain/tokens/token.js';
import { mapInSteps } from '../../lib/steps.js';
import { inTurns } from '../../platform/fairness/turns.js';
import { PLAIN_BEARER, RecordEntity } from '../../store/entities/ledger.js';
import { given, type Page, type Sized, sizedPageOf } from '../http/paging.js';
import type { RecordsQuery } from './records.dto.js';
import { Records } from './records.service.js';

/** Of a pruned decision, only what the search columns hold. */
export type Found = Recorded & { pruned?: true };

/** A share of the matching records that one index gives in order. */
interface Part {
  where: string;
  parameters?: object;
}

const ALL: Part[] = [{ where: 'true' }];

// Steps through the index from one value to the next, as there are only a few.
const TRUST_VALUES = `
  WITH RECURSIVE found (trust) AS (
    SELECT min(trust) FROM records WHERE trust <> '${PLAIN_BEARER}'
    UNION ALL
    SELECT (SELECT min(trust) FROM records WHERE trust <> '${PLAIN_BEARER}' AND trust > found.trust) FROM found WHERE trust IS NOT NULL)
  SELECT trust FROM found WHERE trust IS NOT NULL UNION ALL SELECT '${PLAIN_BEARER}'`;

@Injectable()
export class RecordSearch {
  private readonly rows: Repository<RecordEntity>;

  constructor(
    private readonly records: Records,
    dataSource: DataSource,
  ) {
    this.rows = dataSource.getRepository(RecordEntity);
  }

  async search(query: RecordsQuery): Promise<Page<Found>> {
    const { agent_id, kind, jti, intent_uid, allowed, after } = query;
    const newestFirst = query.order === 'desc';
    const span = await this.records.spanOf(query);
    if (after !== undefined && newestFirst) span.end = Math.min(span.end, after);
    else if (after !== undefined) span.start = Math.max(span.start, after + 1);

    const [byToken, byTrust] = [await this.partsByToken(jti), await this.partsByTrust(query)];
    const findIn = (parts: Part[], take: number): Promise<Sized<number>[]> => {
      const search = this.rows
        .createQueryBuilder('r')
        .select('r.index', 'cursor')
        .addSelect('coalesce(octet_length(r.body), 0)', 'bytes')
        .where(given({ agent_id, kind, jti, intent_uid }))
        .andWhere('r.index >= :start AND r.index < :end', span);
      for (const { where, parameters } of parts) search.andWhere(where, parameters);
      if (allowed !== undefined)
        search.andWhere(allowed ? "r.kind = 'decision' AND r.code IS NULL" : 'r.code IS NOT NULL');
      return search
        .orderBy('r.index', newestFirst ? 'DESC' : 'ASC')
        .limit(take)
        .getRawMany<Sized<number>>();
    };
    const measure = async (take: number): Promise<Sized<number>[]> => {
      const found: Sized<number>[] = [];
      // One after another, so that a search takes one connection.
      for (const one of byToken) for (const other of byTrust) found.push(...(await findIn([one, other], take)));
      return found.sort((a, b) => (newestFirst ? b.cursor - a.cursor : a.cursor - b.cursor));
    };
    const load = (indexes: number[]): Promise<RecordEntity[]> =>
      this.rows.find({ where: { index: In(indexes) }, order: { index: newestFirst ? 'DESC' : 'ASC' } });
    const { items, next } = await sizedPageOf(query, measure, load);
    return { items: await inTurns(mapInSteps(items, foundIn)), next };
  }

  /** Calls have no index by token. They are among its agent's records, between its issue and its expiry. */
  private async partsByToken(jti: string | undefined): Promise<Part[]> {
    if (jti === undefined) return ALL;
    const issue = await this.rows.findOneBy({ kind: 'token', jti });
    if (!issue?.body) return [];
    const { agent_id, expires_at } = JSON.parse(issue.body) as TokenEntry;
    const parameters = {
      holder: agent_id,
      issued: issue.index,
      expired: await this.records.firstAt(Date.parse(expires_at)),
    };
    return [
      { where: "r.kind <> 'decision'" },
      {
        where: "r.kind = 'decision' AND r.agent_id = :holder AND r.index > :issued AND r.index < :expired",
        parameters,
      },
    ];
  }

  private async partsByTrust({ declared, verified, attested, integrity }: RecordsQuery): Promise<Part[]> {
    const wanted = Object.entries(given({ declared, verified, attested, integrity })).map((tag) => tag.join(':'));
    if (!wanted.length) return ALL;
    return (await this.rows.query<{ trust: string }[]>(TRUST_VALUES))
      .filter(({ trust }) => wanted.every((tag) => trust.split(',').includes(tag)))
      .map((parameters) => ({ where: 'r.trust = :trust', parameters }));
  }
}

function foundIn(row: RecordEntity): Found {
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
