import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DataSource, LessThanOrEqual, type Repository } from 'typeorm';
import { dutyView, fulfilDuty, noteMissedDeadline, type DutyView } from '../core/authority/duties.js';
import { Refusal } from '../core/refusal.js';
import { SECOND } from '../core/time.js';
import { Ledger } from '../ledger/ledger.js';
import { Chores } from '../platform/database/chores.js';
import { mapPage, pageBy, type Page } from '../platform/http/paging.js';
import type { DutiesQuery } from './duties.dto.js';
import { Duty } from './duty.entity.js';

export type AgentDuty = DutyView & { agent_id: string };

const SWEEP_BATCH = 1000;

@Injectable()
export class Duties implements OnApplicationBootstrap {
  private readonly rows: Repository<Duty>;

  constructor(
    private readonly ledger: Ledger,
    private readonly chores: Chores,
    dataSource: DataSource,
  ) {
    this.rows = dataSource.getRepository(Duty);
  }

  onApplicationBootstrap(): void {
    this.chores.every(SECOND, 'record missed deadlines', () => this.recordMissedDeadlines());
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
