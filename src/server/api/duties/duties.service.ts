import { Injectable } from '@nestjs/common';
import { DataSource, type Repository } from 'typeorm';
import { dutyView, type DutyView, fulfilDuty } from '../../../domain/duties/duty.js';
import { Refusal } from '../../../lib/refusal.js';
import { DutyEntity } from '../../../store/entities/accounts.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { mapPage, type Page, pageBy } from '../../http/paging.js';
import type { DutiesQuery } from './duties.dto.js';

export type AgentDuty = DutyView & { agent_id: string };

@Injectable()
export class Duties {
  private readonly rows: Repository<DutyEntity>;

  constructor(
    private readonly ledger: Ledger,

    dataSource: DataSource,
  ) {
    this.rows = dataSource.getRepository(DutyEntity);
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
}
