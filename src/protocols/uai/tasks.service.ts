import {
  Injectable,
  type BeforeApplicationShutdown,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
} from '@nestjs/common';
import { recordOfRepeat } from '../../core/authority/calls.js';
import { Refusal } from '../../core/refusal.js';
import { MINUTE, SECOND } from '../../core/time.js';
import { resultOf } from '../../core/uai/result.js';
import { Decisions } from '../../decisions/decisions.service.js';
import { Executor } from '../../execution/executor.service.js';
import { Ledger } from '../../ledger/ledger.js';
import { Chores } from '../../platform/database/chores.js';
import { log } from '../../platform/log.js';
import { LEASE, MessageStore, type Task } from './message-store.js';
import type { Outcome, StoredMessage } from './message.entity.js';

/** Async tasks that one replica runs at a time. */
const SLOTS = 32;

const INTERRUPTED =
  'The server stopped during this call, so the backend may or may not have acted. It is not run again, and its price ' +
  'is credited unless the backend reported success.';

/** Sees that each allowed call is run once or credited, whenever a replica stops. */
@Injectable()
export class Tasks implements OnApplicationBootstrap, BeforeApplicationShutdown, OnApplicationShutdown {
  private readonly leased = new Set<string>();
  private readonly background = new Set<Promise<void>>();
  private filling: Promise<void> | undefined;
  private woken = false;
  private stopping = false;
  private heartbeat: NodeJS.Timeout | undefined;

  constructor(
    private readonly store: MessageStore,
    private readonly executor: Executor,
    private readonly decisions: Decisions,
    private readonly ledger: Ledger,
    private readonly chores: Chores,
  ) {}

  onApplicationBootstrap(): void {
    // Not a chore, as it must go on while a shutdown waits for calls to end.
    this.heartbeat = setInterval(() => {
      if (this.leased.size) this.store.renew([...this.leased]).catch(warn);
    }, LEASE / 5).unref();
    this.chores.every(SECOND, 'run and recover UAI-1 tasks', async () => {
      this.wake();
      await Promise.all((await this.store.takeLapsed()).map((row) => this.recover(row)));
    });
    this.chores.every(MINUTE, 'sweep UAI-1 messages', async () => {
      while (!this.chores.stopping && (await this.store.sweep()));
    });
  }

  /** Waits for the tasks that are running, and leaves the queue to the next replica. */
  async beforeApplicationShutdown(): Promise<void> {
    this.stopping = true;
    while (this.filling || this.background.size) await Promise.all([this.filling, ...this.background]);
  }

  onApplicationShutdown(): void {
    clearInterval(this.heartbeat);
  }

  /** Keeps a row's lease during `work`. If that leaves the row unfinished, the lease lapses and it is recovered. */
  async holding<Value>(taskId: string, work: () => Promise<Value>): Promise<Value> {
    this.leased.add(taskId);
    try {
      return await work();
    } finally {
      this.leased.delete(taskId);
    }
  }

  /** Forwards a call whose row this replica has moved to `running`. */
  async run({ task_id, thread, ...call }: Task): Promise<Outcome> {
    let outcome: Outcome;
    try {
      const { status, contentType, body } = await this.executor.forward({ ...call, traceparent: thread.traceparent });
      outcome = { result: resultOf(status, contentType, body) };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // The executor gives up on a credit that it cannot record. The task must not end without it.
      await this.credit(call.record);
      outcome = { failure: error.message };
    }
    return (await this.store.end(task_id, 'running', outcome)) ? outcome : { failure: INTERRUPTED };
  }

  /** Looks for queued tasks now. */
  wake(): void {
    this.woken = true;
    this.filling ??= this.fillSlots()
      .catch(warn)
      .finally(() => (this.filling = undefined));
  }

  /** The ledger credits a call once. It refuses if the outcome is reported already, or is too old to change. */
  async credit(record: number): Promise<void> {
    try {
      await this.decisions.reportOutcome({ record, outcome: 'failed' });
    } catch (error) {
      if (!(error instanceof Refusal) || (error.code !== 'conflict' && error.code !== 'pruned')) throw error;
    }
  }

  private async fillSlots(): Promise<void> {
    while (this.woken && !this.stopping && this.background.size < SLOTS) {
      this.woken = false;
      for (const task of await this.store.claim(SLOTS - this.background.size)) {
        const done: Promise<void> = this.holding(task.task_id, () => this.run(task))
          .catch(warn)
          .then(() => {
            this.background.delete(done);
            this.wake();
          });
        this.background.add(done);
      }
    }
  }

  private async recover({ task_id, agent_id, api_key_id, record }: StoredMessage): Promise<void> {
    if (record !== null) {
      await this.credit(record);
      await this.store.end(task_id, 'abandoned', { failure: INTERRUPTED });
      return;
    }
    // It was never forwarded, so its id is freed. Only the ledger knows whether it was charged.
    const decision = await this.ledger.read((view) => recordOfRepeat(view, api_key_id ?? undefined, agent_id, task_id));
    if (decision !== undefined) await this.credit(decision);
    await this.store.release(task_id, 'abandoned');
  }
}

const warn = (err: unknown): void => log.warn({ err }, 'A step of a UAI-1 task failed. The task will be recovered.');
