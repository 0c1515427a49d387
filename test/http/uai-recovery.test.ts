import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { recordingBackend } from '../support/backend.js';
import { POSTGRES } from '../support/store.js';
import { until } from '../support/time.js';
import { intentRequest, send } from '../support/uai.js';
import { endOf, follow, intentAt, intentFor, owedBy, PAID } from '../uai/service.js';

const SLOTS = 32;
let authority, backend, intent, agent, held;

const later = (uid, city = 'Oslo') =>
  intentRequest(agent.id, uid, { delivery: { mode: 'async' }, body: { parameters: { city } } });

beforeEach(async () => {
  held = [];
  authority = await Authority.start();
  backend = await recordingBackend({ '/held': (response) => held.push(response) });
  intent = await intentAt(authority, backend.url);
  agent = await Agent.under(authority, PAID);
});
afterEach(async () => {
  backend.stop();
  await authority.stop();
});

test('after kill -9, a queued task runs once, and those that were running are credited and not run again', async () => {
  const stuck = await intentFor(agent, `${backend.url}/held`);
  const running = await Promise.all(Array.from({ length: SLOTS }, () => send(agent, later(stuck))));
  const sync = intentRequest(agent.id, stuck);
  const broken = send(agent, sync).catch(() => 'broken');
  await until(() => held.length === SLOTS + 1);
  const queued = await send(agent, later(intent, 'Bergen'));
  expect((await follow(agent, queued.headers.get('location'))).body.body.state).toBe('queued');

  await authority.restart({}, 'SIGKILL');
  expect(await broken).toBe('broken');
  expect((await endOf(agent, queued)).state).toBe('completed');
  for (const accepted of running) expect((await endOf(agent, accepted)).notes[0]).toContain('The server stopped');
  expect((await send(agent, sync)).body.code).toBe('call_failed');
  expect(backend.seen.slice(SLOTS + 1)).toMatchObject([{ body: '{"city":"Bergen"}' }]);
  expect(await owedBy(agent)).toBe(1);

  const stored = JSON.stringify(await authority.sql('SELECT * FROM uai_tasks'));
  for (const secret of [agent.pat, 'Oslo', 'Bergen']) expect(stored).not.toContain(secret);
});

test('a shutdown waits for the running tasks, and leaves the queue for the next start', async () => {
  const stuck = await intentFor(agent, `${backend.url}/held`);
  const running = await Promise.all(Array.from({ length: SLOTS }, () => send(agent, later(stuck))));
  await until(() => held.length === SLOTS);
  const queued = await send(agent, later(intent));
  setTimeout(() => held.forEach((response) => response.end()), 1500);
  await authority.halt();
  expect(backend.seen).toHaveLength(SLOTS);
  await authority.launch();
  for (const accepted of [...running, queued]) expect((await endOf(agent, accepted)).state).toBe('completed');
  expect(await owedBy(agent)).toBe(SLOTS + 1);
});

test('a crash around the decision frees the id and credits any charge, and old outcomes are swept', async () => {
  const [charged, undecided, old] = Array.from({ length: 3 }, () => intentRequest(agent.id, intent));
  await agent.call(intent, { idempotency_key: charged.message_id });
  const row = ({ message_id: id }, state) =>
    `('${id}', '${agent.id}', '${id}', '', NULL, '', 'PAT_ADMIN_KEY', '${intent}', '{}', 'sync', '${state}', 0)`;
  await authority.sql(
    `INSERT INTO uai_tasks VALUES ${row(charged, 'deciding')}, ${row(undecided, 'deciding')}, ${row(old, 'ended')}`,
  );
  if (POSTGRES) await authority.restart();
  await until(async () => (await owedBy(agent)) === 0);
  for (const message of [charged, undecided, old]) expect((await send(agent, message)).status).toBe(200);
  expect([backend.seen.length, await owedBy(agent)]).toEqual([3, 3]);
});

(POSTGRES ? test : test.skip)(
  'two replicas that get the same messages run each once, and a lease outlasts a slow backend',
  async () => {
    const second = await Authority.start({ PAT_ISSUER: authority.url }, authority.store);
    try {
      const slow = await send(agent, later(await intentFor(agent, `${backend.url}/held`)));
      const messages = Array.from({ length: 40 }, (_, n) => later(intent, `city-${n}`));
      const replies = await Promise.all(
        messages.flatMap((message) => [send(agent, message), send(agent, message, {}, second)]),
      );
      for (const accepted of replies) expect((await endOf(agent, accepted)).state).toBe('completed');
      setTimeout(() => held[0].end(), 18_000);
      expect((await endOf(agent, slow)).state).toBe('completed');
      expect([backend.seen.length, await owedBy(agent)]).toEqual([41, 41]);
    } finally {
      await second.halt('SIGKILL');
    }
  },
);
