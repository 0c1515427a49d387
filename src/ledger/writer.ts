import type { DataSource } from 'typeorm';
import { applyTotals } from '../core/state/apply-usage.js';
import { State } from '../core/state/state.js';
import { NotLoaded } from '../core/state/table.js';
import type { Transaction } from '../core/state/transaction.js';
import { SECOND } from '../core/time.js';
import { refuseSkew } from '../platform/database/clock.js';
import { metrics } from '../platform/metrics.js';
import { Backlog } from './backlog.js';
import { CommitStatements, type CommitResult } from './commit-statement.js';
import { Group, isSameHead, type Head } from './group.js';
import { Session } from './session.js';

/** A command, with what came of its latest run. */
export interface Job {
  command: (tx: Transaction) => unknown;
  failed: boolean;
  outcome: unknown;
}

/** After losing a race for the head, a replica locks it for this long instead of racing again. */
const CONTENTION = SECOND;
const MOST_ROWS_HELD = 250_000;

/** Runs one group of commands and commits it. Their outcomes hold only if `write` resolves. */
export class Writer {
  private readonly state = new State(false);
  private readonly backlog = new Backlog(this.state);
  /** The head that the state in memory belongs to. */
  private head: Head | undefined;
  /** The latest head that is known to have committed. To write below it would fork the ledger. */
  private committed: Head | undefined;
  private contendedUntil = 0;
  private readonly statements: CommitStatements;

  constructor(private readonly dataSource: DataSource) {
    this.statements = new CommitStatements(dataSource);
  }

  /** Whether the tables of totals are behind the records. A group of no commands brings them up to date. */
  get isBehind(): boolean {
    return this.backlog.behindFrom !== undefined;
  }

  async write(jobs: readonly Job[]): Promise<void> {
    try {
      await Session.borrow(this.dataSource, (session) => this.writeOn(session, jobs));
    } catch (error) {
      this.forget(true);
      this.head = undefined;
      if (Session.stopsNaming(error)) return this.write(jobs);
      throw error;
    }
    this.committed = this.head;
    if (this.isBehind) return;
    for (const table of this.state.tables) if (table.held > MOST_ROWS_HELD) table.forget();
  }

  private async writeOn(session: Session, jobs: readonly Job[]): Promise<void> {
    if (this.head && Date.now() >= this.contendedUntil) {
      if (await this.attempt(session, jobs, this.head, false)) return;
    }
    await session.withHeadLocked(this.committed, async (head) => {
      if (!this.head || !isSameHead(head, this.head)) await this.takeOver(session, head);
      if (!(await this.attempt(session, jobs, head, true))) throw new Error('The head moved while it was locked.');
    });
  }

  /** False if the head was not `base`, and then nothing is written and no outcome holds. */
  private async attempt(session: Session, jobs: readonly Job[], base: Head, locked: boolean): Promise<boolean> {
    const { state, backlog } = this;
    const group = new Group(state, base, Date.now());
    for (let waiting = jobs; waiting.length;) {
      const misses: NotLoaded[] = [];
      waiting = waiting.filter((job) => !runIn(group, job, misses));
      if (misses.length) await session.load(state, misses);
    }
    // Answers that write nothing still wait for proof that what they read is current.
    if (jobs.length && !group.records.length) return locked || isSameHead(await session.readHead(), base);

    // Nothing is left behind for another replica to read, or when rows are about to be dropped from memory.
    const settles = locked || !jobs.length || state.tables.some(({ held }) => held > MOST_ROWS_HELD);
    const changes = backlog
      .hold(state.changes.splice(0), base.tree.size, group.now)
      .concat(backlog.release(settles ? Infinity : group.now));
    const sealed = group.seal(backlog.behindFrom);
    const { rows } = await session.prepared<CommitResult>(this.statements.for(sealed, changes, Date.now()));
    const [{ committed, skew }] = rows as [CommitResult];
    refuseSkew(skew);
    if (committed) this.head = sealed.head;
    else for (const change of changes.reverse()) change.table.restore(change);
    return committed;
  }

  /** Moves to a head that this process did not write. */
  private async takeOver(session: Session, head: Head): Promise<void> {
    const { state, head: before } = this;
    if (before) {
      this.contendedUntil = Date.now() + CONTENTION;
      metrics.takeovers.inc();
    }
    this.forget(!before || head.version !== before.version || head.tree.size <= before.tree.size);
    this.head = head;

    const records = await session.recordsWithTotals(head.settled, head.tree.size);
    const agents = [...new Set(records.map(({ agent_id }) => agent_id))];
    await session.load(
      state,
      state.totalsTables.flatMap((table) => agents.map((agent) => new NotLoaded(table, agent))),
    );
    for (const record of records) applyTotals(state, record);
    this.backlog.hold(state.changes.splice(0), head.settled, 0);
  }

  /** Forgets what traffic can have changed, or everything. */
  private forget(everything: boolean): void {
    const { state } = this;
    state.changes.length = 0;
    this.backlog.release(Infinity);
    for (const table of everything ? state.tables : state.usageTables) table.forget();
  }
}

/** False if the job must run again once its miss is loaded. */
function runIn(group: Group, job: Job, misses: NotLoaded[]): boolean {
  try {
    job.outcome = group.attempt(job.command);
    job.failed = false;
  } catch (error) {
    if (error instanceof NotLoaded) {
      misses.push(error);
      return false;
    }
    job.outcome = error;
    job.failed = true;
  }
  return true;
}
