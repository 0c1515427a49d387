import type { DataSource } from 'typeorm';
import { State } from '../core/state/state.js';
import { NotLoaded } from '../core/state/table.js';
import type { Transaction } from '../core/state/transaction.js';
import { SECOND } from '../core/time.js';
import { unavailable } from '../platform/database/outage.js';
import { CommitStatements, MAX_CLOCK_SKEW, type CommitResult } from './commit-statement.js';
import { Group, type Head } from './group.js';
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
  /** The head that the state in memory belongs to. */
  private head: Head | undefined;
  private contendedUntil = 0;
  private readonly statements: CommitStatements;

  constructor(private readonly dataSource: DataSource) {
    this.statements = new CommitStatements(dataSource);
  }

  async write(jobs: readonly Job[]): Promise<void> {
    try {
      await Session.borrow(this.dataSource, (session) => this.writeOn(session, jobs));
    } catch (error) {
      this.adopt(undefined);
      throw error;
    }
    for (const table of [...this.state.usageTables, ...this.state.settledTables]) {
      if (table.held > MOST_ROWS_HELD) table.forget();
    }
  }

  private async writeOn(session: Session, jobs: readonly Job[]): Promise<void> {
    if (this.head && Date.now() >= this.contendedUntil) {
      if (await this.attempt(session, jobs, this.head, false)) return;
    }
    await session.withHeadLocked(async (head) => {
      if (this.head && !isSame(head, this.head)) this.contendedUntil = Date.now() + CONTENTION;
      this.adopt(head);
      if (!(await this.attempt(session, jobs, head, true))) throw new Error('The head moved while it was locked.');
    });
  }

  /** False if the head was not `base`, and then nothing is written and no outcome holds. */
  private async attempt(session: Session, jobs: readonly Job[], base: Head, locked: boolean): Promise<boolean> {
    const group = new Group(this.state, base, Date.now());
    for (let waiting = jobs; waiting.length;) {
      const misses: NotLoaded[] = [];
      waiting = waiting.filter((job) => !runIn(group, job, misses));
      if (misses.length) await session.load(this.state, misses);
    }
    // Answers that write nothing still wait for proof that what they read is current.
    if (!group.records.length) return locked || isSame(await session.readHead(), base);

    const sealed = group.seal();
    const { rows } = await session.client.query<CommitResult>(
      this.statements.for(sealed, this.state.changes, Date.now()),
    );
    const [{ committed, skew }] = rows as [CommitResult];
    if (Math.abs(skew) >= MAX_CLOCK_SKEW) {
      throw unavailable(
        `This server's clock is ${Math.round(skew / SECOND)} s from the database's, so it does not write.`,
      );
    }
    if (!committed) {
      this.state.undoTo(0);
      return false;
    }
    this.state.changes = [];
    this.head = sealed.head;
    return true;
  }

  /** Moves to a head that this process did not write, or to none, and forgets whatever may have changed. */
  private adopt(head: Head | undefined): void {
    const { state, head: before } = this;
    this.head = head;
    state.changes = [];
    if (head && before && isSame(head, before)) return;
    for (const table of state.usageTables) table.forget();
    const onlyTraffic = head && before && head.version === before.version && head.tree.size > before.tree.size;
    if (!onlyTraffic) for (const table of state.settledTables) table.forget();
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

const isSame = (a: Head, b: Head): boolean => a.tree.size === b.tree.size && a.tree.toBytes().equals(b.tree.toBytes());
