import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DataSource, LessThanOrEqual } from 'typeorm';
import { noteMissedDeadline } from '../../domain/duties/duty.js';
import { SECOND } from '../../lib/time.js';
import { Scheduler } from '../../platform/scheduler.js';
import { DutyEntity } from '../../store/entities/accounts.js';
import { Ledger } from '../../store/ledger/ledger.js';

const BATCH = 1000;

/** Records each duty that passes its deadline, so that the miss is in the ledger even if its agent never calls again. */
@Injectable()
export class Deadlines implements OnApplicationBootstrap {
  constructor(
    private readonly ledger: Ledger,
    private readonly scheduler: Scheduler,
    private readonly dataSource: DataSource,
  ) {}

  onApplicationBootstrap(): void {
    this.scheduler.every(SECOND, 'record missed deadlines', () => this.recordMissed());
  }

  private async recordMissed(): Promise<void> {
    const due = await this.dataSource.getRepository(DutyEntity).find({
      select: { id: true, agent_id: true },
      where: { state: 'pending', due_at: LessThanOrEqual(Date.now()) },
      take: BATCH,
    });
    await Promise.all(due.map(({ agent_id, id }) => this.ledger.run((tx) => noteMissedDeadline(tx, agent_id, id))));
  }
}
