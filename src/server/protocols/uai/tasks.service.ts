import {
  Injectable,
  type BeforeApplicationShutdown,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
} from '@nestjs/common';
import { recordUnderIdempotencyKey } from '../../../domain/decisions/authorize.js';
import { Refusal } from '../../../lib/refusal.js';
import { MINUTE, SECOND } from '../../../lib/time.js';
import { Decisions } from '../../api/decisions/decisions.service.js';
import { SMALL_ANSWER } from '../../execution/answer-body.js';
import { Executor } from '../../execution/executor.service.js';
import { retryWhileBusy } from '../../../platform/fairness/allowance.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { Scheduler } from '../../../platform/scheduler.js';
import { Allowance, type Lease } from '../../../platform/fairness/allowance.js';
import { senderNamed } from '../../../platform/fairness/sender.js';
import { log } from '../../../platform/log.js';
import { Codec } from './codec.service.js';
import { type Lapsed, LEASE, MessageStore, type Task } from './message-store.js';
import type { MessageOutcome } from '../../../store/entities/uai.js';

/** Async tasks that one replica runs at a time. One agent gets half of them at most. */
const SLOTS = 64;

const INTERRUPTED =
  'The server stopped during this call, so the backend may or may not have acted. It is not run again, and its price ' +
  'is credited unless the backend reported success.';

/** Sees that each allowed call is run once or credited, whenever a replica stops. */
@Injectable()
export class Tasks implements OnApplicationBootstrap, BeforeApplicationShutdown, OnApplicationShutdown {
  /** The work on each row that this replica holds. */
  private readonly leased = new Map<string, Promise<unknown>>();
  /** The agent of each async task that is running. */
  private readonly background = new Map<Promise<void>, string>();
  /** Held only until an answer is stored, so no slow agent can keep it from being freed. */
  private readonly answers = new Allowance(128 * 2 ** 20, "the 128 MiB for backends' answers that are not yet stored");
  private filling: Promise<void> | undefined;
  private woken = false;
  private stopping = false;
  private heartbeat: NodeJS.Timeout | undefined;

  constructor(
    private readonly store: MessageStore,
    private readonly codec: Codec,
    private readonly executor: Executor,
    private readonly decisions: Decisions,
    private readonly ledger: Ledger,
    private readonly scheduler: Scheduler,
  ) {}

  onApplicationBootstrap(): void {
    // Not a scheduled job, as it must go on while a shutdown waits for calls to end.
    this.heartbeat = setInterval(() => {
      if (this.leased.size) this.store.renew([...this.leased.keys()]).catch(warn);
    }, LEASE / 5).unref();
    this.scheduler.every(SECOND, 'run and recover UAI-1 tasks', async () => {
      this.wake();
      await Promise.all((await this.store.takeLapsed()).map((row) => this.recover(row)));
    });
    this.scheduler.every(MINUTE, 'sweep UAI-1 messages', async () => {
      while (!this.scheduler.stopping && (await this.store.sweep()));
    });
  }

  /** Waits for the tasks that are running, and leaves the queue to the next replica. */
  async beforeApplicationShutdown(): Promise<void> {
    this.stopping = true;
    while (this.filling || this.background.size) await Promise.all([this.filling, ...this.background.keys()]);
  }

  onApplicationShutdown(): void {
    clearInterval(this.heartbeat);
  }

  /** Keeps a row's lease during `work`. If that leaves the row unfinished, the lease lapses and it is recovered. */
  async holding<Value>(taskId: string, work: () => Promise<Value>): Promise<Value> {
    const done = work();
    this.leased.set(taskId, done);
    try {
      return await done;
    } finally {
      this.leased.delete(taskId);
    }
  }

  /** If this replica holds the row, it settles when the work on it has ended, in whatever way. */
  workOn(taskId: string): Promise<unknown> | undefined {
    return this.leased.get(taskId)?.catch(() => undefined);
  }

  /** Forwards a call whose row this replica has moved to `running`. */
  async run(task: Task): Promise<MessageOutcome> {
    const { task_id, thread, ...call } = task;
    const sender = senderNamed('agent', call.agent_id);
    let lease: Lease | undefined;
    try {
      const makeRoom = (bytes: number): Promise<Lease> => this.answers.take(sender, bytes);
      const reply = await this.executor.forward({ ...call, traceparent: thread.traceparent }, makeRoom);
      lease = reply.lease;
      const result = await retryWhileBusy(() => this.codec.encode(sender, reply));
      lease?.resize(reply.body.length + result.bytes);
      return await this.end(task, result);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // The executor gives up on a credit that it cannot record. The task must not end without it.
      await this.credit(call.record);
      return await this.end(task, { failure: error.message });
    } finally {
      lease?.release();
    }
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

  private async end(task: Task, outcome: MessageOutcome): Promise<MessageOutcome> {
    if (!(await this.store.end(task, 'running', outcome))) return { failure: INTERRUPTED };
    // A large result is read back in parts, at the pace of its reader.
    return 'bytes' in outcome && outcome.bytes > SMALL_ANSWER ? { ...outcome, result: undefined } : outcome;
  }

  private async fillSlots(): Promise<void> {
    while (this.woken && !this.stopping && this.background.size < SLOTS) {
      this.woken = false;
      const held = new Map<string, number>();
      for (const agentId of this.background.values()) held.set(agentId, (held.get(agentId) ?? 0) + 1);
      for (const task of await this.store.claim(SLOTS - this.background.size, held)) {
        // One claim gives an agent only a few.
        this.woken = true;
        const done: Promise<void> = this.holding(task.task_id, () => this.run(task))
          .catch(warn)
          .then(() => {
            this.background.delete(done);
            this.wake();
          });
        this.background.set(done, task.agent_id);
      }
    }
  }

  private async recover(row: Lapsed): Promise<void> {
    const { task_id, agent_id, api_key_id, record } = row;
    if (record !== null) {
      await this.credit(record);
      await this.store.end(row, 'abandoned', { failure: INTERRUPTED });
      return;
    }
    // It was never forwarded, so its id is freed. Only the ledger knows whether it was charged.
    const decision = await this.ledger.run(
      (view) => recordUnderIdempotencyKey(view, api_key_id ?? undefined, agent_id, task_id),
      agent_id,
    );
    if (decision !== undefined) await this.credit(decision);
    await this.store.release({ task_id, state: 'abandoned' });
  }
}

const warn = (err: unknown): void => log.warn({ err }, 'A step of a UAI-1 task failed. The task will be recovered.');
