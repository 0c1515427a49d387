/** postgres-store.ts over a database in memory. Other processes run before and after each statement. */
import type { AnyTable, Change } from '../../src/domain/kernel/table.js';
import { hasTotals } from '../../src/domain/records/registry.js';
import { SECOND } from '../../src/lib/time.js';
import { superseded } from '../../src/platform/outage.js';
import { refuseSkew } from '../../src/store/database/time.js';
import type { Head, SealedGroup } from '../../src/store/ledger/group.js';
import {
  type LedgerConnection,
  type LedgerStore,
  type PremiseCheck,
  type Premises,
  ValueRefused,
} from '../../src/store/ledger/ledger-store.js';
import { type Contents, type Database, netChanges } from './database.js';
import type { Process, Scheduler } from './scheduler.js';

const PATIENCE = 10 * SECOND;

export class ConnectionLost extends Error {}

/** `lossRate` is the chance of losing the connection, on the way to each statement and on the way back. */
export const modelStore = (database: Database, scheduler: Scheduler, process: Process, lossRate = 0): LedgerStore => ({
  withConnection: (work) => work(new Connection(database, scheduler, process, lossRate)),
});

class Connection implements LedgerConnection {
  private readonly openedAt: number;
  private snapshot: Contents | undefined;
  /** What the open transaction will make durable. */
  private uncommitted: (() => void) | undefined;
  private hasCommitted = false;

  constructor(
    private readonly database: Database,
    private readonly scheduler: Scheduler,
    private readonly process: Process,
    private readonly lossRate: number,
  ) {
    this.openedAt = scheduler.now;
  }

  validate(premises: Premises) {
    return this.statement(() => this.check('read', premises));
  }

  commit(premises: Premises, group: SealedGroup, rows: readonly Change[]) {
    const { database, scheduler } = this;
    return this.statement(() => {
      if (this.snapshot) throw new Error('A snapshot cannot write.');
      refuseSkew(this.process.skew);
      const check = this.check(this.holdsLock ? 'locked commit' : 'commit', premises);
      if (check !== 'valid') return check;
      const changes = netChanges(rows);
      if (changes.some((change) => database.refuses(change))) throw new ValueRefused('It violates a constraint.');
      this.uncommitted = () => {
        database.commit(group, changes);
        this.hasCommitted = true;
        if (group.head.flushed < group.head.tree.size) scheduler.saw('totals left behind');
        if (group.head.flushed < database.contents.head.flushed) scheduler.saw('flushed by another');
        for (const { table, after } of changes)
          if (table.name === 'refused_totals') scheduler.saw(after ? 'total set aside' : 'total reclaimed');
      };
      if (!this.holdsLock) this.finish();
      return check;
    }, 'needs the head');
  }

  async withHead<Result>(
    mode: 'snapshot' | 'lock',
    index: number,
    work: (head: Head, link: string | undefined) => Promise<Result>,
  ) {
    const { database } = this;
    try {
      const begin = () => {
        if (mode === 'lock') database.lockedBy = this.process;
        else this.snapshot = database.contents;
        return database.contents;
      };
      const { head, log, migrated } = await this.statement(begin, mode === 'lock' ? 'needs the head' : undefined);
      if (migrated) throw superseded();
      const result = await work({ ...head, tree: head.tree.clone() }, log[index] && JSON.parse(log[index]).prev);
      await this.statement(() => this.finish());
      return result;
    } finally {
      this.uncommitted = undefined;
      this.finish();
    }
  }

  rowsOf({ name, partitionColumn }: AnyTable, partitions: string[]) {
    return this.statement(() =>
      [...(this.visible.tables[name] ?? [])]
        .filter(([id]) => !partitionColumn || partitions.includes(id.split('\n')[0]))
        .map(([, row]) => JSON.parse(row)),
    );
  }

  recordsWithTotals(start: number, end: number) {
    return this.statement(() => {
      const { head, log } = this.visible;
      if (start < head.flushed) this.scheduler.saw('cache caught up');
      if (head.flushed < end) this.scheduler.saw('backlog taken over');
      const records = log.slice(start, end).map((body) => JSON.parse(body));
      return records.filter(hasTotals);
    });
  }

  refusedAmong(rows: readonly Change[]) {
    return this.statement(() => rows.filter((change) => this.database.refuses(change)), 'needs the head');
  }

  private get visible(): Contents {
    return this.snapshot ?? this.database.contents;
  }

  private get holdsLock(): boolean {
    return this.database.lockedBy === this.process;
  }

  private check(purpose: string, { head: presumed, absentKeys }: Premises): PremiseCheck {
    const { head, migrated, tables } = this.visible;
    const hasSameTree = head.tree.size === presumed.tree.size && head.tree.toBytes().equals(presumed.tree.toBytes());
    const holds = hasSameTree && head.version === presumed.version && !migrated;
    const keyExists = absentKeys.some((key) => tables.dedup_keys?.has(`${key}\n${key}`));
    const check = keyExists ? 'key_exists' : holds ? 'valid' : 'head_moved';
    this.scheduler.saw(`${purpose}: ${check}`);
    return check;
  }

  private finish(): void {
    this.uncommitted?.();
    this.uncommitted = this.snapshot = undefined;
    if (this.holdsLock) this.database.lockedBy = undefined;
  }

  private async statement<Result>(run: () => Result, needs?: 'needs the head'): Promise<Result> {
    const isFree = () => !needs || !this.database.isLocked || this.holdsLock;
    if (!isFree()) this.scheduler.saw('waited for the lock');
    await this.scheduler.pause(this.process, isFree);
    this.mayBeLost();
    const result = run();
    await this.scheduler.pause(this.process);
    this.mayBeLost();
    return result;
  }

  private mayBeLost(): void {
    const { scheduler } = this;
    if (scheduler.now - this.openedAt < PATIENCE && !scheduler.random.chance(this.lossRate)) return;
    scheduler.saw(this.hasCommitted ? 'reply lost' : this.uncommitted ? 'commit rolled back' : 'connection lost');
    throw new ConnectionLost();
  }
}
