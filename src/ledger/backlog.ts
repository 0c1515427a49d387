import type { State } from '../core/state/state.js';
import type { AnyTable, Change } from '../core/state/table.js';
import { SECOND } from '../core/time.js';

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
  private readonly byRow: Map<AnyTable, Map<string, Map<string, Waiting>>>;
  /** Oldest first. */
  private readonly queue: Waiting[] = [];

  constructor(state: State) {
    this.byRow = new Map(state.totalsTables.map((table) => [table, new Map<string, Map<string, Waiting>>()]));
  }

  /** The index from which the tables lack records' totals, if they lack any. */
  get behindFrom(): number | undefined {
    return this.queue[0]?.index;
  }

  /** Keeps the changes to totals, which records from `index` on have made, and gives back the others. */
  hold(changes: readonly Change[], index: number, time: number): Change[] {
    return changes.filter((change) => {
      const shelves = this.byRow.get(change.table);
      if (!shelves) return true;
      let rows = shelves.get(change.shelf);
      if (!rows) shelves.set(change.shelf, (rows = new Map<string, Waiting>()));
      const waiting = rows.get(change.key);
      if (waiting) waiting.change = change;
      else rows.set(change.key, this.enqueue({ change, index, time }));
      return false;
    });
  }

  /** Gives up the changes that have waited long enough by this time. */
  release(now: number): Change[] {
    const staying = this.queue.findIndex(({ time }) => time + LAG > now);
    return this.queue.splice(0, staying < 0 ? this.queue.length : staying).map(({ change }) => {
      const shelves = this.byRow.get(change.table);
      const rows = shelves?.get(change.shelf);
      if (rows?.delete(change.key) && !rows.size) shelves?.delete(change.shelf);
      return change;
    });
  }

  private enqueue(waiting: Waiting): Waiting {
    this.queue.push(waiting);
    return waiting;
  }
}
