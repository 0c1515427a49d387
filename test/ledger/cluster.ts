/** One seeded run: several writers on one database, and all that can befall them. */
import assert from 'node:assert/strict';
import { THIS_RELEASE } from '../../src/domain/history/upgrade.js';
import type { Recorded } from '../../src/domain/kernel/record.js';
import { NotLoaded } from '../../src/domain/kernel/table.js';
import { Refusal } from '../../src/lib/refusal.js';
import { HOUR, SECOND } from '../../src/lib/time.js';
import { superseded } from '../../src/platform/outage.js';
import { MAX_CLOCK_SKEW } from '../../src/store/database/time.js';
import type { Group } from '../../src/store/ledger/group.js';
import { ValueRefused } from '../../src/store/ledger/ledger-store.js';
import { type QueuedCommand, Writer } from '../../src/store/ledger/writer.js';
import { Database } from './database.js';
import { ConnectionLost, modelStore } from './model-store.js';
import { answerOf, checkHistory, type History } from './oracle.js';
import { type Process, Scheduler } from './scheduler.js';
import { AGENTS, type Command, policyCache, readAccount, setUp, Workload } from './workload.js';

const STEPS = 1500;

interface Replica extends Process {
  writer: Writer;
}

export class Cluster {
  readonly database = new Database();
  private readonly scheduler: Scheduler;
  private readonly workload: Workload;
  private readonly history: History = { runs: new Map(), acknowledgements: [] };
  private readonly replicas: Replica[] = [];
  private readonly records: Recorded[] = [];
  private readonly failures: unknown[] = [];
  private constraintChanges = 0;

  constructor(seed: string, coverage: Map<string, number>) {
    this.scheduler = new Scheduler(seed, coverage);
    this.workload = new Workload(this.random, () => this.committedRecords());
  }

  async run(): Promise<void> {
    const { random, scheduler, database } = this;
    await this.complete(this.write(this.newReplica(), [setUp]));
    for (let count = random.pick([1, 2, 2, 3, 4]); count; count--) this.startReplica();
    const constraintRate = random.pick([0, 0.02, 0.05]);
    for (let step = 0; step < STEPS && !this.failures.length; step++) {
      if (random.chance(constraintRate)) this.toggleConstraint();
      this.mayInflictFault();
      await scheduler.step();
    }
    if (random.chance(0.3)) await this.supersede();
    else await this.readFromCold();
    checkHistory(this.history, database.commits);
    if (this.failures.length) throw this.failures[0];
    for (const record of this.committedRecords())
      scheduler.saw(record.kind === 'decision' ? (record.code ?? 'allowed') : record.kind);
  }

  private get random() {
    return this.scheduler.random;
  }

  private committedRecords(): Recorded[] {
    for (const body of this.database.contents.log.slice(this.records.length)) this.records.push(JSON.parse(body));
    return this.records;
  }

  private newReplica(lossRate = 0): Replica {
    const { database, scheduler } = this;
    const replica = { dead: false, skew: 0 } as Replica;
    const store = modelStore(database, scheduler, replica, lossRate);
    replica.writer = new Writer(store, policyCache, () => scheduler.now + replica.skew);
    return replica;
  }

  private startReplica(): void {
    const replica = this.newReplica(this.random.pick([0, 0.003, 0.02]));
    this.replicas.push(replica);
    this.serve(replica).catch((error) => this.failures.push(error));
  }

  /** As `Ledger` does, it runs postponed commands later, and never those whose commit may have happened. */
  private async serve(replica: Replica): Promise<void> {
    const { random, scheduler } = this;
    // A busy replica builds up a backlog only while the others rest or read.
    const [longestRest, shareOfReads] = [random.pick([20, 300, 2500]), random.pick([0, 0.1, 0.8])];
    const flushRate = random.pick([0.1, 0.6]);
    for (let waiting: Command[] = []; ;) {
      await scheduler.sleep(replica, random.between(0, random.chance(0.05) ? 2500 : longestRest));
      if (replica.writer.isBehind && random.chance(flushRate)) await this.writeTotals('flush', replica);
      else if (random.chance(0.02)) await this.writeTotals('trial commit', replica);
      else {
        const onlyReads = random.chance(shareOfReads);
        for (let count = random.pick([1, 1, 2, 3, 6]); count; count--) waiting.push(this.workload.next(onlyReads));
        waiting = await this.write(replica, waiting).catch((error) => this.tolerate(error) ?? []);
      }
    }
  }

  private async writeTotals(way: 'flush' | 'trial commit', { writer }: Replica): Promise<void> {
    const { constraintChanges } = this;
    try {
      await (way === 'flush' ? writer.flush() : writer.write([]));
      assert(!writer.isBehind, `A ${way} left totals behind.`);
      this.scheduler.saw(way);
    } catch (error) {
      if (error instanceof ValueRefused && constraintChanges === this.constraintChanges)
        assert.fail('A refused total was not set aside.');
      this.tolerate(error);
    }
  }

  /** Gives the commands that were postponed. */
  private async write({ writer }: Replica, commands: Command[]): Promise<Command[]> {
    const { history, scheduler } = this;
    const sizeAtStart = this.database.contents.log.length;
    const wasSuperseded = this.isSuperseded;
    let group!: Group;
    const queue = commands.map((command): QueuedCommand => {
      const duration = this.random.chance(0.05) ? 25 : 0;
      const watched: Command = (tx) => {
        group = tx as Group;
        scheduler.now += duration;
        const ran = history.runs.get(group.records) ?? [];
        history.runs.set(group.records, [...ran, command]);
        try {
          return command(tx);
        } catch (error) {
          if (error instanceof NotLoaded) history.runs.set(group.records, ran);
          throw error;
        }
      };
      return { run: watched, status: 'postponed', outcome: undefined };
    });
    await writer.write(queue);
    assert(!wasSuperseded, 'A superseded writer answered.');

    const answers = new Map<Command, string>();
    for (const [place, { status, outcome }] of queue.entries()) {
      scheduler.saw(status);
      if (status !== 'postponed') answers.set(commands[place], answerOf(status, outcome));
    }
    assert(answers.size, 'A group answered none of its commands.');
    history.acknowledgements.push({ group, answers, sizeAtStart });
    return commands.filter((command) => !answers.has(command));
  }

  /** Throws any error that no fault explains. */
  private tolerate(error: unknown): undefined {
    const message = error instanceof Refusal ? error.message : '';
    if (error instanceof ValueRefused) this.scheduler.saw('value refused');
    else if (message.includes('clock')) this.scheduler.saw('skew refused');
    else if (message === superseded().message && this.isSuperseded)
      this.scheduler.saw(this.database.contents.migrated ? 'superseded by a migration' : 'superseded by a record');
    else if (!(error instanceof ConnectionLost)) throw error;
  }

  private mayInflictFault(): void {
    const { random, scheduler, database, replicas } = this;
    if (!random.chance(0.02)) return;
    const replica = random.pick(replicas);
    const fault = random.pick(['crash', 'crash', 'skew', 'skew', 'constraint', 'sweep']);
    if (fault === 'crash') {
      scheduler.saw(database.lockedBy === replica ? 'crash with the lock' : 'crash');
      replica.dead = true;
      replicas.splice(replicas.indexOf(replica), 1);
      this.startReplica();
    } else if (fault === 'skew') {
      replica.skew = random.chance(0.1) ? -MAX_CLOCK_SKEW : Math.round(random.between(-2 * SECOND, 2 * SECOND));
    } else if (fault === 'constraint') {
      this.toggleConstraint();
    } else {
      if (random.chance(0.4)) scheduler.now += 2 * HOUR;
      if (database.sweep(scheduler.now - HOUR)) scheduler.saw('rows swept');
    }
  }

  private toggleConstraint(): void {
    const { random, database } = this;
    const name = random.pick(['usage_counters', 'balances']);
    const agents = random.pick([AGENTS, [random.pick(AGENTS)]]);
    // One that refuses only some values lets a later total through, where it refused an earlier one.
    const step = random.pick([1, 2]);
    const accepts = (table, row) =>
      table !== name || !agents.includes(row.agent_id) || (row.value ?? row.record) % step > 0;
    database.constraint = database.constraint ? undefined : accepts;
    this.constraintChanges++;
  }

  private get isSuperseded(): boolean {
    return this.database.contents.migrated || this.committedRecords().at(-1)?.kind === 'upgrade';
  }

  /** A later release takes over, by a migration or by a record, while the replicas go on trying. */
  private async supersede(): Promise<void> {
    const { database, scheduler } = this;
    database.constraint = undefined;
    this.constraintChanges++;
    if (this.random.chance(0.5)) {
      await this.complete(scheduler.pause({ dead: false, skew: 0 }, () => !database.isLocked));
      database.contents = { ...database.contents, migrated: true };
    } else {
      const entry = { kind: 'upgrade', ...THIS_RELEASE, format: THIS_RELEASE.format + 1 } as const;
      await this.complete(this.write(this.newReplica(), [(tx) => tx.append(entry).index]));
      assert(this.isSuperseded, 'A record follows the upgrade.');
    }
    const { length } = database.commits;
    this.startReplica();
    for (let step = 0; step < 150; step++) await scheduler.step();
    assert.equal(database.commits.length, length, 'A superseded writer committed.');
  }

  /** All replicas die, and a new one must find and flush whatever they left. */
  private async readFromCold(): Promise<void> {
    for (const replica of this.replicas) replica.dead = true;
    const cold = this.newReplica();
    for (const agent of AGENTS) await this.complete(this.write(cold, [(tx) => readAccount(tx, agent)]));
    await this.complete(cold.writer.flush());
    const { head } = this.database.contents;
    assert.equal(head.flushed, head.tree.size, 'The last flush left totals behind.');
    this.scheduler.saw('read from cold');
  }

  private async complete(work: Promise<unknown>): Promise<void> {
    let isDone = false;
    void work.catch((error) => this.failures.push(error)).finally(() => (isDone = true));
    for (let step = 0; !isDone; step++) {
      assert(step < STEPS, 'A writer makes no progress.');
      await this.scheduler.step();
    }
  }
}
