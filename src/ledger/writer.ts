import type { DataSource } from 'typeorm';
import { NotLoaded } from '../core/state/table.js';
import type { Transaction } from '../core/state/transaction.js';
import { SECOND } from '../core/time.js';
import { refuseSkew } from '../platform/database/clock.js';
import { metrics } from '../platform/metrics.js';
import { CommitStatements, type CommitResult } from './commit-statement.js';
import { Group, isSameHead, type Head } from './group.js';
import { Memory } from './memory.js';
import { Session, type Confirmation } from './session.js';

/** A command, with what came of its latest run. */
export interface Job {
  command: (tx: Transaction) => unknown;
  failed: boolean;
  outcome: unknown;
}

/** After losing a race for the head, or presuming wrongly, a replica takes the careful way for this long. */
const CAUTION = SECOND;

/** Runs one group of commands and commits it. Their outcomes hold only if `write` resolves. */
export class Writer {
  private readonly memory = new Memory();
  /** The head that the state in memory belongs to. */
  private head: Head | undefined;
  /** The latest head that is known to have committed. To write below it would fork the ledger. */
  private committed: Head | undefined;
  private locksUntil = 0;
  private loadsMarksUntil = 0;
  private readonly statements: CommitStatements;

  constructor(private readonly dataSource: DataSource) {
    this.statements = new CommitStatements(dataSource);
  }

  /** Whether the tables of totals are behind the records. A group of no commands brings them up to date. */
  get isBehind(): boolean {
    return !this.memory.backlog.isEmpty;
  }

  async write(jobs: readonly Job[]): Promise<void> {
    try {
      await Session.borrow(this.dataSource, (session) => this.writeOn(session, jobs));
    } catch (error) {
      this.memory.forget();
      this.head = undefined;
      if (Session.stopsNaming(error)) return this.write(jobs);
      throw error;
    }
    this.committed = this.head;
    this.memory.trim();
  }

  private async writeOn(session: Session, jobs: readonly Job[]): Promise<void> {
    if (this.head && Date.now() >= this.locksUntil) {
      if (await this.attempt(session, jobs, this.head, false)) return;
    }
    await session.withHeadLocked(this.committed, async (head) => {
      if (!this.head || !isSameHead(head, this.head)) await this.takeOver(session, head);
      if (!(await this.attempt(session, jobs, head, true))) throw new Error('The head moved while it was locked.');
    });
  }

  /**
   * False if the head was not `base`, and then nothing is written and no outcome holds.
   * Nearly every signature and idempotency key is new. So commands presume that, and the commit confirms it.
   */
  private async attempt(
    session: Session,
    jobs: readonly Job[],
    base: Head,
    locked: boolean,
    presumes = Date.now() >= this.loadsMarksUntil,
  ): Promise<boolean> {
    const { state } = this.memory;
    const presumedAbsent = new Set<string>();
    state.marks.presumedAbsent = presumes ? presumedAbsent : undefined;
    const group = new Group(state, base, Date.now());
    for (let waiting = jobs; waiting.length;) {
      const misses: NotLoaded[] = [];
      waiting = waiting.filter((job) => !runIn(group, job, misses));
      if (misses.length) await session.load(state, misses);
    }

    const markIds = [...presumedAbsent];
    const onlyReads = jobs.length > 0 && !group.records.length;
    if (onlyReads && locked && !markIds.length) return true;
    // Answers that write nothing still wait for proof that what they read is current.
    const { holds, marked } = onlyReads
      ? await session.confirm(base, markIds)
      : await this.commit(session, group, markIds, locked || !jobs.length);
    if (!marked) return holds;
    this.loadsMarksUntil = Date.now() + CAUTION;
    return this.attempt(session, jobs, base, locked, false);
  }

  /** With `settles`, no totals are left behind, as they would be for another replica to read. */
  private async commit(session: Session, group: Group, markIds: string[], settles: boolean): Promise<Confirmation> {
    const { state, backlog, isFull } = this.memory;
    const plan = backlog.plan(state.changes, group.base.tree.size, group.now, settles || isFull);
    const sealed = group.seal(plan.behindFrom);
    const { rows } = await session.prepared<CommitResult>(
      this.statements.for(sealed, plan.writes, markIds, Date.now()),
    );
    const [result] = rows as [CommitResult];
    refuseSkew(result.skew);
    if (result.holds) {
      this.head = sealed.head;
      plan.confirm();
      state.changes.length = 0;
    } else state.undoTo(0);
    return result;
  }

  /** Moves to a head that this process did not write. */
  private async takeOver(session: Session, head: Head): Promise<void> {
    if (this.head) {
      this.locksUntil = Date.now() + CAUTION;
      metrics.takeovers.inc();
    }
    await this.memory.moveTo(head, this.head, session);
    this.head = head;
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
