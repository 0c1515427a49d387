/** What PostgreSQL holds, with the effect of the statement in commit-statement.ts. */
import type { AnyTable, Change } from '../../src/domain/kernel/table.js';
import { Frontier } from '../../src/lib/merkle/tree.js';
import type { Head, SealedGroup } from '../../src/store/ledger/group.js';
import type { Process } from './scheduler.js';

/** The database at one moment. It never changes, so it serves as a snapshot too. */
export interface Contents {
  head: Head;
  migrated: boolean;
  log: readonly string[];
  /** By table, then by `idOf`: each row as JSON, so that no writer shares an object with another. */
  tables: Readonly<Record<string, ReadonlyMap<string, string>>>;
  /** Rows that lapsed before this time may have been swept. */
  sweptUntil: number;
}

export interface Commit {
  group: SealedGroup;
  after: Contents;
}

export const idOf = ({ partitionColumn, keyColumn }: AnyTable, row: object): string =>
  `${partitionColumn ? row[partitionColumn] : ''}\n${row[keyColumn]}`;

export const hasLapsed = ({ until }: { until?: number | null }, time: number): boolean =>
  typeof until === 'number' && until < time;

/** Each changed row once, as it stands at the end. */
export const netChanges = (changes: readonly Change[]): Change[] => [
  ...new Map(changes.map((change) => [`${change.table.name}\n${change.partition}\n${change.key}`, change])).values(),
];

export class Database {
  contents: Contents = {
    head: { tree: new Frontier(), flushed: 0, version: 0, time: 0, link: undefined },
    migrated: false,
    log: [],
    tables: {},
    sweptUntil: 0,
  };
  readonly commits: Commit[] = [];
  /** Like a constraint that is `NOT VALID`, it tests only the rows that are written. */
  constraint: ((table: string, row: object) => boolean) | undefined;
  lockedBy: Process | undefined;

  /** A process that dies loses its connection, and with it the lock. */
  get isLocked(): boolean {
    return this.lockedBy !== undefined && !this.lockedBy.dead;
  }

  refuses({ table, after }: Change): boolean {
    return after !== undefined && this.constraint?.(table.name, after) === false;
  }

  commit(group: SealedGroup, changes: readonly Change[]): void {
    const { head, log, tables } = this.contents;
    const written: Record<string, Map<string, string>> = {};
    for (const { table, before, after } of changes) {
      const rows = (written[table.name] ??= new Map(tables[table.name]));
      if (after) rows.set(idOf(table, after), JSON.stringify(after));
      else if (before) rows.delete(idOf(table, before));
    }
    this.contents = {
      ...this.contents,
      head: { ...group.head, tree: group.head.tree.clone(), flushed: Math.max(head.flushed, group.head.flushed) },
      log: [...log, ...group.bodies],
      tables: { ...tables, ...written },
    };
    this.commits.push({ group, after: this.contents });
  }

  /** Gives how many rows it deleted. */
  sweep(until: number): number {
    const tables = { ...this.contents.tables };
    let deleted = 0;
    for (const name of ['dedup_keys', 'usage_counters']) {
      const rows = [...(tables[name] ?? [])];
      tables[name] = new Map(rows.filter(([, row]) => !hasLapsed(JSON.parse(row), until)));
      deleted += rows.length - tables[name].size;
    }
    this.contents = { ...this.contents, tables, sweptUntil: until };
    return deleted;
  }
}
