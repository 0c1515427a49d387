import { State } from '../../domain/kernel/state.js';
import { type AnyTable, type Change, PartitionedTable } from '../../domain/kernel/table.js';

const idOf = ({ table, partition, key }: Change): string => JSON.stringify([table.name, partition, key]);

/**
 * Counters and balances that their own tables refuse, as under a constraint that an operator added. Their calls were
 * answered already, so the values cannot be dropped, and to keep sending them would fail every commit. Each is kept as
 * JSON in a table of its own instead, until a command that changes it is accepted.
 */
export class RefusedTotals {
  readonly table: PartitionedTable<{ id: string; row: object }>;
  /** Found to be refused, and not yet in the table. */
  private readonly found = new Set<string>();

  constructor(state: State) {
    this.table = new PartitionedTable(state, 'refused_totals', 'id', undefined);
  }

  /** False if all were known. */
  note(rows: readonly Change[]): boolean {
    const known = this.found.size;
    for (const row of rows) this.found.add(idOf(row));
    return this.found.size > known;
  }

  /** Moves a row of the backlog here, if it is known to be refused. */
  divert(change: Change): boolean {
    if (!this.found.size || !change.after || !this.found.has(idOf(change))) return false;
    this.table.put({ id: idOf(change), row: change.after });
    return true;
  }

  /** If a row that is about to be written is kept here, removes it: the commit then either stores it in its own table, or fails. */
  reclaim(change: Change): boolean {
    const rows = this.table.of();
    const refused = rows.size ? rows.get(idOf(change)) : undefined;
    if (refused) this.table.delete(refused);
    return refused !== undefined;
  }

  /** Those that stand in for rows of these shelves. */
  rowsOf({ name }: AnyTable, partitions: ReadonlySet<string>): object[] {
    return [...this.table.of().values()].flatMap(({ id, row }) => {
      const [table, partition] = JSON.parse(id) as [string, string];
      return table === name && partitions.has(partition) ? [row] : [];
    });
  }

  /** After a commit, each that was found is in the table or no longer waits. */
  forgetFound(): void {
    this.found.clear();
  }
}
