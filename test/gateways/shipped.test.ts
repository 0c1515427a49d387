import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { recordingBackend } from '../support/backend.js';
import { atMost, permitting, priced, refusal } from '../support/policies.js';
import { freePort } from '../support/program.js';
import { isInstalled, PROGRAMS, startGateway } from './programs.js';
import { relayLosingSecondAnswer } from './relay.js';
import { chargesOf, DISGUISES, makeKey, stock, uidOf } from './shop.js';

const REQUIRED = process.env.TEST_GATEWAYS?.match(/[^\s,]+/g) ?? [];
const PRESENT = Object.keys(PROGRAMS).filter(isInstalled);

/** The changes that docs/gateways.md describes. */
const WITH_CALL_ID = {
  nginx: (text) =>
    text
      .replace('/gateways/nginx', '$&?call_id=$request_id')
      .replace('next_upstream off', 'next_upstream error timeout'),
  caddy: (text) => text.replace('/gateways/forward-auth', '$&/{http.request.uuid}'),
};

let authority, backend;
beforeAll(async () => {
  if (!PRESENT.length) return;
  authority = await Authority.start();
  await stock(authority);
  backend = await recordingBackend({
    '/products/moved': (response) => response.writeHead(200, { 'x-accel-redirect': '/stored/moved' }).end(),
    '/products/broken': (response) => response.writeHead(500).end('Broken.'),
    '/products/private': (response) => response.writeHead(403).end('Private.'),
    '/products/silent': (response) => response.destroy(),
  });
});
afterAll(async () => {
  backend?.stop();
  await authority?.stop();
});
beforeEach(() => void backend?.seen.splice(0));

const customer = (permission = {}, settings = {}) =>
  Agent.under(authority, permitting({ duty: [priced('1')], ...permission }), settings);

if (REQUIRED.length) {
  test('each gateway that TEST_GATEWAYS names is installed', () => {
    expect(REQUIRED.filter((name) => !PRESENT.includes(name))).toEqual([]);
  });
}

for (const name of Object.keys(PROGRAMS)) {
  if (PRESENT.includes(name)) describe(`behind ${name}`, () => behind(name));
  else {
    process.stderr.write(`Skipping ${name}, which is not installed. See scripts/install-gateways.sh.\n`);
    test.todo(`behind ${name}`);
  }
}

function behind(name) {
  let gateway, key;
  const start = (changes) =>
    startGateway(name, { authority: authority.url, backend: backend.url, key: key.key, ...changes });
  beforeAll(async () => {
    key = await makeKey(authority);
    gateway = await start();
  });
  afterAll(() => gateway?.stop());

  test('an allowed call arrives whole, with the identity of its agent, and is charged once', async () => {
    const agent = await customer({ constraint: [atMost(5, 'year')] });
    const body = 'not JSON '.repeat(10_000);
    const headers = { 'content-type': 'application/json' };
    const reply = await gateway.call(agent.pat, '/orders?note=a%2Fb', { method: 'POST', headers, body });
    const [record, ...others] = await authority.all(`/v1/records?kind=decision&agent_id=${agent.id}`);
    expect([reply.status, record.intent_uid, others, await chargesOf(agent)]).toEqual([200, uidOf('order'), [], '1']);
    const identity = { 'x-pat-agent': agent.id, 'x-pat-record': String(record.index) };
    expect(backend.seen).toMatchObject([{ method: 'POST', url: '/orders?note=a%2Fb', body, headers: identity }]);
    expect(backend.seen[0].headers.authorization).toBeUndefined();
    expect(JSON.stringify([backend.seen[0].headers, reply])).not.toContain(key.key);
    // Traefik cannot add the authority's headers to the backend's answer.
    if (name === 'traefik') return;
    expect(reply.headers).toMatchObject({
      'x-pat-record': String(record.index),
      'x-ratelimit-limit': '5',
      'x-ratelimit-remaining': '4',
      'x-ratelimit-reset': expect.stringMatching(/^\d+$/),
      ratelimit: expect.stringMatching(/^"5-per-\d+";r=4;t=\d+$/),
      'ratelimit-policy': expect.stringMatching(/^"5-per-\d+";q=5;w=\d+$/),
    });
  });

  (name === 'traefik' ? test.skip : test)('an agent under notice is told its deadline, and no other is', async () => {
    const agent = await customer();
    expect(Object.keys((await gateway.call(agent.pat, '/products/1')).headers)).not.toContain('sunset');
    await authority.publish(agent.policyName, permitting(), '?grace=P7D');
    const [{ deadline, sign_at }] = (await agent.usage()).notices;
    expect(await gateway.call(agent.pat, '/products/1')).toMatchObject({
      status: 200,
      headers: { sunset: new Date(deadline).toUTCString(), link: `<${sign_at}>; rel="sunset"` },
    });
  });

  test('with no limit, no limit header is sent', async () => {
    const { status, headers } = await gateway.call((await customer()).pat, '/products');
    expect([status, Object.keys(headers).filter((header) => /ratelimit|retry|authenticate/.test(header))]).toEqual([
      200,
      [],
    ]);
  });

  test('the agent gets each denial with its true status, body and headers, and the backend gets nothing', async () => {
    const denial = async (pat, path = '/products') => {
      const reply = await gateway.call(pat, path);
      return [...refusal(reply), reply.headers['www-authenticate']];
    };
    const [revoked, narrow, unbilled] = [
      await customer(),
      await customer(),
      await customer({}, { billing: undefined }),
    ];
    await authority.revoke({ agent_id: revoked.id });
    const scoped = await narrow.token({}, { scope: [`${uidOf('order')}:execute`] });
    const challenge = `Bearer error="insufficient_scope", scope="${uidOf('list')}:execute"`;

    expect(await denial(undefined)).toEqual([401, 'UIM-AUT-003', 'Bearer']);
    expect(await denial(revoked.pat)).toEqual([401, 'UIM-AUT-001', 'Bearer error="invalid_token"']);
    expect(await denial(unbilled.pat)).toEqual([402, 'UIM-AUZ-006', undefined]);
    expect(await denial(scoped)).toEqual([403, 'UIM-AUZ-002', challenge]);
    expect(await denial(narrow.pat, '/admin/$host/{host}.html')).toEqual([403, 'UIM-INT-001', undefined]);
    expect(await denial(narrow.pat, '/orders/mine/all')).toEqual([403, 'UIM-INT-001', undefined]);
    expect(backend.seen).toEqual([]);
  });

  test('a limit is exact under parallel calls, and says when to come back', async () => {
    const agent = await customer({ constraint: [atMost(5, 'year')] });
    const replies = await Promise.all(Array.from({ length: 20 }, () => gateway.call(agent.pat, '/products/1')));
    const denied = replies.filter(({ status }) => status !== 200);
    expect(denied.map(refusal)).toEqual(Array(15).fill([429, 'UIM-AUZ-004']));
    expect(denied[0].headers).toMatchObject({
      'retry-after': expect.stringMatching(/^\d+$/),
      'x-ratelimit-remaining': '0',
    });
    expect([backend.seen.length, await chargesOf(agent)]).toEqual([5, '5']);
  });

  test('an agent cannot forge its identity, nor have it removed', async () => {
    const agent = await customer();
    const names = ['X-PAT-Agent', 'X-PAT-Record', 'X-PAT-Key', 'X_PAT_Agent', 'x-pat_record', 'x_pat-agent'];
    const forged = Object.fromEntries(names.map((header) => [header, ['forged', 'forged']]));
    for (const connection of ['close', 'X-PAT-Agent, X-PAT-Record']) {
      expect((await gateway.call(agent.pat, '/products', { headers: { ...forged, connection } })).status).toBe(200);
      const seen = Object.entries(backend.seen.at(-1).headers).filter(([header]) => /^x.pat/.test(header));
      expect(Object.fromEntries(seen)).toEqual({
        'x-pat-agent': agent.id,
        'x-pat-record': expect.stringMatching(/^\d+$/),
      });
    }
  });

  test('an agent cannot name another route, host or method than the one that it calls', async () => {
    await authority.addIntent('example.com:elsewhere:v1', {
      endpoint: { method: 'GET', url: 'https://other.example/products/export' },
    });
    const { pat } = await customer({ target: [uidOf('list'), uidOf('details'), 'example.com:elsewhere:v1'] });
    const claims = [
      { 'x-original-uri': '/products', 'x-forwarded-uri': '/products' },
      { 'x-original-host': 'other.example', 'x-forwarded-host': 'other.example' },
      { host: 'other.example' },
    ];
    for (const headers of claims) await gateway.call(pat, '/products/export', { headers });
    await gateway.call(pat, '/products/1', {
      method: 'DELETE',
      headers: { 'x-original-method': 'GET', 'x-forwarded-method': 'GET' },
    });
    await gateway.call(pat, '/products/1', { headers: { 'x-http-method-override': 'DELETE' } });
    await gateway.call(pat, '/.pat-check');
    for (const path of DISGUISES) {
      // A gateway refuses some of these by itself.
      expect(`${path} ${(await gateway.call(pat, path)).status}`).toMatch(/ 40[03]$/);
    }
    expect(backend.seen).toEqual([]);
    expect((await gateway.call(pat, '/products/1')).status).toBe(200);
  });

  test('no id that an agent chooses makes a call free', async () => {
    const agent = await customer();
    const id = 'a'.repeat(32);
    const headers = { 'idempotency-key': id, 'x-request-id': id, 'x-pat-call-id': id };
    for (let call = 0; call < 3; call++) await gateway.call(agent.pat, `/products?call_id=${id}`, { headers });
    expect([backend.seen.length, await chargesOf(agent)]).toEqual([3, '3']);
  });

  test("the backend's own failures pass unchanged, and it can have them credited", async () => {
    const agent = await customer();
    expect(await gateway.call(agent.pat, '/products/broken')).toMatchObject({ status: 500, body: 'Broken.' });
    const record = Number(backend.seen[0].headers['x-pat-record']);
    const outcome = await authority.request('POST', '/v1/outcomes', { record, outcome: 'failed' }, key.key);
    expect(outcome.body.credits).toEqual([{ amount: '1', currency: 'USD' }]);
    expect(await gateway.call(agent.pat, '/products/private')).toMatchObject({ status: 403, body: 'Private.' });
    expect((await gateway.call(agent.pat, '/products/silent')).status).toBe(502);
  });

  if (name === 'nginx') {
    test('an internal redirect is not checked or charged again, and keeps the identity and the limits', async () => {
      const agent = await customer({ constraint: [atMost(1)] });
      const { status, headers } = await gateway.call(agent.pat, '/products/moved');
      const identity = { 'x-pat-agent': agent.id, 'x-pat-record': headers['x-pat-record'] };
      expect(backend.seen).toMatchObject([
        { url: '/products/moved', headers: identity },
        { url: '/stored/moved', headers: identity },
      ]);
      expect([status, headers['x-ratelimit-remaining'], await chargesOf(agent)]).toEqual([200, '0', '1']);
    });

    test('a check whose answer is lost is not sent again', async () => {
      expect(await afterLostAnswer()).toEqual({ status: 503, checks: 2, charges: '2' });
    });

    test("the server's fallback page does not stand in for the authority", async () => {
      const fallback = 'error_page 502 = @fallback; location @fallback { return 200; }';
      const edit = (text) => text.replace('server_name api', `${fallback} $&`);
      expect((await afterLostAnswer(edit)).status).toBe(503);
    });
  }

  if (name in WITH_CALL_ID) {
    test('with a call id, a check whose answer is lost is sent again and charged once', async () => {
      expect(await afterLostAnswer(WITH_CALL_ID[name])).toEqual({ status: 200, checks: 3, charges: '2' });
    });
  }

  /** Makes two calls. The authority decides the second, but its connection breaks before the answer. */
  async function afterLostAnswer(edit = undefined) {
    const agent = await customer();
    const relay = await relayLosingSecondAnswer(authority.url);
    const flaky = await start({ authority: relay.url, edit });
    try {
      await flaky.call(agent.pat, '/products');
      const { status } = await flaky.call(agent.pat, '/products');
      return { status, checks: relay.checks(), charges: await chargesOf(agent) };
    } finally {
      await flaky.stop();
      relay.stop();
    }
  }

  test('nothing is allowed while the authority is away', async () => {
    const alone = await start({ authority: `http://127.0.0.1:${await freePort()}` });
    const reply = await alone.call('a-token', '/products').finally(alone.stop);
    expect(refusal(reply)).toEqual(name === 'traefik' ? [500, undefined] : [503, 'UIM-SRV-002']);
    expect(backend.seen).toEqual([]);
  });

  test("once the gateway's key is revoked, the agent is told that the fault is not its own", async () => {
    const agent = await customer();
    await authority.must('DELETE', `/v1/api-keys/${key.id}`);
    const reply = await gateway.call(agent.pat, '/products');
    expect([...refusal(reply), reply.headers['www-authenticate'], backend.seen]).toEqual([
      503,
      'UIM-SRV-002',
      undefined,
      [],
    ]);
    expect(reply.body.error.message).toMatch(/gateway is set up wrongly.*revoked/);
  });
}
