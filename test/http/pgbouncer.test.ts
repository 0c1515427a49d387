import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Agent } from '../support/agent.js';
import { atMost, permitting, priced, SEARCH } from '../support/policies.js';
import { serverFolder, serveSql } from '../support/postgres.js';
import { freePort } from '../support/program.js';
import { killAll, startReplicas } from '../support/replicas.js';
import { makeStore, POSTGRES } from '../support/store.js';

/** A real PgBouncer before a database, with its default settings but for these. */
async function startPooler(databaseUrl, settings) {
  const { hostname, port, username, password, pathname } = new URL(databaseUrl);
  const [owner, listenPort] = [serverFolder(), await freePort()];
  const lines = [
    '[databases]',
    `* = host=${hostname} port=${port || 5432} user=${username} ${password && `password=${password}`}`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${listenPort}`,
    'unix_socket_dir =',
    'auth_type = any',
    ...settings,
  ];
  writeFileSync(join(owner.cwd, 'pgbouncer.ini'), lines.join('\n'));
  const url = `postgres://${username}@127.0.0.1:${listenPort}${pathname}`;
  const { child, ended } = await serveSql('pgbouncer', ['pgbouncer.ini'], owner, url);
  async function stop() {
    child.kill('SIGKILL');
    await ended;
    rmSync(owner.cwd, { recursive: true });
  }
  return { url, stop };
}

const isInstalled = !spawnSync('pgbouncer', ['--version']).error;

(POSTGRES && isInstalled ? describe : describe.skip)('behind PgBouncer (needs it on the PATH)', () => {
  let store, pooler, replicas;
  afterEach(async () => {
    await killAll(replicas ?? []);
    await pooler?.stop();
    await store.remove();
  });

  test.each([
    ['session', []],
    // Few server connections, taken in turn, so that a client seldom gets the same one twice.
    ['transaction', ['default_pool_size = 3', 'server_round_robin = 1']],
  ])('in %s mode, limits, repeats and revocations hold on two replicas', async (mode, settings) => {
    store = await makeStore();
    pooler = await startPooler(store.env.DATABASE_URL, [`pool_mode = ${mode}`, ...settings]);
    replicas = await startReplicas(store, Array(2).fill({ DATABASE_URL: pooler.url }));
    const [a, b] = replicas;
    await a.addIntent(SEARCH);
    const agent = await Agent.under(a, permitting({ constraint: [atMost(100)], duty: [priced('1')] }));

    const twice = (once) => replicas.map((replica) => replica.authorize(agent.pat, SEARCH, once));
    const answers = [];
    for (let round = 0; round < 15; round++)
      answers.push(
        ...(await Promise.all(Array.from({ length: 10 }, () => twice({ idempotency_key: randomUUID() })).flat())),
      );
    expect(answers.filter(({ allowed, replayed }) => allowed && !replayed)).toHaveLength(100);
    expect((await b.must('GET', `/v1/statements?agent_id=${agent.id}`)).totals).toMatchObject([{ amount: '100' }]);

    await a.revoke({ agent_id: agent.id });
    expect((await b.authorize(agent.pat, SEARCH, { dry_run: true })).code).toBe('UIM-AUT-001');
    expect(await Promise.all([a.verify(), b.command('check')])).toMatchObject([{ code: 0 }, { code: 0 }]);
  });
});
