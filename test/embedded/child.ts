// Runs one scenario on the embedded store, in a process that a test can kill. It prints a JSON line for each result.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { DataSource } from 'typeorm';
import { openEmbedded } from '../../src/store/embedded/open-embedded.js';

const [dataDir, scenario] = process.argv.slice(2);
const print = (value: unknown) => fs.writeSync(1, `${JSON.stringify(value)}\n`);

const syncs = { files: 0, directories: 0, fail: false };
const { fsyncSync } = fs;
fs.fsyncSync = (fd) => {
  if (syncs.fail) throw Object.assign(new Error('i/o error'), { code: 'EIO' });
  syncs[fs.fstatSync(fd).isDirectory() ? 'directories' : 'files']++;
  fsyncSync(fd);
};
syncBuiltinESMExports();

const store = await openEmbedded(dataDir);
const db = await new DataSource({ type: 'postgres', driver: store.driver, parseInt8: true }).initialize();
await db.query('CREATE TABLE IF NOT EXISTS items (n int PRIMARY KEY)');

const insert = (n: number) => db.query('INSERT INTO items VALUES ($1)', [n]);
const items = async () => (await db.query('SELECT n FROM items ORDER BY n')).map((row: { n: number }) => row.n);
const failureOf = (error: Error & { code?: string }) => error.code ?? error.message;

async function borrow<T>(use: (client: pg.PoolClient) => T) {
  const runner = db.createQueryRunner();
  const result = await use(await runner.connect());
  await runner.release();
  return result;
}

const scenarios: Record<string, () => Promise<unknown>> = {
  items,

  async syncs() {
    const before = { ...syncs };
    for (let n = 0; n < 50; n++) await insert(n);
    const byCommits = syncs.files - before.files;
    await db.query('CHECKPOINT');
    return { byCommits, directories: syncs.directories - before.directories };
  },

  async failures() {
    await insert(1);
    syncs.fail = true;
    const failedSync = await insert(2).catch(failureOf);
    const whileFailing = await insert(3).catch(failureOf);
    syncs.fail = false;
    await insert(4);
    const tooDeep = await db
      .transaction(async (manager) => {
        await manager.query('INSERT INTO items VALUES (5)');
        await manager.query('SELECT $1::json', ['['.repeat(100_000)]);
      })
      .then(
        () => 'committed',
        () => 'failed',
      );
    await insert(6);
    print({ failedSync, whileFailing, tooDeep, items: await items() });
    await store.close();
    // A timer of a failed backend would keep the process for some seconds.
    process.exit();
  },

  async writeUntilKilled() {
    for (let n = 0; n < 100_000; n++) {
      await insert(n);
      print(n);
    }
  },

  async isolation() {
    const order: number[] = [];
    const doomed = db.transaction(async (manager) => {
      await manager.query('INSERT INTO items VALUES (0)');
      await sleep(50);
      throw new Error('undo');
    });
    await Promise.allSettled([doomed, ...[1, 2, 3].map((n) => insert(n).then(() => order.push(n)))]);
    return { order, items: await items() };
  },

  async abandoned() {
    await borrow((client) => client.query('BEGIN; INSERT INTO items VALUES (-1)'));
    await insert(1);
    await borrow((client) => client.query('BEGIN; SELECT 1/0').catch(failureOf));
    await insert(2);
    await borrow((client) => void client.query('BEGIN; INSERT INTO items VALUES (-2)'));
    await insert(3);
    const begin = { name: 'begin', text: 'BEGIN' };
    await borrow(async (client) => {
      await client.query(begin);
      await client.query('INSERT INTO items VALUES (-3)');
      await client.end();
    });
    await insert(4);
    await borrow((client) => client.query(begin));
    return items();
  },

  async errors() {
    const codes = new Set();
    await insert(1);
    for (let round = 0; round < 1000; round++) {
      codes.add(await insert(1).catch(failureOf));
      codes.add(await db.query('SELEC $1', [1]).catch(failureOf));
      codes.add(await db.query('SELECT 1/0').catch(failureOf));
    }
    codes.add(await db.query('SELECT $1::int', ['FATAL:  only text']).catch(failureOf));
    await insert(2);
    return { codes: [...codes], items: await items() };
  },

  results: () =>
    borrow(async (client) => {
      const query = {
        name: 'typed',
        text: 'SELECT $1::int8 AS big, $2::numeric AS exact, $3::bytea AS bytes, $4::json AS json, $5::int8[] AS list',
        values: ['9007199254740991', '0.10', Buffer.of(0, 255), '{"a":"é"}', '{1,2}'],
      };
      await client.query(query);
      const { rows, rowCount, command } = await client.query(query);
      const prepared = await client.query(
        "SELECT generic_plans + custom_plans AS runs FROM pg_prepared_statements WHERE name = 'typed'",
      );
      const large = await client.query('SELECT $1::text AS text', ['x'.repeat(5_000_000)]);
      return { rows, rowCount, command, runs: prepared.rows[0].runs, largeLength: large.rows[0].text.length };
    }),

  async yields() {
    let turned = false;
    await items();
    setTimeout(() => (turned = true));
    for (let count = 0; count < 1000 && !turned; count++) await items();
    return turned;
  },

  async closeWhileBusy() {
    const inserts = Promise.all([1, 2, 3].map(insert));
    await sleep(0);
    await Promise.all([store.close(), inserts]);
    return insert(4).catch(failureOf);
  },

  async upkeep() {
    const state = async () => {
      const [row] = await db.query(`
        SELECT vacuum_count > 0 AS vacuumed, analyze_count > 0 AS analyzed,
          pg_current_wal_lsn() - redo_lsn < 1e6 AS checkpointed
        FROM pg_stat_user_tables, pg_control_checkpoint() WHERE relname = 'items'`);
      return row;
    };
    const wal = join(dataDir, 'database', 'pg_wal');
    const segments = fs.readdirSync(wal).filter((name) => name.startsWith('0'));
    await db.query('INSERT INTO items SELECT generate_series(1, 300000); DELETE FROM items');
    for (let tries = 0; tries < 300 && Object.values(await state()).includes(false); tries++) await sleep(100);
    return { ...(await state()), oldWal: segments.some((name) => fs.existsSync(join(wal, name))) };
  },
};

print(await scenarios[scenario]());
await db.destroy();
await store.close();
