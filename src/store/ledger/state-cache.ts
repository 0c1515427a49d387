import { unsupportedVersionIn } from '../../domain/history/upgrade.js';
import { PolicyCache } from '../../domain/kernel/policy-cache.js';
import type { Recorded } from '../../domain/kernel/record.js';
import type { ServiceRow } from '../../domain/kernel/rows.js';
import { State } from '../../domain/kernel/state.js';
import { type AnyTable, type Change, NotLoaded } from '../../domain/kernel/table.js';
import { applyTotals, changesOf, type WithTotals } from '../../domain/records/registry.js';
import { MINUTE } from '../../lib/time.js';
import { superseded } from '../../platform/outage.js';
import { Backlog } from './backlog.js';
import type { Group, Head } from './group.js';
import type { LedgerConnection } from './ledger-store.js';
import { RefusedTotals } from './refused-totals.js';

const MIB = 2 ** 20;

/** A table that passes this is dropped, and read again as it is needed. */
const MOST_BYTES_IN_TABLE = 64 * MIB;
/** A deduplication key is read again only by a repeat, which mostly follows at once. */
const MOST_BYTES_OF_DEDUP_KEYS = MIB;
/** Past this many records, it is cheaper to read the totals again than to apply the records to them. */
const MOST_RECORDS_CAUGHT_UP = 2000;
/** The time given to totals that are taken over from another writer, which makes them due at the next commit. */
const LONG_AGO = 0;

/** A table that is always read whole is never too large, as dropping it would free nothing for long. */
const isFull = ({ bytes, partitionColumn }: AnyTable): boolean =>
  partitionColumn !== undefined && bytes > MOST_BYTES_IN_TABLE;

/** What one commit is to write. The backlog stays as it is until `confirm`, since the commit may be refused. */
export interface CommitPlan {
  rows: Change[];
  /** Those of the rows that are totals which may not be lost: if their table refuses one, it is kept elsewhere. */
  owed: Change[];
  /** The first record whose totals the tables will still lack. */
  behindFrom: number | undefined;
  /** Whether any of the rows is in `refused_totals`. */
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
   * What to write for the changes that a group has made. `flushes` leaves none behind.
   */
  plan({ base, now, records }: Group, flushes: boolean): CommitPlan {
    const { state, backlog, refused } = this;
    const index = base.tree.size;
    // A full table can be dropped only when none of its rows waits in the backlog.
    const flushesAll = flushes || state.tables.some(isFull);
    const due = backlog.dueAt(flushesAll ? Infinity : now);
    // Changes after these are to the refused totals, which share the state's journal so that they are undone with it.
    const madeByCommands = state.changes.length;
    const overdue = due.rows.filter((change) => !refused.divert(change));
    for (const change of overdue) refused.reclaim(change);
    const { written, held } = this.divide(state.changes.slice(0, madeByCommands), flushesAll);
    const owed = this.notFromCalls(written, records);
    const diverted = new Set(owed.filter((change) => refused.divert(change)));
    return {
      rows: [...overdue, ...written.filter((change) => !diverted.has(change)), ...state.changes.slice(madeByCommands)],
      owed: [...overdue, ...owed],
      behindFrom: due.behindFrom ?? (held.length ? index : undefined),
      changesRefusedTotals: state.changes.length > madeByCommands,
      confirm: () => {
        backlog.drop(due.rows.length);
        backlog.hold(held, index, now);
        refused.forgetFound();
        state.changes.length = 0;
      },
    };
  }

  /**
   * Only a total that its table already has can wait in the backlog. One that is new, or was refused before, is written
   * at once, so that a value which the database refuses fails its own command.
   */
  private divide(changes: readonly Change[], flushesAll: boolean): { written: Change[]; held: Change[] } {
    const written: Change[] = [];
    const held: Change[] = [];
    for (const change of changes) {
      if (!this.state.isTotals(change.table)) {
        written.push(change);
        continue;
      }
      const wasRefused = this.refused.reclaim(change);
      const canWait = !flushesAll && !wasRefused && Boolean(change.before);
      if (!canWait) written.push(change);
      // An older value in the backlog must be replaced even so, or it would later be written over this one.
      if (canWait || (!flushesAll && this.backlog.has(change))) held.push(change);
    }
    return { written, held };
  }

  /** A call may fail for a refused total. A credit or a payment may not, as it is for something that has happened. */
  private notFromCalls(changes: readonly Change[], records: readonly Recorded[]): Change[] {
    const totals = changes.filter(({ table }) => this.state.isTotals(table));
    if (!totals.length) return totals;
    const callers = new Set(records.flatMap((record) => (record.kind === 'decision' ? record.agent_id : [])));
    return totals.filter(({ partition }) => !callers.has(partition));
  }

  /** Between groups, drops what has gone out of use. Traffic adds tokens and deduplication keys without end. */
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

  /** Drops these tables, and with them the backlog and any changes that were not committed. */
  forget(tables = this.state.tables): void {
    this.state.changes.length = 0;
    this.backlog.drop();
    for (const table of tables) table.forget();
  }

  /** Loads what commands have found missing, with one query for each table. */
  async load(misses: readonly NotLoaded[], connection: LedgerConnection): Promise<void> {
    const wanted = new Map<AnyTable, Set<string>>();
    for (const { table, partition } of misses) wanted.getOrInsertComputed(table, () => new Set()).add(partition);
    for (const [table, partitions] of wanted) {
      const rows = await connection.rowsOf(table, [...partitions]);
      table.fill(partitions, this.state.isTotals(table) ? [...rows, ...this.refused.rowsOf(table, partitions)] : rows);
    }
  }

  /**
   * Makes the cache right for `head`, which another process wrote. It was right for `before`, or holds nothing.
   * The connection's transaction sees `head`, so all that is read here belongs together.
   */
  async moveTo(head: Head, before: Head | undefined, connection: LedgerConnection): Promise<void> {
    const records = await this.dropStaleRows(head, before, connection);
    await this.loadTotalsFor(records, connection);
    this.replayTotals(records, head);
  }

  /** Drops the rows that may be stale. Gives the records whose totals the cache or the tables may lack. */
  private async dropStaleRows(
    head: Head,
    before: Head | undefined,
    connection: LedgerConnection,
  ): Promise<WithTotals[]> {
    const { state } = this;
    const { size } = head.tree;
    const isOnlyTraffic = before?.version === head.version && before.tree.size < size;
    if (!isOnlyTraffic) {
      // Any row may have changed, and so may the release that the ledger needs.
      await refuseNewerLedger(state, connection);
      this.forget(state.tables);
      return connection.recordsWithTotals(head.flushed, size);
    }

    const from = before.tree.size;
    // Totals that were behind at `before` are now in their tables, as another writer's first commit flushes them. If
    // they are not, the backlog must be built again, from records that are older than the cache.
    const isBacklogFlushed = from <= head.flushed;
    if (!isBacklogFlushed || size - from > MOST_RECORDS_CAUGHT_UP) {
      this.forget(state.usageTables);
      return connection.recordsWithTotals(head.flushed, size);
    }

    // The cached totals stay, and the new records will bring them up to date. Nothing does that for other rows.
    const records = await connection.recordsWithTotals(from, size);
    const areOnlyTotals = records.length === size - from && records.every((record) => changesOf(record) === 'totals');
    // Any of the records may have added a deduplication key that is cached as absent.
    this.forget(areOnlyTotals ? [state.dedupKeys] : [state.dedupKeys, state.agreements, state.duties]);
    return records;
  }

  /** A replay cannot stop for a miss as a command does, so all that it will touch is loaded first. */
  private async loadTotalsFor(records: readonly WithTotals[], connection: LedgerConnection): Promise<void> {
    const { state, refused } = this;
    const missing = state.totalsTables.flatMap((table) =>
      records.filter(({ agent_id }) => !table.has(agent_id)).map(({ agent_id }) => new NotLoaded(table, agent_id)),
    );
    // Any commit may have changed the refused totals. They load first, as they stand in for rows of the other tables.
    refused.table.forget();
    await this.load([new NotLoaded(refused.table, ''), ...missing], connection);
  }

  /**
   * A row that was just loaded may already include some of the records. Applying those again ends at the same value.
   */
  private replayTotals(records: readonly WithTotals[], { flushed }: Head): void {
    const { state } = this;
    for (const record of records) {
      applyTotals(state, record);
      const changes = state.changes.splice(0);
      // The writer that left these behind may be dead, so this one takes them over.
      if (record.index >= flushed) this.backlog.hold(changes, flushed, LONG_AGO);
    }
  }
}

/** A release can change the semantics and not the schema, and then only the ledger itself says so. */
async function refuseNewerLedger({ services }: State, connection: LedgerConnection): Promise<void> {
  const rows = (await connection.rowsOf(services, [])) as ServiceRow[];
  if (rows.some(unsupportedVersionIn)) throw superseded();
}
