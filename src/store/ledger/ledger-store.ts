/** All that the writer needs of a database. PostgreSQL provides it, and so does the model that tests the writer. */

import type { AnyTable, Change } from '../../domain/kernel/table.js';
import type { WithTotals } from '../../domain/records/registry.js';
import type { Head, SealedGroup } from './group.js';

export interface LedgerStore {
  withConnection<Result>(work: (connection: LedgerConnection) => Promise<Result>): Promise<Result>;
}

/** What a group of commands took for granted while it ran. */
export interface Premises {
  head: Head;
  /** Deduplication keys that were presumed not to exist. */
  absentKeys: string[];
}

/** Whether the premises hold and, if not, which one is false. */
export type PremiseCheck = 'valid' | 'head_moved' | 'key_exists';

/** The database refused a value of a commit, and so kept none of it. */
export class ValueRefused extends Error {}

/** Any other error leaves it unknown whether a commit happened. */
export interface LedgerConnection {
  validate(premises: Premises): Promise<PremiseCheck>;
  /** Writes the group's records and these rows if the premises hold, all or nothing. */
  commit(premises: Premises, group: SealedGroup, rows: readonly Change[]): Promise<PremiseCheck>;
  /**
   * Runs `work` in a transaction in which the head does not move: a `snapshot` only reads, and holds up nobody; a `lock`
   * makes other writers wait. `link` is the `prev` of the record at `index`, unless that is pruned or yet to be written.
   */
  withHead<Result>(
    mode: 'snapshot' | 'lock',
    index: number,
    work: (head: Head, link: string | undefined) => Promise<Result>,
  ): Promise<Result>;
  rowsOf(table: AnyTable, partitions: string[]): Promise<object[]>;
  /** The records from `start` up to `end` that move counters or balances. */
  recordsWithTotals(start: number, end: number): Promise<WithTotals[]>;
  /** Which of these rows the database refuses. It writes none of them. */
  refusedAmong(rows: readonly Change[]): Promise<Change[]>;
}
