/** Runs the commands again, one at a time on a complete state, and compares all that the writers said and stored. */
import assert from 'node:assert/strict';
import { type Entry, linkTo, type Recorded } from '../../src/domain/kernel/record.js';
import { State, type Transaction } from '../../src/domain/kernel/state.js';
import type { AnyTable } from '../../src/domain/kernel/table.js';
import { applyRecord, applyTotals, hasTotals } from '../../src/domain/records/registry.js';
import { Frontier, leafDigest } from '../../src/lib/merkle/tree.js';
import { Refusal } from '../../src/lib/refusal.js';
import type { Group } from '../../src/store/ledger/group.js';
import { type Commit, type Contents, hasLapsed, idOf } from './database.js';
import { type Command, policyCache } from './workload.js';

/** One call of `Writer.write` that resolved. */
export interface Acknowledgement {
  /** The group in which the commands last ran. */
  group: Group;
  answers: Map<Command, string>;
  /** The length of the log when the call began. */
  sizeAtStart: number;
}

export interface History {
  /** By a group's list of records: the commands that ran to their end in it, in order. */
  runs: Map<readonly Recorded[], Command[]>;
  acknowledgements: Acknowledgement[];
}

export function answerOf(status: string, outcome: unknown): string {
  if (status === 'returned') return `returned ${JSON.stringify(outcome)}`;
  return `threw ${outcome instanceof Refusal ? outcome.message : (outcome as Error).stack}`;
}

class SerialLedger implements Transaction {
  readonly state = new State(true, policyCache);
  readonly records: Recorded[] = [];
  now = 0;

  get link(): string | undefined {
    return this.records.length ? linkTo(leafDigest(JSON.stringify(this.records.at(-1)))) : undefined;
  }

  append<Kind extends Entry>(entry: Kind): Recorded<Kind> {
    const record = { index: this.records.length, time: new Date(this.now).toISOString(), prev: this.link, ...entry };
    applyRecord(this.state, record, this.now);
    this.records.push(record);
    return record;
  }

  run(commands: readonly Command[], now: number): Map<Command, string> {
    assert(now >= Date.parse(this.records.at(-1)?.time ?? '1970'), 'Time went back.');
    this.now = now;
    return new Map(commands.map((command) => [command, this.answer(command)]));
  }

  private answer(command: Command): string {
    const size = this.records.length;
    this.state.changes.length = 0;
    try {
      return answerOf('returned', command(this));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.records.length = size;
      this.state.undoTo(0);
      return answerOf('threw', error);
    }
  }
}

export function checkHistory({ runs, acknowledgements }: History, commits: readonly Commit[]): void {
  const serial = new SerialLedger();
  const tree = new Frontier();
  const committed = new Set<Command>();
  const unchecked = new Map(acknowledgements.map((one) => [one.group.records, one]));

  function compare({ group, answers, sizeAtStart }: Acknowledgement, expected: Map<Command, string>): void {
    const at = group.base.tree.size;
    assert(at >= sizeAtStart, `Commands that began at size ${sizeAtStart} were answered from size ${at}.`);
    assert.equal(answers.size, expected.size, `At size ${at}, the commands that ran are not those answered.`);
    for (const [command, answer] of answers) assert.equal(answer, expected.get(command), `An answer at size ${at}.`);
    unchecked.delete(group.records);
  }

  for (const { group, after } of commits) {
    const start = serial.records.length;
    const commands = runs.get(group.records) ?? [];
    for (const command of commands) assert(!committed.has(command), `A command commits again at size ${start}.`);
    for (const command of commands) committed.add(command);

    const expected = serial.run(commands, group.head.time);
    const bodies = serial.records.slice(start).map((record) => JSON.stringify(record));
    assert.equal(after.log.slice(start).join('\n'), bodies.join('\n'), `The records from ${start} on.`);
    for (const body of bodies) tree.append(body);
    assert(tree.toBytes().equals(after.head.tree.toBytes()), `The tree at size ${tree.size}.`);
    assert.equal(after.head.link, serial.link, `The link at size ${tree.size}.`);
    checkTables(after, serial);

    const acknowledgement = unchecked.get(group.records);
    if (acknowledgement) compare(acknowledgement, expected);
    for (const read of unchecked.values()) {
      if (read.group.records.length || read.group.base.tree.size !== tree.size) continue;
      compare(read, serial.run(runs.get(read.group.records) ?? [], read.group.now));
      assert.equal(serial.records.length, tree.size, 'A command that had to write was answered as a read.');
    }
  }
  assert.equal(unchecked.size, 0, 'A group was acknowledged that has no place in the log.');
}

/** The tables, with the refused totals and the records from `flushed` on, must be the whole state. */
function checkTables({ head, tables, sweptUntil }: Contents, { state, records }: SerialLedger): void {
  const parsed = (name: string) => Array.from(tables[name]?.values() ?? [], (row) => JSON.parse(row));
  const totals = new State(true);
  for (const table of totals.totalsTables) {
    const refused = parsed('refused_totals').filter(({ id }) => JSON.parse(id)[0] === table.name);
    table.fill([], [...parsed(table.name), ...refused.map(({ row }) => row)]);
  }
  for (const record of records.slice(head.flushed).filter(hasTotals)) applyTotals(totals, record);

  for (const table of state.tables) {
    const caughtUp = totals.totalsTables.find(({ name }) => name === table.name);
    const stored = caughtUp ? textsOf(caughtUp) : (tables[table.name] ?? new Map<string, string>());
    const rebuilt = textsOf(table);
    for (const id of new Set([...stored.keys(), ...rebuilt.keys()])) {
      const rows = [stored.get(id), rebuilt.get(id)];
      if (rows[0] === rows[1] || rows.every((row) => !row || hasLapsed(JSON.parse(row), sweptUntil))) continue;
      assert.fail(`At size ${head.tree.size}, ${table.name} has ${rows[0]} where the records give ${rows[1]}.`);
    }
  }
}

/** Most rows are the same objects from one commit to the next. */
const TEXTS = new WeakMap<object, [string, string]>();

function textsOf(table: AnyTable): Map<string, string> {
  for (const row of table.rows()) if (!TEXTS.has(row)) TEXTS.set(row, [idOf(table, row), JSON.stringify(row)]);
  return new Map(Array.from(table.rows(), (row) => TEXTS.get(row)!));
}
