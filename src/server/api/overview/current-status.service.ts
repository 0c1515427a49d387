import { Injectable } from '@nestjs/common';
import { DataSource, LessThanOrEqual } from 'typeorm';
import { Enrolments } from '../agents/enrolments.service.js';
import { dutyView } from '../../../domain/duties/duty.js';
import { DAY, timestamp } from '../../../lib/time.js';
import { DutyEntity } from '../../../store/entities/accounts.js';
import { PageQuery } from '../../http/paging.js';
import type { Activity, Overview } from './overview.dto.js';
import { CURSOR } from './sums.js';

const FIRST_FEW = 5;
/** No more than this many requests are ever pending. */
const ONE_PAGE = Object.assign(new PageQuery(), { limit: 1000 });

const FACTS = `
  SELECT size, time, origin, description IS NOT NULL AS service_described,
    (SELECT count(*) FROM intents) AS intents,
    (SELECT count(*) FROM policies) AS policies,
    (SELECT count(*) FROM agents) AS agents,
    coalesce(
      (SELECT true FROM activity WHERE subject = 'code' AND width_ms = ${DAY} AND allowed > 0 ORDER BY start LIMIT 1),
      (SELECT true FROM records WHERE index >= ${CURSOR} AND kind = 'decision' AND code IS NULL ORDER BY index LIMIT 1),
      false) AS call_allowed
  FROM tree_head, (SELECT * FROM services LIMIT 1) AS service`;

type Facts = Overview['setup'] & { size: number; time: number; origin: string };

/** The part of the overview that is about the present. */
@Injectable()
export class CurrentStatus {
  constructor(
    private readonly enrolments: Enrolments,
    private readonly dataSource: DataSource,
  ) {}

  async now(): Promise<Omit<Overview, keyof Activity>> {
    const [{ size, time, origin, ...setup }] = await this.dataSource.query<[Facts]>(FACTS);
    const [duties, overdue] = await this.dataSource.getRepository(DutyEntity).findAndCount({
      where: [{ state: 'violated' }, { state: 'pending', due_at: LessThanOrEqual(Date.now()) }],
      order: { due_at: 'ASC', id: 'ASC' },
      take: FIRST_FEW,
    });
    const { items: waiting } = await this.enrolments.list(ONE_PAGE);
    waiting.sort((a, b) => Date.parse(a.requested_at) - Date.parse(b.requested_at));
    return {
      overdue_duties: { count: overdue, items: duties.map(({ agent_id, duty }) => ({ agent_id, ...dutyView(duty) })) },
      awaiting_approval: { count: waiting.length, items: waiting.slice(0, FIRST_FEW) },
      ledger: { size, latest_at: timestamp(time), origin },
      setup,
    };
  }
}
