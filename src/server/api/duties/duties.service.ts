import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DataSource, LessThanOrEqual, type Repository } from 'typeorm';
import { dutyView, fulfilDuty, noteMissedDeadline, type DutyView } from '../../../domain/duties/duty.js';
import { Refusal } from '../../../lib/refusal.js';
import { SECOND } from '../../../lib/time.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { Scheduler } from '../../../platform/scheduler.js';
import { mapPage, pageBy, type Page } from '../../http/paging.js';
import type { DutiesQuery } from './duties.dto.js';
import { DutyEntity } from '../../../store/entities/accounts.js';

export type AgentDuty = DutyView & { agent_id: string };

const SWEEP_BATCH = 1000;

@Injectable()
export class Duties implements OnApplicationBootstrap {
  private readonly rows: Repository<DutyEntity>;

  constructor(
    private readonly ledger: Ledger,
    private readonly scheduler: Scheduler,
    dataSource: DataSource,
  ) {
    this.rows = dataSource.getRepository(DutyEntity);
  }

  onApplicationBootstrap(): void {
    this.scheduler.every(SECOND, 'record missed deadlines', () => this.recordMissedDeadlines());
  }

  async list(query: DutiesQuery): Promise<Page<AgentDuty>> {
    const page = await pageBy(this.rows, 'id', query, { agent_id: query.agent_id, state: query.state });
    return mapPage(page, ({ agent_id, duty }) => ({ agent_id, ...dutyView(duty) }));
  }

  async confirm(id: string, evidence: unknown, by: string): Promise<AgentDuty> {
    const row = await this.rows.findOneBy({ id });
    if (!row) throw new Refusal('not_found', `There is no duty "${id}".`);
    const { agent_id } = row;
    return { agent_id, ...dutyView(await this.ledger.run((tx) => fulfilDuty(tx, agent_id, id, evidence, by))) };
  }

  /** So that a missed deadline is in the ledger even if its agent never calls again. */
  private async recordMissedDeadlines(): Promise<void> {
    const due = await this.rows.find({
      where: { state: 'pending', due_at: LessThanOrEqual(Date.now()) },
      take: SWEEP_BATCH,
    });
    await Promise.all(due.map(({ agent_id, id }) => this.ledger.run((tx) => noteMissedDeadline(tx, agent_id, id))));
  }
}
