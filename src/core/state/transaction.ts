import type { Entry, Recorded } from './records.js';
import type { State } from './state.js';

/** What a command may read. */
export interface View {
  readonly state: State;
  readonly now: number;
}

/**
 * What a command works with. A command is synchronous and has no effect but its records, because it may be run several
 * times before one run counts. If it throws, its records are dropped.
 */
export interface Transaction extends View {
  /** Adds a record, and applies it to the state at once. */
  append<Kind extends Entry>(entry: Kind): Recorded<Kind>;
}
