import { allTargets } from '../../domain/catalog/targets.js';
import { PolicyCache, PolicyNotLoaded } from '../../domain/kernel/policy-cache.js';
import type { Transaction, View } from '../../domain/kernel/state.js';
import { NotLoaded } from '../../domain/kernel/table.js';
import type { Target } from '../../domain/terms/call.js';
import { Refusal } from '../../lib/refusal.js';
import { SECOND } from '../../lib/time.js';
import { FairQueue } from '../../platform/fairness/fair-queue.js';
import { noteLiveCall } from '../../platform/fairness/turns.js';
import { log } from '../../platform/log.js';
import { metrics, watchQueue } from '../../platform/metrics.js';
import { isOutage, unavailable } from '../../platform/outage.js';
import { messageOf } from '../../platform/startup-error.js';
import { type LedgerStore, ValueRefused } from './ledger-store.js';
import { type QueuedCommand, Writer } from './writer.js';

/** Whose turn a command takes: an agent's, by its id, or one of these. */
export type Owner = string | symbol;
/** The service's own changes, and its checks of keys. */
const SERVICE = Symbol('service');
/** All that is asked for a page or a report. Together they take no more turns than one agent. */
const READERS = Symbol('readers');
/** All who have yet to show who they are. */
export const STRANGERS = Symbol('strangers');

/** Where commands' policies come from. */
export interface PolicySource {
  readonly policyCache: PolicyCache;
  /** Gives something that keeps the policy in the cache for as long as it is held. */
  load(miss: PolicyNotLoaded, targets: () => Promise<readonly Target[]>): Promise<object>;
}

interface Waiting extends QueuedCommand {
  owner: Owner;
  /** Policies that were loaded for it, held so that loading the next cannot drop them. */
  loaded?: object[];
  resolve(result: never): void;
  reject(error: unknown): void;
}

const MOST_IN_GROUP = 1000;
const MOST_WAITING = 10_000;
const ROWS_IN_COMMAND = 250;
/** How soon after the last call the backlog is flushed, in milliseconds. */
const IDLE = 100;
/**
 * How long after a failed commit an empty one is tried. Even a full disk may take that, so it must not be tried at
 * once.
 */
const TRIAL_DELAY = 3 * SECOND;

/** The only way to read or change the state. What arrives during one commit goes into the next. */
export class Ledger {
  /** How many groups this process has seen through. Background work watches it, to give way to live calls. */
  commits = 0;
  private readonly writer: Writer;
  private readonly queue = new FairQueue<Owner, Waiting>(MOST_WAITING);
  private draining: Promise<void> | undefined;
  private readonly idle = setTimeout(() => void (this.draining ??= this.drain()), IDLE).unref();
  /** When a commit last failed, unless one has succeeded since. */
  private failedAt: number | undefined;
  private wantsTrialCommit = false;

  /** `policies` may be left out where no command needs a policy. */
  constructor(
    store: LedgerStore,
    private readonly policies?: PolicySource,
  ) {
    this.writer = new Writer(store, policies?.policyCache ?? new PolicyCache());
    watchQueue(this.queue);
  }

  /** Gives the command's result or error only once its records are on disk, or what it read is known current. */
  run<Result>(command: (tx: Transaction) => Result, owner: Owner = SERVICE): Promise<Result> {
    return new Promise((resolve, reject) =>
      this.enqueue({ run: command, owner, status: 'postponed', outcome: undefined, resolve, reject }),
    );
  }

  /**
   * For what is not on the path of a live call. The result must not be a live part of the state, such as a partition,
   * because later commands change those.
   */
  read<Result>(query: (view: View) => Result): Promise<Result> {
    return this.run(query, READERS);
  }

  /** Runs a query for each row of a page, and loads together whatever they miss. */
  async readEach<Row, Item>(
    { items, next }: { items: Row[]; next: string | null },
    query: (view: View, row: Row) => Item,
  ): Promise<{ items: Item[]; next: string | null }> {
    const found: Item[] = [];
    while (found.length < items.length) {
      const rows = items.slice(found.length, found.length + ROWS_IN_COMMAND);
      found.push(...(await this.read((view) => mapLoading(rows, (row) => query(view, row)))));
    }
    return { items: found, next };
  }

  /**
   * Refuses unless the ledger can be read and, if its last commit failed, written again. It locks nothing otherwise.
   */
  async checkReady(): Promise<void> {
    this.wantsTrialCommit = this.failedAt !== undefined && Date.now() - this.failedAt >= TRIAL_DELAY;
    await this.run(() => undefined);
    if (this.failedAt !== undefined)
      throw unavailable("The ledger's last commit failed. The server's log has the cause.");
  }

  async onApplicationShutdown(): Promise<void> {
    await this.draining;
    await (this.draining ??= this.drain());
    clearTimeout(this.idle);
  }

  private enqueue(command: Waiting): void {
    if (this.queue.push(command.owner, command)) this.draining ??= this.drain();
    else
      command.reject(
        unavailable(
          `The server is overloaded: this caller has its share of the ${MOST_WAITING} commands that may wait. Try again shortly.`,
        ),
      );
  }

  private async drain(): Promise<void> {
    // Requests that the event loop has already received join the first group.
    await new Promise(setImmediate);
    if (!this.queue.size && this.writer.isBehind) await this.commit([], this.writer.flush());
    while (this.queue.size) {
      if (this.wantsTrialCommit) await this.commit([]);
      this.wantsTrialCommit = false;
      if (this.queue.size) await this.commit(this.queue.take(MOST_IN_GROUP));
    }
    this.draining = undefined;
    if (this.writer.isBehind) this.idle.refresh();
  }

  private async commit(commands: Waiting[], writing?: Promise<void>): Promise<void> {
    const start = performance.now();
    try {
      await (writing ?? this.writer.write(commands));
    } catch (error) {
      await this.recover(commands, error);
      return;
    }
    this.commits++;
    if (this.writer.triedToCommit) {
      this.failedAt = undefined;
      noteLiveCall();
    }
    const done = commands.filter(({ status }) => status !== 'postponed');
    if (done.length < commands.length) this.putBack(commands.filter(({ status }) => status === 'postponed'));
    metrics.groupSize.observe(done.length);
    metrics.groupTime.observe((performance.now() - start) / SECOND);
    // The next group is sent first, so that the database works on it while these are answered.
    if (this.queue.size) setImmediate(() => this.answer(done));
    else this.answer(done);
  }

  private putBack(commands: Waiting[]): void {
    this.queue.putBack(commands, ({ owner }) => owner);
  }

  private answer(commands: Waiting[]): void {
    for (const command of commands) {
      if (command.status === 'returned') command.resolve(command.outcome as never);
      else if (command.outcome instanceof PolicyNotLoaded) void this.runWhenLoaded(command, command.outcome);
      else command.reject(command.outcome);
    }
  }

  /** Reading a policy can take seconds, so only the commands that need it wait. */
  private async runWhenLoaded(command: Waiting, miss: PolicyNotLoaded): Promise<void> {
    try {
      if (!this.policies) throw new Error('This ledger loads no policy.');
      const loaded = await this.policies.load(miss, () => this.run(({ state }) => allTargets(state)));
      (command.loaded ??= []).push(loaded);
      this.enqueue(command);
    } catch (error) {
      command.reject(error);
    }
  }

  private async recover(commands: Waiting[], error: unknown): Promise<void> {
    if (error instanceof ValueRefused && commands.length) return this.isolate(commands, error);
    if (this.writer.triedToCommit) this.failedAt = Date.now();
    // Nobody knows whether the commit happened, so its commands are never run again.
    const isAway = error instanceof Refusal || isOutage(error);
    metrics.failedGroups.inc();
    log.warn(`A commit failed: ${messageOf(error)}`);
    const refusal = isAway && !(error instanceof Refusal) ? unavailable() : error;
    for (const command of [...commands, ...(isAway ? this.queue.take() : [])]) command.reject(refusal);
  }

  /** One command is at fault, and halving the group finds it. An owner with many such commands delays only itself. */
  private async isolate(commands: Waiting[], error: ValueRefused): Promise<void> {
    const owners = [...new Set(commands.map(({ owner }) => owner))];
    if (owners.length > 1) {
      const first = new Set(owners.slice(0, owners.length >> 1));
      await this.commit(commands.filter(({ owner }) => first.has(owner)));
      await this.commit(commands.filter(({ owner }) => !first.has(owner)));
    } else if (commands.length > 1) {
      this.putBack(commands.splice(commands.length >> 1));
      await this.commit(commands);
    } else commands[0]?.reject(error);
  }
}

/** Like `map`, but it goes on past a row that is not cached, and throws all the misses at the end. */
function mapLoading<Row, Item>(rows: readonly Row[], query: (row: Row) => Item): Item[] {
  const misses: NotLoaded[] = [];
  const items = rows.flatMap((row) => {
    try {
      return [query(row)];
    } catch (error) {
      if (!(error instanceof NotLoaded)) throw error;
      misses.push(error);
      return [];
    }
  });
  if (misses[0]) throw new NotLoaded(misses[0].table, misses[0].partition, misses);
  return items;
}
