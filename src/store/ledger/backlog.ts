import type { AnyTable, Change } from '../../domain/kernel/table.js';
import { SECOND } from '../../lib/time.js';

/** How long a row waits to be written. It also bounds how many records a takeover must read. */
const LAG = SECOND;

interface Waiting {
  change: Change;
  /** The first record whose effect on the row is not in its table, and when that was. */
  index: number;
  time: number;
}

/**
 * Counters and balances whose tables are behind. A record commits with its counts and charges in it, so these rows are
 * only running totals: writing each once a second, and not once a call, loses nothing.
 */
export class Backlog {
  private readonly byRow = new Map<AnyTable, Map<string, Map<string, Waiting>>>();
  /** Oldest first. */
  private readonly queue: Waiting[] = [];

  get isEmpty(): boolean {
    return !this.queue.length;
  }

  /**
   * The rows that have waited long enough, and the first record whose totals the tables lack once those are written.
   */
  dueAt(now: number): { rows: Change[]; behindFrom: number | undefined } {
    const staying = this.queue.find(({ time }) => time + LAG > now);
    const due = staying ? this.queue.slice(0, this.queue.indexOf(staying)) : this.queue;
    return { rows: due.map(({ change }) => change), behindFrom: staying?.index };
  }

  has({ table, partition, key }: Change): boolean {
    return this.byRow.get(table)?.get(partition)?.has(key) ?? false;
  }

  /**
   * Keeps changes that records from `index` on have made. A row that waits already keeps its place, with the new value.
   */
  hold(changes: readonly Change[], index: number, time: number): void {
    for (const change of changes) {
      const partitions = this.byRow.getOrInsertComputed(change.table, () => new Map());
      const rows = partitions.getOrInsertComputed(change.partition, () => new Map());
      const waiting = rows.get(change.key);
      if (waiting) waiting.change = change;
      else rows.set(change.key, this.enqueue({ change, index, time }));
    }
  }

  /** Gives up the oldest rows, or all. */
  drop(count = Infinity): void {
    for (const { change } of this.queue.splice(0, count)) {
      const partitions = this.byRow.get(change.table);
      const rows = partitions?.get(change.partition);
      if (rows?.delete(change.key) && !rows.size) partitions?.delete(change.partition);
    }
  }

  private enqueue(waiting: Waiting): Waiting {
    this.queue.push(waiting);
    return waiting;
  }
}
