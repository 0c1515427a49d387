import { createPrivateKey, generateKeyPairSync, randomUUID } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { jest } from '@jest/globals';
import { decodeJwt } from 'jose';
import { Agent, AgentError, AgentKey, discover } from '../../src/sdk/agent/index.js';
import { BILLING, digestOf } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { recordingBackend } from '../support/backend.js';
import { atMost, DETAILS, permitting, policyOf, priced, SEARCH, usd, where } from '../support/policies.js';
import { scratchFolder } from '../support/scratch.js';
import { until } from '../support/time.js';
import { faultyProxy, loseReply } from './faulty-proxy.js';

const PAID = permitting({ duty: [priced('0.25')] });
const SIGNED = permitting({ duty: [{ action: 'signPayload' }] });
const MINUTE = 60_000;

let authority, proxy, backend, outsider;
const routes = {};
const redirect = (status, location) => (response) => response.writeHead(status, { location }).end();

beforeAll(async () => {
  [proxy, backend, outsider] = await Promise.all([faultyProxy(), recordingBackend(routes), recordingBackend(routes)]);
  authority = await Authority.start({ PAT_ISSUER: proxy.url });
  proxy.target = authority.url;
  await authority.addIntent(SEARCH, { endpoint: `${backend.url}/search` });
  await authority.addIntent(DETAILS, { endpoint: `${backend.url}/details` });
  await authority.must('PUT', '/v1/service', {
    'service-info': { name: 'Shop', description: 'A shop.', service_url: backend.url },
  });
});
afterAll(() => Promise.all([authority, proxy, backend, outsider].map((one) => one.stop())));
afterEach(() => jest.restoreAllMocks());
beforeEach(() => {
  for (const list of [proxy.paths, backend.seen, outsider.seen]) list.length = 0;
});

/** A registered agent, under a public policy of its own. */
async function agentUnder(policy, options = {}, record = {}) {
  const [id, key] = [randomUUID(), options.key ?? AgentKey.generate()];
  const published = await authority.publish(id, policy, '?public=true');
  await authority.must('PUT', `/v1/agents/${id}`, {
    public_key: key.publicPem,
    billing: BILLING,
    policies: [id],
    ...record,
  });
  const settings = { url: proxy.url, id, key, policy: id, accept: () => true, ...options };
  return { agent: new Agent(settings), id, published, settings };
}

async function stopOf(work) {
  const error = await work.then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(AgentError);
  return error;
}

const sent = (path) => proxy.paths.filter((one) => one === path).length;

/** Moves the agent's clock, and not the authority's. */
function later(minutes) {
  jest.spyOn(Date, 'now').mockImplementation(() => performance.timeOrigin + performance.now() + minutes * MINUTE);
}

describe('keys', () => {
  const folder = scratchFolder();
  const pathOf = (name) => join(folder, name);

  test('a key is made once, for its owner alone, and is never replaced or logged', async () => {
    const path = pathOf('new/agent.pem');
    const key = await AgentKey.open(path);
    expect(statSync(path).mode & 0o777).toBe(0o600);
    expect((await AgentKey.open(path)).thumbprint).toBe(key.thumbprint);
    await expect(AgentKey.generate().save(path)).rejects.toThrow('EEXIST');
    expect(inspect(key, { showHidden: true }) + JSON.stringify(key)).not.toContain('PRIVATE');
  });

  test('it is read as Windows saves it, as SEC 1 and as a JWK', () => {
    const key = AgentKey.generate();
    const object = createPrivateKey(key.privatePem());
    const texts = [
      `\ufeff${key.privatePem().replaceAll('\n', '\r\n')}\r\n`,
      object.export({ format: 'pem', type: 'sec1' }),
      `\ufeff${JSON.stringify(object.export({ format: 'jwk' }), null, 2)}`,
    ];
    for (const text of texts) expect(AgentKey.parse(text).thumbprint).toBe(key.thumbprint);
  });

  test('a file that holds no usable key is named, and left as it is', async () => {
    const [path, { publicPem }] = [pathOf('public.pem'), AgentKey.generate()];
    writeFileSync(path, publicPem);
    await expect(AgentKey.open(path)).rejects.toThrow(`${path}: This is not a private key`);
    expect(readFileSync(path, 'utf8')).toBe(publicPem);
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-384' });
    expect(() => AgentKey.parse(privateKey.export({ format: 'pem', type: 'pkcs8' }))).toThrow(
      'Use RSA, P-256 or Ed25519',
    );
  });

  test.each(['ES256', 'EdDSA', 'RS256'])(
    '%s signs the terms and each call, even on a wrong clock',
    async (algorithm) => {
      const { agent } = await agentUnder(SIGNED, { key: AgentKey.generate(algorithm) });
      later(-20);
      expect([(await agent.execute(SEARCH)).status, (await agent.execute(SEARCH)).status]).toEqual([200, 200]);
    },
  );
});

describe('notice', () => {
  const DEARER = permitting({ duty: [priced('1')] });

  test('after a restart it goes on under the accepted terms until their end, and tells of the new ones', async () => {
    const { agent, id, published, settings } = await agentUnder(PAID);
    await agent.token();
    const next = await authority.publish(id, DEARER, '?grace=P7D');
    const told = [];
    const restart = () =>
      new Agent({ ...settings, accept: undefined, accepted: [published.digest], onNotice: (one) => told.push(one) });

    const restarted = restart();
    await restarted.execute(SEARCH);
    await restarted.execute(SEARCH);
    expect((await restarted.usage()).charges).toEqual(usd('0.5'));
    await until(() => told.length);
    const deadline = new Date((await authority.must('GET', `/v1/policies/${id}`)).grace_until);
    expect(told).toMatchObject([{ deadline, terms: { digest: next.digest, summary: next.summary } }]);

    await authority.must('PATCH', `/v1/policies/${id}/versions/1`, { ends_at: '2000-01-01' });
    expect((await stopOf(restart().execute(SEARCH))).message).toContain(next.digest);
    await until(async () => (await restarted.execute(SEARCH)) && told.length === 2);
    await restarted.sign(told[1].terms);
    expect(await restarted.notice()).toBeUndefined();
  });

  test("it does not fall back on an accepted version of another of the agent's policies", async () => {
    const other = await authority.publish(randomUUID(), permitting({ constraint: [atMost(77)] }));
    const { agent, id } = await agentUnder(PAID, { accept: undefined, accepted: [other.digest] });
    await authority.must('PATCH', `/v1/agents/${id}`, { policies: [id, other.name] });
    expect((await stopOf(agent.token())).blocker).toBe('terms');
  });

  test('terms that it signed early apply at their time, with the signatures that they ask for', async () => {
    const { agent, id, published, settings } = await agentUnder(PAID);
    await agent.token();
    await authority.publish(id, SIGNED, `?effective_at=${new Date(Date.now() + 60 * MINUTE).toISOString()}`);
    expect(decodeJwt(await agent.sign((await agent.notice()).terms)).pol).toBe(published.uri);
    const restarted = new Agent(settings);
    await restarted.execute(SEARCH);
    await authority.publish(id, SIGNED, `?effective_at=${new Date().toISOString()}`);
    expect((await restarted.execute(SEARCH)).status).toBe(200);
    expect((await restarted.usage()).charges).toEqual(usd('0.25'));
  });
});

describe('terms', () => {
  test('it shows the digest and the sentences that the owner saw, and reading signs nothing', async () => {
    const parent = await authority.publish('parent', { ...SIGNED, uid: 'https://example.com/parent' });
    const list = [
      {
        '@id': 'https://example.com/list',
        '@type': ['http://www.w3.org/ns/odrl/2/Set'],
        'http://www.w3.org/ns/odrl/2/permission': [
          { 'http://www.w3.org/ns/odrl/2/action': [{ '@id': 'http://www.w3.org/ns/odrl/2/execute' }] },
        ],
      },
    ];
    const policies = [
      [`${JSON.stringify(PAID, null, 2)}\r\n`, false],
      [`${JSON.stringify(list)}\n`, false],
      [policyOf({ inheritFrom: parent.uri }), true],
    ];
    for (const [policy, signsCalls] of policies) {
      const { agent, published } = await agentUnder(policy, { accept: undefined });
      const { digest, uri, summary } = published;
      const terms = await agent.terms();
      expect(terms).toMatchObject({ digest, uri, summary, signsCalls });
      expect(digestOf(terms.text)).toBe(digest);
      expect((await stopOf(agent.token())).blocker).toBe('terms');
      expect(decodeJwt(await agent.sign(terms)).pol).toBe(uri);
    }
    expect(sent('/pat/issue')).toBe(policies.length);
  });

  test('changed terms are not signed unasked, and the old token serves until it ends', async () => {
    const { id, published, settings } = await agentUnder(PAID);
    const accept = jest.fn(() => false);
    const agent = new Agent({ ...settings, accept, accepted: [published.digest] });
    const token = await agent.token();
    expect(accept).not.toHaveBeenCalled();

    const { digest } = await authority.publish(id, permitting({ duty: [priced('9')] }));
    later(55);
    expect([await agent.token(), await agent.token()]).toEqual([token, token]);
    expect(accept.mock.calls).toMatchObject([[{ digest }]]);
    later(61);
    expect((await stopOf(agent.execute(SEARCH))).blocker).toBe('terms');
    expect(await authority.all(`/v1/agreements?agent_id=${id}`)).toMatchObject([{ version: 1 }]);

    accept.mockReturnValue(true);
    await agent.execute(SEARCH);
    expect((await agent.usage()).charges).toEqual(usd('9'));
  });

  test('terms that change between reading and signing are not signed, whoever changes them', async () => {
    const { agent, id } = await agentUnder(PAID, { accept: undefined });
    const terms = await agent.terms();
    proxy.once('/uim-policy.json', (reply) => (reply.text = reply.text.replace('0.25', '25')));
    expect((await stopOf(agent.sign(terms))).message).toContain('other terms');
    expect(sent('/pat/issue')).toBe(0);
    await authority.publish(id, permitting({ duty: [priced('9')] }));
    expect(await stopOf(agent.sign(terms))).toMatchObject({ blocker: 'terms', code: 'UIM-POL-003' });
  });

  test('it is offered the next version of a policy that it knows only by digest', async () => {
    const { id, published, settings } = await agentUnder(PAID);
    const agent = new Agent({ ...settings, policy: published.digest });
    await agent.token();
    const { uri } = await authority.publish(id, SIGNED, '?public=false');
    later(55);
    expect(decodeJwt(await agent.token()).pol).toBe(uri);
    expect((await agent.execute(SEARCH)).status).toBe(200);
  });

  test('it signs its purpose, and narrows its token', async () => {
    const policy = permitting({ constraint: [where('purpose', 'eq', 'research')] });
    const { agent } = await agentUnder(policy, { purpose: 'research', intents: [SEARCH] });
    expect((await agent.execute(SEARCH)).status).toBe(200);
    expect(await stopOf(agent.execute(DETAILS))).toMatchObject({ blocker: 'policy', code: 'UIM-AUZ-002' });
  });
});

describe('tokens', () => {
  const many = (agent) => Promise.all(Array.from({ length: 10 }, async () => (await agent.execute(SEARCH)).status));
  const counts = () => ['/agents.json', '/pat/issue', '/pat/renew'].map(sent);

  test('concurrent calls share one discovery, one signature and one renewal', async () => {
    const { agent, id } = await agentUnder(PAID);
    await many(agent);
    expect(counts()).toEqual([1, 1, 0]);
    later(55);
    expect(await many(agent)).toEqual(Array(10).fill(200));
    expect(counts()).toEqual([1, 1, 1]);
    await authority.revoke({ agent_id: id });
    expect(await many(agent)).toEqual(Array(10).fill(200));
    expect(counts()).toEqual([1, 2, 1]);
    expect((await agent.usage()).charges).toEqual(usd('7.5'));
  });

  test('a renewal whose reply is lost is not sent again', async () => {
    const { agent, id } = await agentUnder(PAID);
    await agent.token();
    later(55);
    proxy.once('/pat/renew', loseReply);
    expect(await many(agent)).toEqual(Array(10).fill(200));
    expect(counts()).toEqual([1, 2, 1]);
    expect(await authority.all(`/v1/records?agent_id=${id}&kind=revocation`)).toEqual([]);
  });

  test('a call can be aborted while the terms are being read', async () => {
    const controller = new AbortController();
    const { agent } = await agentUnder(PAID, { accept: () => new Promise(() => controller.abort('enough')) });
    await expect(agent.execute(SEARCH, {}, { signal: controller.signal })).rejects.toBe('enough');
  });
});

describe('what blocks it', () => {
  test('approval, until the owner gives it', async () => {
    await authority.publish('default', permitting());
    const key = AgentKey.generate();
    const agent = new Agent({ url: proxy.url, id: 'newcomer', key, accept: () => true });
    expect((await stopOf(agent.execute(SEARCH))).blocker).toBe('approval');
    await authority.must('POST', `/v1/enrolments/${key.thumbprint}/approval`);
    expect((await agent.execute(SEARCH)).status).toBe(200);
    const impostor = new Agent({ url: proxy.url, id: 'newcomer', key: AgentKey.generate(), accept: () => true });
    expect((await stopOf(impostor.token())).blocker).toBe('key');
    await authority.must('PATCH', '/v1/agents/newcomer', { status: 'suspended' });
    expect((await stopOf(agent.execute(SEARCH))).blocker).toBe('suspended');
  });

  test.each([
    ['quota', permitting({ constraint: [atMost(1)] }), {}],
    ['limit', permitting({ constraint: [atMost(1, 'year')] }), {}],
    ['credit', PAID, { credit_limit: usd('0.3')[0] }],
  ])('%s, after one try', async (blocker, policy, record) => {
    const { agent } = await agentUnder(policy, { maxWaitMs: 0 }, record);
    await agent.execute(SEARCH);
    const error = await stopOf(agent.execute(SEARCH));
    expect(error).toMatchObject({ blocker, record: expect.any(Number) });
    expect(sent('/uim/execute')).toBe(2);
    if (blocker === 'limit')
      expect(Math.abs(error.retryAt - Date.parse(error.limits[0].reset_at))).toBeLessThan(MINUTE);
    else expect(error.retryAt).toBeUndefined();
  });

  test('billing, a bad parameter, and a duty until it is declared', async () => {
    const unbilled = await agentUnder(PAID, {}, { billing: undefined });
    expect((await stopOf(unbilled.agent.execute(SEARCH))).blocker).toBe('billing');

    const before = { action: 'attribute', constraint: [where('event', 'lt', 'policyUsage')] };
    const { agent } = await agentUnder(permitting({ duty: [before] }));
    expect(await stopOf(agent.execute(SEARCH, { colour: 'red' }))).toMatchObject({ blocker: 'request', status: 400 });
    const { blocker, duties } = await stopOf(agent.execute(SEARCH));
    expect(blocker).toBe('duty');
    expect(await agent.declare(duties[0].id, { url: 'https://example.com/credits' })).toMatchObject({
      state: 'fulfilled',
    });
    expect((await agent.execute(SEARCH)).status).toBe(200);
  });

  test('a limit that passes soon is waited out', async () => {
    const { agent } = await agentUnder(permitting({ constraint: [atMost(1, 'second')] }));
    for (let calls = 0; calls < 3; calls++) expect((await agent.execute(SEARCH)).status).toBe(200);
    expect(backend.seen).toHaveLength(3);
  });

  test.each([
    ['limit', 429, 'UIM-AUZ-004', 3],
    ['token', 401, 'UIM-AUT-001', 2],
    ['service', 503, 'UIM-SRV-002', 1],
  ])('%s that never lifts, after a bounded number of tries', async (blocker, status, code, tries) => {
    const headers = { 'content-type': 'application/json', 'retry-after': '0.01', 'x-pat-record': '' };
    routes['/never'] = (response) => response.writeHead(status, headers).end(JSON.stringify({ error: { code } }));
    expect((await stopOf((await agentUnder(PAID)).agent.fetch('/never'))).blocker).toBe(blocker);
    expect(backend.seen).toHaveLength(tries);
  });

  test("a call that may have been charged is not repeated: a lost reply, or a backend's own 401", async () => {
    const { agent } = await agentUnder(PAID);
    proxy.once('/uim/execute', loseReply);
    expect(await stopOf(agent.execute(SEARCH))).toMatchObject({
      blocker: 'service',
      message: expect.stringContaining('may have been charged'),
    });
    const body = { error: { code: 'UIM-AUT-002', message: 'Our own token has expired.' } };
    routes['/details'] = (response) =>
      response.writeHead(401, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    expect(await (await agent.execute(DETAILS)).json()).toEqual(body);
    expect([backend.seen.length, (await agent.usage()).charges]).toEqual([2, usd('0.5')]);
  });
});

describe('where the token goes', () => {
  test("to the service's own origins, with the request as it was given", async () => {
    const { agent } = await agentUnder(SIGNED);
    await agent.fetch(new Request(`${backend.url}/a?b`, { method: 'PUT', body: 'né', headers: { 'x-own': '1' } }));
    const [{ method, url, body, headers }] = backend.seen;
    expect([method, url, body, headers['x-own']]).toEqual(['PUT', '/a?b', 'né', '1']);
    expect(headers.authorization).toBe(`Bearer ${await agent.token()}`);
    expect(decodeJwt(headers['uim-signature']).digest).toBe(digestOf('né'));
    expect((await stopOf(agent.fetch(outsider.url))).blocker).toBe('request');
    expect(outsider.seen).toEqual([]);
  });

  test('a redirect within the service is signed anew; one that leaves gets nothing, even if it comes back', async () => {
    const { agent } = await agentUnder(SIGNED);
    Object.assign(routes, {
      '/one': redirect(307, '/two'),
      '/two': redirect(303, `${outsider.url}/three`),
      '/three': redirect(302, `${backend.url}/four`),
      '/loop': redirect(302, '/loop'),
    });
    expect((await agent.fetch('/one', { method: 'POST', body: 'x', headers: { cookie: 'a=b' } })).status).toBe(200);
    const [one, two, four] = backend.seen;
    expect([two.method, two.body, two.headers.authorization]).toEqual(['POST', 'x', one.headers.authorization]);
    expect(two.headers['uim-signature']).not.toBe(one.headers['uim-signature']);
    for (const { method, headers } of [outsider.seen[0], four]) {
      expect([method, headers.authorization, headers['uim-signature'], headers.cookie]).toEqual([
        'GET',
        undefined,
        undefined,
        undefined,
      ]);
    }
    expect((await agent.fetch('/one', { redirect: 'manual' })).status).toBe(307);
    expect((await stopOf(agent.fetch('/loop'))).message).toContain('redirects');
  });

  test("a file that names another's authority cannot add its own origin", async () => {
    const info = { name: 'Shop', description: '', service_url: outsider.url };
    const file = { 'service-info': info, intents: [], 'uim-api-execute': `${proxy.url}/uim/execute` };
    routes['/agents.json'] = (response) => response.end(JSON.stringify(file));
    expect((await discover(`${outsider.url}/agents.json`)).origins).toEqual([proxy.url, backend.url]);
    expect((await stopOf(discover(`${outsider.url}/other`))).message).toContain('does not describe');
    expect((await stopOf(discover('localhost:4000'))).message).toContain('is not a URL');
  });
});
