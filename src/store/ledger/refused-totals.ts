import { refusedIdOf, refusedRowsOf, type RefusedTotal } from '../../domain/kernel/refused-total.js';
import { State } from '../../domain/kernel/state.js';
import { type AnyTable, type Change, PartitionedTable } from '../../domain/kernel/table.js';

/**
 * Counters and balances that their own tables refuse, as under a constraint that an operator added. Their calls were
 * answered already, so the values cannot be dropped, and to keep sending them would fail every commit. Each is kept as
 * JSON in a table of its own instead, until a command that changes it is accepted.
 */
export class RefusedTotals {
  readonly table: PartitionedTable<RefusedTotal>;
  /** Found to be refused, and not yet in the table. */
  private readonly found = new Set<string>();

  constructor(state: State) {
    this.table = new PartitionedTable(state, 'refused_totals', 'id', undefined);
  }

  /** Notes rows that the database refuses, for the next commit to divert. False if all were noted before. */
  note(rows: readonly Change[]): boolean {
    const known = this.found.size;
    for (const row of rows) this.found.add(refusedIdOf(row));
    return this.found.size > known;
  }

  /** Moves a row here, if it is known to be refused. */
  divert(change: Change): boolean {
    if (!this.found.size || !change.after || !this.found.has(refusedIdOf(change))) return false;
    this.table.put({ id: refusedIdOf(change), row: change.after });
    return true;
  }

  /**
   * If a row that is about to be written is kept here, removes it: the commit then either stores it in its own table,
   * or fails.
   */
  reclaim(change: Change): boolean {
    const rows = this.table.of();
    const refused = rows.size ? rows.get(refusedIdOf(change)) : undefined;
    if (refused) this.table.delete(refused);
    return refused !== undefined;
  }

  /** Those that stand in for rows of these partitions. */
  rowsOf(table: AnyTable, partitions: ReadonlySet<string>): object[] {
    return refusedRowsOf([...this.table.of().values()], table, partitions);
  }

  /** After a commit, each noted row has been diverted or has left the backlog. */
  forgetFound(): void {
    this.found.clear();
  }
}
