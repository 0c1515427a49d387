import { PolicyCache } from '../../domain/kernel/policy-cache.js';
import { type Change, NotLoaded } from '../../domain/kernel/table.js';
import type { Transaction } from '../../domain/kernel/state.js';
import { SECOND } from '../../lib/time.js';
import { unavailable } from '../../platform/outage.js';
import { log } from '../../platform/log.js';
import { metrics } from '../../platform/metrics.js';
import { Group, hasSameRecords, type Head, isSameHead } from './group.js';
import {
  type LedgerConnection,
  type LedgerStore,
  type Premises,
  type PremiseCheck,
  ValueRefused,
} from './ledger-store.js';
import { StateCache } from './state-cache.js';

/** A command, with what came of its latest run. */
export interface QueuedCommand {
  run: (tx: Transaction) => unknown;
  /** It is `postponed` when the group was full before its turn. */
  status: 'postponed' | 'returned' | 'threw';
  outcome: unknown;
}

/**
 * For this long, a writer that lost a race locks the head first, and one that met a repeat loads deduplication keys.
 */
const CAUTION = SECOND;

/** Every call in a group waits for all of it, so a group takes no more commands once it has used either of these. */
const GROUP_LIMITS = { milliseconds: 20, characters: 2 ** 20 };

const REWOUND =
  'The database has lost records that this server committed, so nothing is allowed. ' +
  'Its operator must run `pat-authority restore --in-place`, and restart the server.';

/**
 * How a group's head is known to be the latest, from the cheapest way to the surest:
 * - `optimistic`: the cached head is presumed, and one statement tests that as it commits.
 * - `snapshot`: a read-only transaction sees the head. That is enough for commands that write nothing.
 * - `lock`: a transaction holds the head, so the commit cannot lose a race.
 */
type Mode = 'optimistic' | 'snapshot' | 'lock';

/** Runs one group of commands and commits it. Their outcomes hold only if `write` resolves. */
export class Writer {
  private readonly cache: StateCache;
  /** The head that the cache is right for. */
  private head: Head | undefined;
  /** The latest head that is known to have committed. To write below it would fork the ledger. */
  private committed: Head | undefined;
  private locksUntil = 0;
  private loadsKeysUntil = 0;
  /** The totals in the commit that is under way which may not be lost. */
  private owed: readonly Change[] = [];
  /** Whether the latest group tried to write, whatever came of it. */
  triedToCommit = false;

  constructor(
    private readonly store: LedgerStore,
    policyCache: PolicyCache,
    private readonly clock = (): number => Date.now(),
  ) {
    this.cache = new StateCache(policyCache);
  }

  /** Whether the tables of totals are behind the records. `flush` brings them up to date. */
  get isBehind(): boolean {
    return !this.cache.backlog.isEmpty;
  }

  /** With no commands, it still commits, which shows that the database takes writes. */
  write(commands: readonly QueuedCommand[]): Promise<void> {
    return this.guarded(async (connection) => {
      if (this.clock() >= this.locksUntil) {
        if (this.head && (await this.attempt(connection, commands, this.head, 'optimistic'))) return;
        // Catching up can be long, so it is done with no lock. Commands that only read need none at all.
        if (await this.attemptAtLatest(connection, commands, 'snapshot')) return;
      }
      if (!(await this.attemptAtLatest(connection, commands, 'lock')))
        throw new Error('The head moved while it was locked.');
    });
  }

  /**
   * Writes the backlog. If another replica has moved the head, it has flushed these totals, so nothing is left to do.
   */
  flush(): Promise<void> {
    return this.guarded(async (connection) => {
      if (this.head && !(await this.attempt(connection, [], this.head, 'optimistic'))) this.cache.backlog.drop();
    });
  }

  /** Runs `work` on a connection, and drops the cache if it is then unknown what was committed. */
  private async guarded(work: (connection: LedgerConnection) => Promise<void>): Promise<void> {
    this.triedToCommit = false;
    await this.store.withConnection(async (connection) => {
      try {
        await this.settingAsideRefusedTotals(connection, work);
      } catch (error) {
        // A refused commit certainly wrote nothing. After any other error, the cache may be ahead or behind.
        if (!(error instanceof ValueRefused)) this.forget();
        throw error;
      }
    });
    this.committed = this.head;
    this.cache.trim(this.clock());
  }

  private forget(): void {
    this.cache.forget();
    this.head = undefined;
  }

  /** A total from an earlier commit that the database refuses must not fail the commands that it travels with. */
  private async settingAsideRefusedTotals(
    connection: LedgerConnection,
    work: (connection: LedgerConnection) => Promise<void>,
  ): Promise<void> {
    for (;;) {
      try {
        await work(connection);
        return;
      } catch (error) {
        if (!(error instanceof ValueRefused)) throw error;
        this.cache.state.undoTo(0);
        if (!this.cache.refused.note(await connection.refusedAmong(this.owed))) throw error;
        log.error(`A counter or a balance is kept in refused_totals, as its table refuses it: ${error.message}`);
      }
    }
  }

  /** Reads the head, brings the cache to it, and runs the commands there. */
  private attemptAtLatest(
    connection: LedgerConnection,
    commands: readonly QueuedCommand[],
    mode: 'snapshot' | 'lock',
  ): Promise<boolean> {
    const { committed } = this;
    return connection.withHead(mode, committed?.tree.size ?? 0, async (head, link) => {
      if (committed && !follows(head, committed, link)) throw unavailable(REWOUND);
      if (!this.head || !isSameHead(head, this.head)) {
        if (this.head) metrics.takeovers.inc();
        if (this.head && mode === 'lock') this.locksUntil = this.clock() + CAUTION;
        await this.cache.moveTo(head, this.head, connection);
        this.head = head;
      }
      return this.attempt(connection, commands, head, mode);
    });
  }

  /**
   * Runs the commands at `base`, and commits or validates them. False if nothing was written and no outcome holds: the
   * head was not `base`, or a snapshot's commands had to write.
   *
   * Nearly every signature and idempotency key is new, so the first run presumes that a deduplication key which is not
   * cached does not exist. If the database says otherwise, a second run loads the keys.
   */
  private async attempt(
    connection: LedgerConnection,
    commands: readonly QueuedCommand[],
    base: Head,
    mode: Mode,
  ): Promise<boolean> {
    const { state } = this.cache;
    for (let presumes = this.clock() >= this.loadsKeysUntil; ; presumes = false) {
      const presumedAbsent = new Set<string>();
      state.dedupKeys.presumedAbsent = presumes ? presumedAbsent : undefined;
      const group = await this.runCommands(connection, commands, base);
      const premises = { head: base, absentKeys: [...presumedAbsent] };
      const writes = group.records.length > 0 || !commands.length;

      let validation: PremiseCheck;
      if (!writes) {
        // Answers that write nothing still wait for proof that what they read is current.
        validation = mode === 'optimistic' || presumedAbsent.size ? await connection.validate(premises) : 'valid';
      } else if (mode === 'snapshot') {
        // A snapshot cannot write, so the commands go on to the lock as if they had lost a race.
        validation = 'head_moved';
      } else {
        // Under a lock, another replica is likely to write next, and would have to replay any totals left behind.
        validation = await this.commit(connection, group, premises, mode === 'lock' || !commands.length);
      }

      if (validation === 'valid') return true;
      state.undoTo(0);
      if (validation === 'head_moved') return false;
      this.loadsKeysUntil = this.clock() + CAUTION;
    }
  }

  /** A command that misses a row is undone, and runs again once all the group's misses are loaded. */
  private async runCommands(
    connection: LedgerConnection,
    commands: readonly QueuedCommand[],
    base: Head,
  ): Promise<Group> {
    const group = new Group(this.cache.state, base, this.clock());
    for (const command of commands) command.status = 'postponed';
    // Time spent waiting for loads does not count. One command always gets its outcome, so that the queue moves.
    let spent = 0;
    let hasOutcome = false;
    for (let waiting = commands; waiting.length;) {
      const misses: NotLoaded[] = [];
      const missed: QueuedCommand[] = [];
      const start = this.clock() - spent;
      for (const command of waiting) {
        if (hasOutcome && (spent > GROUP_LIMITS.milliseconds || group.characters > GROUP_LIMITS.characters)) break;
        const miss = runIn(group, command);
        if (miss) {
          misses.push(miss, ...miss.others);
          missed.push(command);
        } else hasOutcome = true;
        spent = this.clock() - start;
      }
      if (misses.length) await this.cache.load(misses, connection);
      waiting = missed;
    }
    return group;
  }

  private async commit(
    connection: LedgerConnection,
    group: Group,
    premises: Premises,
    flushes: boolean,
  ): Promise<PremiseCheck> {
    const plan = this.cache.plan(group, flushes);
    const sealed = group.seal(plan.behindFrom, plan.changesRefusedTotals);
    this.owed = plan.owed;
    this.triedToCommit = true;
    const validation = await connection.commit(premises, sealed, plan.rows);
    if (validation === 'valid') {
      this.head = sealed.head;
      plan.confirm();
    }
    return validation;
  }
}

/** Gives what the command missed, if it must run again. */
function runIn(group: Group, command: QueuedCommand): NotLoaded | undefined {
  try {
    command.outcome = group.attempt(command.run);
    command.status = 'returned';
  } catch (error) {
    if (error instanceof NotLoaded) return error;
    command.outcome = error;
    command.status = 'threw';
  }
  return undefined;
}

/**
 * Whether the ledger at `head` continues the one at `earlier`. `link` is the `prev` of the record after `earlier`.
 * If that record is pruned, a greater size is all that can be checked.
 */
function follows(head: Head, earlier: Head, link: string | undefined): boolean {
  if (head.tree.size <= earlier.tree.size) return hasSameRecords(head, earlier);
  return link === undefined || earlier.link === undefined || link === earlier.link;
}
