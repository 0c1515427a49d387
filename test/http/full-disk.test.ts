import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmdirSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { atMost, permitting, priced, SEARCH } from '../support/policies.js';
import { Postgres } from '../support/postgres.js';
import { makeStore, POSTGRES } from '../support/store.js';
import { eventually } from '../support/time.js';

/** A small file system of its own, or undefined where mounting is not allowed. */
function mountDisk() {
  const path = mkdtempSync(join(tmpdir(), 'pat-disk-'));
  if (spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=96m', 'tmpfs', path]).status !== 0) return void rmdirSync(path);
  const filler = join(path, 'filler');
  return {
    path,
    leave(bytes) {
      const { bavail, bsize } = statfsSync(path);
      writeFileSync(filler, Buffer.alloc(bavail * bsize - bytes));
    },
    free: () => rmSync(filler),
    unmount() {
      spawnSync('umount', [path]);
      rmdirSync(path);
    },
  };
}

const probe = mountDisk();
probe?.unmount();

(probe ? describe : describe.skip)('on a full disk (needs the right to mount)', () => {
  const QUOTA = 1e6;
  let disk, authority, postgres;
  beforeEach(() => (disk = mountDisk()));
  afterEach(async () => {
    await authority?.stop().catch(() => undefined);
    await postgres?.remove();
    disk.unmount();
  });

  async function fillAndFree(afterFreeing = async () => undefined) {
    await authority.addIntent(SEARCH);
    const agent = await Agent.under(authority, permitting({ constraint: [atMost(QUOTA)], duty: [priced('1')] }));
    const body = { token: agent.pat, intent_uid: SEARCH, context: { 'https://example.com/note': 'x'.repeat(1000) } };
    const replies = [];
    const call = async () => {
      const reply = await authority.admin('POST', '/v1/authorize', body);
      replies.push(reply);
      return reply.status === 200;
    };
    const untilRefused = async () => {
      for (let refusals = 0; refusals < 3 && replies.length < 20_000;) if (!(await call())) refusals++;
    };

    disk.leave(256 * 1024);
    await Promise.all(Array.from({ length: 8 }, untilRefused));
    expect(new Set(replies.map(({ status }) => status))).toEqual(new Set([200, 503]));

    disk.free();
    await afterFreeing();
    expect(await eventually(call)).toBe(true);
    const recorded = (await authority.all('/v1/records?allowed=true')).map(({ index }) => index);
    const seen = replies.flatMap(({ body }) => body.record ?? []);
    expect(seen.filter((index) => !recorded.includes(index))).toEqual([]);
    expect(new Set(seen).size).toBe(seen.length);
    expect(await agent.usage()).toMatchObject({
      limits: [{ remaining: QUOTA - recorded.length }],
      balances: [{ amount: String(recorded.length) }],
    });
    expect(await authority.verify()).toMatchObject({ code: 0 });
  }

  test('the embedded store refuses with 503, loses nothing acknowledged, and goes on when there is room', async () => {
    const store = await makeStore(null);
    const PAT_DATA_DIR = join(disk.path, 'data');
    cpSync(store.env.PAT_DATA_DIR, PAT_DATA_DIR, { recursive: true });
    authority = await Authority.start({ PAT_DATA_DIR }, store);
    await fillAndFree();
  });

  (POSTGRES ? test : test.skip)('so does PostgreSQL', async () => {
    // Small segments, so that the WAL needs new room too.
    postgres = await Postgres.start(disk.path, ['--wal-segsize=1']);
    authority = await Authority.start({}, await makeStore(postgres.url));
    await fillAndFree(async () => {
      // PostgreSQL stops if it cannot write its WAL.
      if (postgres.server.child.exitCode !== null) await postgres.launch();
    });
  });
});
