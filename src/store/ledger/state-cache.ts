import { unsupportedVersionIn } from '../../domain/history/upgrade.js';
import { PolicyCache } from '../../domain/kernel/policy-cache.js';
import type { ServiceRow } from '../../domain/kernel/rows.js';
import { State } from '../../domain/kernel/state.js';
import { type AnyTable, type Change, NotLoaded } from '../../domain/kernel/table.js';
import { applyTotals, changesOf } from '../../domain/records/registry.js';
import { getOrCreate } from '../../lib/maps.js';
import { MINUTE } from '../../lib/time.js';
import { superseded } from '../../platform/outage.js';
import { Backlog } from './backlog.js';
import type { Group, Head } from './group.js';
import type { LedgerConnection } from './ledger-store.js';
import { RefusedTotals } from './refused-totals.js';

const MIB = 2 ** 20;

/** A table that passes this is dropped, and read again as it is needed. */
const MOST_BYTES_IN_TABLE = 64 * MIB;
/** A mark is read again only by a repeat, which mostly follows at once. */
const MOST_BYTES_OF_DEDUP_KEYS = MIB;
/** Past this many records, it is cheaper to read the totals again than to apply the records to them. */
const MOST_RECORDS_CAUGHT_UP = 2000;

/** A table that is always read whole is never too large, as dropping it would free nothing for long. */
const isFull = ({ bytes, partitionColumn }: AnyTable): boolean =>
  partitionColumn !== undefined && bytes > MOST_BYTES_IN_TABLE;

/** What one commit is to write. Memory stays as it is until `confirm`, since the commit may be refused. */
export interface CommitPlan {
  rows: Change[];
  /** Those of the rows that are totals which may not be lost: if their table refuses one, it is kept elsewhere. */
  owed: Change[];
  /** The first record whose totals the tables will still lack. */
  behindFrom: number | undefined;
  changesRefusedTotals: boolean;
  confirm(): void;
}

/** The part of the state that this process holds: kept in step with other replicas, and kept small. */
export class StateCache {
  readonly state: State;
  readonly backlog = new Backlog();
  readonly refused: RefusedTotals;
  private agedAt = 0;

  constructor(policyCache: PolicyCache) {
    this.state = new State(false, policyCache);
    this.refused = new RefusedTotals(this.state);
  }

  /**
   * For the changes that a group has made. A total that its table already has waits in the backlog. A new one is written
   * at once, so that a value which the database refuses fails its own call. Only a call may fail so: a credit or a
   * payment is for something that has already happened.
   */
  plan({ base, now, records }: Group, flushes: boolean): CommitPlan {
    const { state, backlog, refused } = this;
    const index = base.tree.size;
    // A table can be dropped only when none of its rows waits.
    const flushesAll = flushes || state.tables.some(isFull);
    const due = backlog.dueAt(flushesAll ? Infinity : now);
    const made = state.changes.length;
    const overdue = due.rows.filter((change) => !refused.divert(change));
    for (const change of overdue) refused.reclaim(change);
    const [written, held]: [Change[], Change[]] = [[], []];
    const owed = [...overdue];
    let callers: Set<string> | undefined;
    for (const change of state.changes.slice(0, made)) {
      if (!state.isTotals(change.table)) written.push(change);
      else if (!refused.reclaim(change) && change.before && !flushesAll) held.push(change);
      else {
        callers ??= new Set(records.flatMap((record) => (record.kind === 'decision' ? record.agent_id : [])));
        const isOwed = !callers.has(change.partition);
        if (isOwed) owed.push(change);
        if (!isOwed || !refused.divert(change)) written.push(change);
        // Or the older value would later be written over it.
        if (!flushesAll && backlog.has(change)) held.push(change);
      }
    }
    return {
      rows: [...overdue, ...written, ...state.changes.slice(made)],
      owed,
      behindFrom: due.behindFrom ?? (held.length ? index : undefined),
      changesRefusedTotals: state.changes.length > made,
      confirm: () => {
        backlog.drop(due.rows.length);
        backlog.hold(held, index, now);
        refused.forgetFound();
        state.changes.length = 0;
      },
    };
  }

  /** Between groups, drops what has gone out of use. Traffic adds tokens and marks without end. */
  trim(now: number): void {
    const { tokens, dedupKeys, documents, tables } = this.state;
    const isTime = Math.abs(now - this.agedAt) >= MINUTE;
    if (isTime) this.agedAt = now;
    if (isTime || tokens.bytes > MOST_BYTES_IN_TABLE) tokens.age();
    if (isTime || dedupKeys.bytes > MOST_BYTES_OF_DEDUP_KEYS) dedupKeys.age();
    // No command reads a policy's text.
    if (documents.bytes) documents.forget();
    if (this.backlog.isEmpty) for (const table of tables) if (isFull(table)) table.forget();
  }

  forget(tables = this.state.tables): void {
    this.state.changes.length = 0;
    this.backlog.drop();
    for (const table of tables) table.forget();
  }

  /** Brings into memory what commands have found missing, with one query for each table. */
  async load(misses: readonly NotLoaded[], connection: LedgerConnection): Promise<void> {
    const wanted = new Map<AnyTable, Set<string>>();
    for (const { table, partition } of misses) getOrCreate(wanted, table, () => new Set()).add(partition);
    for (const [table, partitions] of wanted) {
      const rows = await connection.rowsOf(table, [...partitions]);
      table.fill(partitions, this.state.isTotals(table) ? [...rows, ...this.refused.rowsOf(table, partitions)] : rows);
    }
  }

  /** Moves from the head `before` to one that another process wrote. The connection's transaction sees that head. */
  async moveTo(head: Head, before: Head | undefined, connection: LedgerConnection): Promise<void> {
    const { state, refused } = this;
    const { size } = head.tree;
    const from = before?.version === head.version && before.tree.size < size ? before.tree.size : undefined;
    // Whoever writes after us first settles what we left behind, so our own backlog is never needed again.
    const catchesUp = from !== undefined && from <= head.flushed && size - from <= MOST_RECORDS_CAUGHT_UP;
    if (from === undefined) await refuseNewerLedger(state, connection);
    const records = await connection.recordsWithTotals(catchesUp ? from : head.flushed, size);
    if (!catchesUp) this.forget(from === undefined ? state.tables : state.usageTables);
    else if (records.length === size - from && records.every((record) => changesOf(record) === 'totals'))
      this.forget([state.dedupKeys]);
    else this.forget([state.dedupKeys, state.agreements, state.duties]);

    const missing = state.totalsTables.flatMap((table) =>
      records.filter(({ agent_id }) => !table.has(agent_id)).map(({ agent_id }) => new NotLoaded(table, agent_id)),
    );
    refused.table.forget();
    await this.load([new NotLoaded(refused.table, ''), ...missing], connection);
    for (const record of records) {
      applyTotals(state, record);
      const changes = state.changes.splice(0);
      if (record.index >= head.flushed) this.backlog.hold(changes, head.flushed, 0);
    }
  }
}

/** A release can change the semantics and not the schema, and then only the ledger itself says so. */
async function refuseNewerLedger({ services }: State, connection: LedgerConnection): Promise<void> {
  const rows = (await connection.rowsOf(services, [])) as ServiceRow[];
  if (rows.some(unsupportedVersionIn)) throw superseded();
}
