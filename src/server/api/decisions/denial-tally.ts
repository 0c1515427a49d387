import { Injectable, type OnApplicationBootstrap, type OnApplicationShutdown } from '@nestjs/common';
import type { Answer } from '../../../domain/decisions/authorize.js';
import type { TallyEntry } from '../../../domain/decisions/tally.js';
import { MINUTE, SECOND, timestamp } from '../../../lib/time.js';
import { Scheduler } from '../../../platform/scheduler.js';
import { Ledger } from '../../../store/ledger/ledger.js';

const RECORDED_A_MINUTE = 6000;

/** Keeps an agent from filling the disk by being refused: past an allowance, a minute's denials share one record. */
@Injectable()
export class DenialTally implements OnApplicationBootstrap, OnApplicationShutdown {
  private minute = 0;
  private readonly recorded = new Map<string, number>();
  private readonly tallied = new Map<string, TallyEntry>();
  private readonly unwritten: TallyEntry[] = [];

  constructor(
    private readonly ledger: Ledger,
    private readonly scheduler: Scheduler,
  ) {}

  onApplicationBootstrap(): void {
    this.scheduler.every(5 * SECOND, 'write denial tallies', () => this.writeBefore(Date.now()));
  }

  onApplicationShutdown(): Promise<void> {
    return this.writeBefore(Date.now() + MINUTE);
  }

  isPastAllowance(agentId: string): boolean {
    return (this.recorded.get(agentId) ?? 0) >= RECORDED_A_MINUTE;
  }

  /** Counts an answer, once it is final. */
  note({ agent_id, code, record }: Answer): void {
    if (code === null || agent_id === null) return;
    this.turnTo(Date.now());
    if (record !== null) {
      this.recorded.set(agent_id, (this.recorded.get(agent_id) ?? 0) + 1);
      return;
    }
    const tally = this.tallied.get(agent_id) ?? {
      kind: 'tally',
      agent_id,
      minute: timestamp(this.minute),
      denials: {},
    };
    tally.denials[code] = (tally.denials[code] ?? 0) + 1;
    this.tallied.set(agent_id, tally);
  }

  private turnTo(now: number): void {
    if (now < this.minute + MINUTE) return;
    this.unwritten.push(...this.tallied.values());
    this.tallied.clear();
    this.recorded.clear();
    this.minute = now - (now % MINUTE);
  }

  private async writeBefore(now: number): Promise<void> {
    this.turnTo(now);
    const tallies = [...this.unwritten];
    if (!tallies.length) return;
    await this.ledger.run((tx) => tallies.map((tally) => tx.append(tally)));
    this.unwritten.splice(0, tallies.length);
  }
}
