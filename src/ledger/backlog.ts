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

/** What one commit is to write. The backlog stays as it is until `confirm`, since the commit may be refused. */
interface Plan {
  writes: Change[];
  /** The first record whose totals the tables will still lack. */
  behindFrom: number | undefined;
  confirm(): void;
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

  get isEmpty(): boolean {
    return !this.queue.length;
  }

  /** For the changes that records from `index` on have made. A commit that `settles` leaves nothing behind. */
  plan(changes: readonly Change[], index: number, now: number, settles: boolean): Plan {
    const staying = settles ? -1 : this.queue.findIndex(({ time }) => time + LAG > now);
    const due = staying < 0 ? this.queue.length : staying;
    const writes = this.queue.slice(0, due).map(({ change }) => change);
    const held: Change[] = [];
    for (const change of changes) (!settles && this.byRow.has(change.table) ? held : writes).push(change);
    return {
      writes,
      behindFrom: this.queue[due]?.index ?? (held.length ? index : undefined),
      confirm: () => {
        this.drop(due);
        this.hold(held, index, now);
      },
    };
  }

  /** Keeps changes to totals, which records from `index` on have made. */
  hold(changes: readonly Change[], index: number, time: number): void {
    for (const change of changes) {
      const shelves = this.byRow.get(change.table);
      let rows = shelves?.get(change.shelf);
      if (!rows) shelves?.set(change.shelf, (rows = new Map<string, Waiting>()));
      const waiting = rows?.get(change.key);
      if (waiting) waiting.change = change;
      else rows?.set(change.key, this.enqueue({ change, index, time }));
    }
  }

  /** Gives up the oldest rows, or all. */
  drop(count = Infinity): void {
    for (const { change } of this.queue.splice(0, count)) {
      const shelves = this.byRow.get(change.table);
      const rows = shelves?.get(change.shelf);
      if (rows?.delete(change.key) && !rows.size) shelves?.delete(change.shelf);
    }
  }

  private enqueue(waiting: Waiting): Waiting {
    this.queue.push(waiting);
    return waiting;
  }
}
