import { applyTotals, type WithTotals } from '../core/state/apply-usage.js';
import { State } from '../core/state/state.js';
import { NotLoaded, type AnyTable } from '../core/state/table.js';
import { MINUTE } from '../core/time.js';
import { Backlog } from './backlog.js';
import type { Head } from './group.js';
import type { Session } from './session.js';

const MOST_ROWS_HELD = 250_000;
/** A mark is read again only by a repeat, which mostly follows at once. */
const MOST_RECENT_MARKS = 2000;
/** Past this many records, it is cheaper to read the totals again than to apply the records to them. */
const MOST_RECORDS_CAUGHT_UP = 2000;

const isFull = ({ held }: AnyTable): boolean => held > MOST_ROWS_HELD;

/** The part of the state that this process holds: kept in step with other replicas, and kept small. */
export class Memory {
  readonly state = new State(false);
  readonly backlog = new Backlog(this.state);
  private agedAt = performance.now();

  /** Whether a table is about to be dropped, so that the next commit must leave nothing behind. */
  get isFull(): boolean {
    return this.state.tables.some(isFull);
  }

  /** Between groups, drops what has gone out of use. Traffic adds tokens and marks without end. */
  trim(): void {
    const { tokens, marks, tables } = this.state;
    const isTime = performance.now() - this.agedAt >= MINUTE;
    if (isTime) this.agedAt = performance.now();
    if (isTime || tokens.held > MOST_ROWS_HELD / 2) tokens.age();
    if (isTime || marks.held > MOST_RECENT_MARKS) marks.age();
    if (this.backlog.isEmpty) for (const table of tables) if (isFull(table)) table.forget();
  }

  forget(tables = this.state.tables): void {
    this.state.changes.length = 0;
    this.backlog.drop();
    for (const table of tables) table.forget();
  }

  /** Moves from the head `before` to one that another process wrote. The session holds that head. */
  async moveTo(head: Head, before: Head | undefined, session: Session): Promise<void> {
    const { state } = this;
    const { size } = head.tree;
    const from = before?.version === head.version && before.tree.size < size ? before.tree.size : undefined;
    // Whoever writes after us first settles what we left behind, so our own backlog is never needed again.
    const catchesUp = from !== undefined && from <= head.settled && size - from <= MOST_RECORDS_CAUGHT_UP;
    const records = await session.recordsWithTotals(catchesUp ? from : head.settled, size);

    if (!catchesUp) this.forget(from === undefined ? state.tables : state.usageTables);
    else if (records.length === size - from && !records.some(changesDuties)) this.forget([state.marks]);
    else this.forget([state.marks, state.agreements, state.duties]);

    const missing = state.totalsTables.flatMap((table) =>
      records.filter(({ agent_id }) => !table.has(agent_id)).map(({ agent_id }) => new NotLoaded(table, agent_id)),
    );
    await session.load(state, missing);
    for (const record of records) {
      applyTotals(state, record);
      const changes = state.changes.splice(0);
      if (record.index >= head.settled) this.backlog.hold(changes, head.settled, 0);
    }
  }
}

const changesDuties = (record: WithTotals): boolean => 'changed_duties' in record;
