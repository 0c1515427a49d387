import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { recordingBackend } from '../support/backend.js';
import { permitting, priced, refusal, SEARCH } from '../support/policies.js';
import { makeStore, POSTGRES } from '../support/store.js';

/** Stands between a server and its database, which it can take away loudly, without a word, or as it answers the next statement that holds `loses`. */
async function relayTo(databaseUrl) {
  const { hostname, port } = new URL(databaseUrl);
  const sockets = new Set();
  const relay = { isUp: true };
  const server = createServer((near) => {
    if (!relay.isUp) return near.destroy();
    const far = connect(Number(port || 5432), hostname);
    for (const socket of [near, far]) sockets.add(socket.on('error', () => undefined));
    near.pipe(far).pipe(near);
    near.on('data', (sent) => {
      if (!relay.loses || !sent.includes(relay.loses)) return;
      relay.loses = undefined;
      far
        .unpipe(near)
        .once('data', () => near.destroy())
        .resume();
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return Object.assign(relay, {
    url: Object.assign(new URL(databaseUrl), { host: `127.0.0.1:${server.address().port}` }).href,
    mute: () => sockets.forEach((socket) => socket.unpipe()),
    cut() {
      relay.isUp = false;
      sockets.forEach((socket) => socket.destroy());
    },
    close: () => server.close(),
  });
}

// The embedded database cannot go away while its process runs.
(POSTGRES ? describe : describe.skip)('when the database is away', () => {
  let authority, relay, backend, agent;
  beforeEach(async () => {
    const store = await makeStore();
    relay = await relayTo(store.env.DATABASE_URL);
    authority = await Authority.start({ DATABASE_URL: relay.url }, store);
    backend = await recordingBackend({
      '/fails': (response) => {
        relay.cut();
        setTimeout(() => (relay.isUp = true), 1000);
        response.writeHead(500).end();
      },
    });
    await authority.addIntent(SEARCH, { endpoint: `${backend.url}/fails` });
    agent = await Agent.under(authority, permitting({ duty: [priced('1')] }));
    await agent.call(SEARCH);
  });
  afterEach(async () => {
    await authority.stop();
    backend.stop();
    relay.cut();
    relay.close();
  });

  const call = (more = {}) =>
    authority.admin('POST', '/v1/authorize', { token: agent.pat, intent_uid: SEARCH, ...more });

  test('nothing is allowed, and calls go on with the right balance once it is back', async () => {
    relay.cut();
    expect(refusal(await call())).toEqual([503, 'unavailable']);
    expect((await authority.request('GET', '/readyz')).status).toBe(503);
    relay.isUp = true;
    expect((await call()).body.allowed).toBe(true);
    expect((await agent.usage()).balances).toMatchObject([{ amount: '2' }]);
  });

  test('a commit whose answer is lost is not reported as allowed, and its retry is not charged again', async () => {
    relay.loses = 'unanswered';
    const marked = { idempotency_key: 'once', context: { note: relay.loses } };
    expect(refusal(await call(marked))).toEqual([503, 'unavailable']);
    expect((await call(marked)).body).toMatchObject({ allowed: true, replayed: true });
    expect((await agent.usage()).balances).toMatchObject([{ amount: '2' }]);
  });

  test('a call is refused, not left hanging, if the database falls silent', async () => {
    await authority.must('GET', '/metrics');
    relay.mute();
    const [ready, scraped] = await Promise.all([
      authority.request('GET', '/readyz'),
      authority.admin('GET', '/metrics'),
    ]);
    expect([ready.status, scraped.status]).toEqual([503, 200]);
    expect(refusal(await call())).toEqual([503, 'unavailable']);
  });

  test('a call that the backend fails meanwhile is still credited', async () => {
    const reply = await authority.request('POST', '/uim/execute', { intent_uid: SEARCH, parameters: {} }, agent.pat);
    expect(reply.status).toBe(502);
    expect((await agent.usage()).balances).toMatchObject([{ amount: '1' }]);
  });
});
