import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { lockDirectory } from '../../src/store/embedded/lock.js';
import { QUICK_START } from '../support/program.js';
import { scratchFolder } from '../support/scratch.js';

const CHILD = [...QUICK_START, '--import', 'tsx', fileURLToPath(new URL('child.ts', import.meta.url))];
const LIMITS = { timeout: 60_000, killSignal: 'SIGKILL' } as const;
const scratch = scratchFolder();
const template = join(scratch, 'not', 'yet', 'there');

const start = (dataDir: string, scenario: string) => spawn(process.execPath, [...CHILD, dataDir, scenario], LIMITS);

async function run(dataDir: string, scenario: string) {
  const { stdout } = await promisify(execFile)(process.execPath, [...CHILD, dataDir, scenario], LIMITS);
  return JSON.parse(stdout);
}

const emptyDirectory = () => mkdtempSync(join(scratch, 'data-'));

function freshStore() {
  const dataDir = emptyDirectory();
  cpSync(template, dataDir, { recursive: true });
  return dataDir;
}

beforeAll(() => run(template, 'items'));

describe('on disk', () => {
  test('the directory is for its owner alone, and a clean stop leaves just the database', () => {
    expect(statSync(template).mode & 0o777).toBe(0o700);
    expect(readdirSync(template)).toEqual(['database']);
  });

  test('each commit is synced, and so are directories', async () => {
    const { byCommits, directories } = await run(freshStore(), 'syncs');
    expect(byCommits).toBeGreaterThanOrEqual(50);
    expect(directories).toBeGreaterThan(0);
  });

  test('a failed sync or a crash is never acknowledged, and the database recovers', async () => {
    const { items, ...outcomes } = await run(freshStore(), 'failures');
    expect(outcomes).toEqual({
      failedSync: expect.stringContaining('The embedded database failed: could not fsync'),
      whileFailing: expect.stringContaining('cannot be opened'),
      tooDeep: 'failed',
    });
    // A commit whose sync failed may or may not have reached the disk.
    expect(items.filter((n: number) => n !== 2)).toEqual([1, 4, 6]);
  });

  test('a second process is refused, and after kill -9 the next finds every acknowledged row', async () => {
    const dataDir = freshStore();
    const writer = start(dataDir, 'writeUntilKilled');
    const acknowledged: number[] = [];
    const lines = createInterface(writer.stdout).on('line', (line) => acknowledged.push(Number(line)));
    await once(lines, 'line');
    const refusal = await run(dataDir, 'items').catch(String);
    writer.kill('SIGKILL');
    await once(writer, 'close');

    expect(refusal).toContain(`Another process is using ${dataDir}. Stop it, or set PAT_DATA_DIR`);
    expect(writer.signalCode).toBe('SIGKILL');
    expect((await run(dataDir, 'items')).slice(0, acknowledged.length)).toEqual(acknowledged);
    expect(readdirSync(dataDir)).toEqual(['database']);
  });

  test('a first start that was killed is begun again, and other files are kept', async () => {
    const dataDir = emptyDirectory();
    writeFileSync(join(dataDir, 'secret'), 'kept');
    const first = start(dataDir, 'items');
    const closed = once(first, 'close');
    while (first.exitCode === null && !existsSync(join(dataDir, 'database', 'PG_VERSION'))) await sleep(1);
    first.kill('SIGKILL');
    await closed;

    expect(readdirSync(dataDir)).toContain('database.unfinished');
    expect(await run(dataDir, 'items')).toEqual([]);
    expect(readdirSync(dataDir)).toEqual(['database', 'secret']);
  });

  test('a damaged database is reported, and never replaced', async () => {
    const dataDir = freshStore();
    writeFileSync(join(dataDir, 'database', 'PG_VERSION'), '12\n');
    await expect(run(dataDir, 'items')).rejects.toThrow('cannot be opened: database files are incompatible');
    rmSync(join(dataDir, 'database', 'PG_VERSION'));
    await expect(run(dataDir, 'items')).rejects.toThrow('holds files but no database');
  });

  test('upkeep vacuums, analyzes and lets old WAL go', async () => {
    const after = await run(freshStore(), 'upkeep');
    expect(after).toEqual({ vacuumed: true, analyzed: true, checkpointed: true, oldWal: false });
  });
});

describe('the lock', () => {
  test('holds on a path too long for a socket, and is freed', async () => {
    const directory = join(emptyDirectory(), 'é'.repeat(100));
    mkdirSync(directory);
    const unlock = await lockDirectory(directory);
    await expect(lockDirectory(directory)).rejects.toThrow('Another process');
    await unlock();
    expect(readdirSync(directory)).toEqual([]);
  });

  test('goes to at most one of those who ask at once', async () => {
    const directory = emptyDirectory();
    const results = await Promise.allSettled(Array.from({ length: 8 }, () => lockDirectory(directory)));
    const held = results.filter((result) => result.status === 'fulfilled');
    for (const { value: unlock } of held) await unlock();
    expect(held.length).toBeLessThanOrEqual(1);
  });
});

describe('the connection', () => {
  test('is lent in order, and a rollback erases no other caller’s work', async () => {
    expect(await run(freshStore(), 'isolation')).toEqual({ order: [1, 2, 3], items: [1, 2, 3] });
  });

  test('is never lent inside a transaction that another left', async () => {
    expect(await run(freshStore(), 'abandoned')).toEqual([1, 2, 3, 4]);
  });

  test('stays usable after thousands of errors, which carry their codes', async () => {
    expect(await run(freshStore(), 'errors')).toEqual({
      codes: ['23505', '42601', '22012', '22P02'],
      items: [1, 2],
    });
  });

  test('prepares named statements, and gives the results of node-postgres', async () => {
    const bytes = Buffer.of(0, 255).toJSON();
    expect(await run(freshStore(), 'results')).toEqual({
      rows: [{ big: Number.MAX_SAFE_INTEGER, exact: '0.10', bytes, json: { a: 'é' }, list: [1, 2] }],
      rowCount: 1,
      command: 'SELECT',
      runs: 2,
      largeLength: 5_000_000,
    });
  });

  test('lets timers run during a run of queries', async () => {
    expect(await run(freshStore(), 'yields')).toBe(true);
  });

  test('serves those who wait before it closes, and refuses later ones', async () => {
    const dataDir = freshStore();
    expect(await run(dataDir, 'closeWhileBusy')).toContain('Cannot use a pool after');
    expect(await run(dataDir, 'items')).toEqual([1, 2, 3]);
  });
});
