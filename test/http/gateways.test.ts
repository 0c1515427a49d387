import { randomUUID } from 'node:crypto';
import { boundToken } from '../client/support.js';
import { bearer, chargesOf, described, DISGUISES, HOST, makeKey, send, stock, uidOf } from '../gateways/shop.js';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { atMost, permitting, priced, refusal, where } from '../support/policies.js';

let authority, key;
beforeAll(async () => {
  authority = await Authority.start();
  await stock(authority);
  ({ key } = await makeKey(authority));
});
afterAll(() => authority.stop());

/** The request that each gateway makes of the authority, for a call that it received. */
const CHECKS = {
  nginx: (...call) => ({ path: '/gateways/nginx', headers: described('x-original', ...call) }),
  envoy: (method, host, uri) => ({ path: `/gateways/envoy${uri}`, method, headers: { host, 'content-length': 0 } }),
  'forward-auth': (...call) => ({ path: '/gateways/forward-auth', headers: described('x-forwarded', ...call) }),
};

/** Gives the status that the agent is to see as `status`, and the one that the gateway got as `sent`. */
async function check(way, pat, uri, { method = 'GET', host = HOST, headers = {}, suffix = '', body } = {}) {
  const request = CHECKS[way](method, host, uri);
  const reply = await send(authority.url, request.path + suffix, {
    method: request.method,
    headers: { 'x-pat-key': key, authorization: bearer(pat), ...request.headers, ...headers },
    body,
  });
  return { ...reply, sent: reply.status, status: Number(reply.headers['x-pat-status'] ?? reply.status) };
}

const customer = (permission = {}, settings = {}) =>
  Agent.under(authority, permitting({ duty: [priced('1')], ...permission }), settings);
const recordOf = ({ headers }) => authority.must('GET', `/v1/records/${headers['x-pat-record']}`);

describe.each(Object.keys(CHECKS))('/gateways/%s', (way) => {
  const ask = (...args) => check(way, ...args);

  test('an allowed call is recorded under its intent and its trace, with none of its parameters', async () => {
    const agent = await customer({ constraint: [atMost(2, 'year')] });
    const traceparent = `00-${'1'.repeat(32)}-${'2'.repeat(16)}-01`;
    const reply = await ask(agent.pat, '/products/secret?q=secret/../%2F', { headers: { traceparent } });
    expect(reply).toMatchObject({ sent: 200, headers: { 'x-pat-agent': agent.id, 'x-ratelimit-remaining': '1' } });
    const record = await recordOf(reply);
    expect(record).toMatchObject({ intent_uid: uidOf('details'), trace: { traceparent }, charges: [{ amount: '1' }] });
    expect(JSON.stringify(record)).not.toContain('secret');
  });

  test('the method, host and path choose the intent', async () => {
    const { pat } = await customer();
    const intentOf = async (uri, more) => {
      const reply = await ask(pat, uri, more);
      return reply.sent === 200 ? (await recordOf(reply)).intent_uid : reply.sent;
    };
    expect(await intentOf('/products/export')).toBe(uidOf('export'));
    expect(await intentOf('/products', { method: 'HEAD', host: 'API.example.com:8443' })).toBe(uidOf('list'));
    expect(await intentOf('/orders', { method: 'POST' })).toBe(uidOf('order'));
    for (const uri of ['/', '/orders', '/orders/mine/all']) expect([uri, await intentOf(uri)]).toEqual([uri, 403]);
    for (const method of ['DELETE', 'OPTIONS']) expect(await intentOf('/products', { method })).toBe(403);
    expect(await intentOf('/products', { host: 'other.example' })).toBe(403);
  });

  test('a disguised path or method is denied, and costs nothing', async () => {
    const agent = await customer();
    for (const path of [...DISGUISES, '/products/export#1']) {
      const { sent, body, headers } = await ask(agent.pat, path);
      expect([path, sent, body.error?.code, headers['x-pat-agent']]).toEqual([
        path,
        403,
        expect.stringMatching(/INT-001|PRO-001/),
        '',
      ]);
    }
    expect((await ask(agent.pat, '/products', { headers: { 'x-http-method-override': 'DELETE' } })).sent).toBe(403);
    expect(await chargesOf(agent)).toBe('0');
  });

  test("the other gateways' headers are not read", async () => {
    const { pat } = await customer();
    const others = Object.keys(CHECKS).filter((other) => other !== way);
    const headers = Object.assign({}, ...others.map((other) => CHECKS[other]('GET', HOST, '/products').headers));
    expect(refusal(await ask(pat, '/admin', { headers }))).toEqual([403, 'UIM-INT-001']);
    expect(refusal(await ask(pat, '/products', { headers, host: 'other.example' }))).toEqual([403, 'UIM-INT-001']);
  });

  test('a denial has its status, a UIM error and both identity headers', async () => {
    const [limited, unbilled] = [
      await customer({ constraint: [atMost(1, 'year')] }),
      await customer({}, { billing: undefined }),
    ];
    await ask(limited.pat, '/products');
    const replies = await Promise.all(
      [undefined, 'forged', unbilled.pat, limited.pat].map((pat) => ask(pat, '/products')),
    );
    expect(replies.map(refusal)).toEqual([
      [401, 'UIM-AUT-003'],
      [401, 'UIM-AUT-001'],
      [402, 'UIM-AUZ-006'],
      [429, 'UIM-AUZ-004'],
    ]);
    expect(replies.map(({ sent }) => sent)).toEqual(way === 'nginx' ? [401, 401, 403, 403] : [401, 401, 402, 429]);
    expect(replies.map(({ headers }) => [headers['x-pat-agent'], headers['x-pat-record']])).toEqual([
      ['', ''],
      ['', ''],
      [unbilled.id, String(replies[2].body.error.details.record)],
      [limited.id, String(replies[3].body.error.details.record)],
    ]);
    expect(Number(replies[3].headers['retry-after'])).toBeGreaterThan(0);
  });

  test("a missing, unknown, unfit or revoked key allows nothing, and is not the agent's 401", async () => {
    const agent = await customer();
    const [auditor, revoked] = [await makeKey(authority, 'auditor'), await makeKey(authority)];
    const withKey = (given) => ask(agent.pat, '/products', { headers: { 'x-pat-key': given } });
    expect((await withKey(revoked.key)).sent).toBe(200);
    await authority.must('DELETE', `/v1/api-keys/${revoked.id}`);
    for (const given of [undefined, 'pak_unknown', agent.pat, auditor.key, revoked.key]) {
      const reply = await withKey(given);
      expect([reply.sent, ...refusal(reply), reply.headers['www-authenticate']]).toEqual([
        503,
        503,
        'UIM-SRV-002',
        undefined,
      ]);
    }
    expect((await ask(key, '/products', { headers: { 'x-pat-key': undefined } })).sent).toBe(503);
    expect(await chargesOf(agent)).toBe('1');
  });

  test('a token that is bound to a resource works under it, and nowhere else', async () => {
    const agent = await customer();
    const statusesFor = async (resource) => {
      const pat = await boundToken(agent, resource);
      const paths = ['/products?page=2', '/products/4', '/products/42', '/orders/1/all'];
      return Promise.all(paths.map(async (path) => (await ask(pat, path)).status));
    };
    expect(await statusesFor(`https://${HOST}:443/`)).toEqual([200, 200, 200, 200]);
    expect(await statusesFor(`https://${HOST}/products`)).toEqual([200, 200, 200, 401]);
    expect(await statusesFor(`https://${HOST}/products/4`)).toEqual([401, 200, 401, 401]);
    expect(await statusesFor(`${authority.url}/mcp`)).toEqual([401, 401, 401, 401]);
    // The issuer is the audience of an ordinary token.
    expect(await statusesFor(authority.url)).toEqual([200, 200, 200, 200]);
  });

  test('a policy that asks for signed calls is denied, with the reason', async () => {
    const agent = await Agent.under(authority, permitting({}, { obligation: [{ action: 'signPayload' }] }));
    const reply = await ask(agent.pat, '/products', { headers: { 'uim-signature': await agent.signRequest('') } });
    expect([...refusal(reply), reply.body.error.message]).toEqual([
      403,
      'UIM-POL-002',
      expect.stringMatching(/does not show the authority the body/),
    ]);
  });
});

test('a change to an intent holds from the next call', async () => {
  const endpoint = (path) => ({ endpoint: { method: 'GET', url: `https://${HOST}${path}` } });
  await authority.addIntent(uidOf('moving'), endpoint('/old'));
  const { pat } = await customer();
  const statuses = () => Promise.all(['/old', '/new'].map(async (path) => (await check('envoy', pat, path)).sent));
  expect(await statuses()).toEqual([200, 403]);
  await authority.addIntent(uidOf('moving'), endpoint('/new'));
  expect(await statuses()).toEqual([403, 200]);
  await authority.must('DELETE', `/v1/intents/${uidOf('moving')}`);
  expect(await statuses()).toEqual([403, 403]);
});

test('a body that Envoy sends along need not be JSON', async () => {
  const headers = { 'content-type': 'application/json', 'content-length': 3 };
  expect((await check('envoy', (await customer()).pat, '/orders', { method: 'POST', headers, body: 'a=1' })).sent).toBe(
    200,
  );
});

test.each(['x-original-uri', 'x-forwarded-method'])('a gateway that leaves out %s is told so', async (header) => {
  const way = header.includes('original') ? 'nginx' : 'forward-auth';
  const { sent, body } = await check(way, (await customer()).pat, '/products', { headers: { [header]: undefined } });
  expect([sent, body.error.message]).toEqual([503, expect.stringContaining(header)]);
});

test('nginx gets each error in one header of ASCII, shortened if it would not fit', async () => {
  const errorFor = async (purposes) => {
    const policy = permitting({ constraint: purposes.map((purpose) => where('purpose', 'eq', purpose)) });
    const { pat } = await Agent.under(authority, policy, {}, { purpose: 'other' });
    const { headers, body } = await check('nginx', pat, '/products');
    expect(headers['x-pat-error']).toMatch(/^[ -~]{1,2500}$/);
    return [JSON.parse(headers['x-pat-error']).error, body.error];
  };
  const [short, whole] = await errorFor(['研究']);
  expect([short, short.message]).toEqual([whole, expect.stringContaining('研究')]);
  const [cut, long] = await errorFor(Array.from({ length: 9 }, (_, number) => '研'.repeat(60) + number));
  expect([cut.code, cut.details]).toEqual([long.code, { record: long.details.record }]);
});

test("a channel that nginx names is recorded as its word; an agent's query cannot name one", async () => {
  const { pat } = await customer({ constraint: [where('trustChannel', 'eq', 'mtls')] });
  const attested = await check('nginx', pat, '/products', { suffix: '?channel=mtls' });
  expect(await recordOf(attested)).toMatchObject({ allowed: true, trust: { attested: { channel: 'mtls' } } });
  expect((await check('nginx', pat, '/products', { suffix: '?channel=pigeon' })).status).toBe(503);
  for (const way of Object.keys(CHECKS)) expect((await check(way, pat, '/products?channel=mtls')).status).toBe(403);
  expect((await check('forward-auth', pat, '/products', { suffix: '?channel=mtls' })).status).toBe(403);
});

describe("a gateway's call id", () => {
  const WITH_ID = { nginx: '?call_id=', 'forward-auth': '/' };

  test.each(Object.keys(WITH_ID))('makes the repeats of one check at %s one charge', async (way) => {
    const agent = await customer();
    const ask = (id, path = '/products') => check(way, agent.pat, path, { suffix: WITH_ID[way] + id });
    const id = randomUUID();
    const [first, second] = await Promise.all([ask(id), ask(id)]);
    expect(second).toMatchObject({ sent: 200, headers: { 'x-pat-record': first.headers['x-pat-record'] } });
    expect((await ask(id, '/products/export')).sent).toBe(503);
    for (const unexpanded of ['$request_id', '%7Bhttp.request.uuid%7D', '1'])
      expect((await ask(unexpanded)).sent).toBe(503);
    expect((await ask('')).sent).not.toBe(200);
    expect(await chargesOf(agent)).toBe('1');
    await authority.revoke({ agent_id: agent.id });
    expect((await ask(id)).sent).toBe(401);
  });

  test("is not read from a query that may be the agent's", async () => {
    const agent = await customer();
    const suffix = `?call_id=${randomUUID()}`;
    for (const way of ['envoy', 'envoy', 'forward-auth', 'forward-auth'])
      await check(way, agent.pat, '/products', { suffix });
    expect(await chargesOf(agent)).toBe('4');
  });

  test('lasts a minute', async () => {
    const reply = await check('nginx', (await customer()).pat, '/products', { suffix: `?call_id=${randomUUID()}` });
    const { time, repeat } = await recordOf(reply);
    expect(Date.parse(repeat.until) - Date.parse(time)).toBe(60_000);
  });
});
