import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { atMost, DETAILS, permitting, policyOf, refusal, SEARCH, where } from '../support/policies.js';

let authority;
beforeAll(async () => {
  authority = await Authority.start();
  await authority.addIntent(SEARCH);
});
afterAll(() => authority.stop());

const put = (name, body, query = '') => authority.admin('PUT', `/v1/policies/${name}${query}`, body);

describe('access', () => {
  const operations = async () =>
    Object.entries((await authority.request('GET', '/openapi.json')).body.paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]) => ({
        method: method.toUpperCase(),
        path: path.replace(/\{\w+\}/g, '1'),
        callers: operation['x-callers'],
      })),
    );

  test('every route states who may call it, and turns everyone else away', async () => {
    const keys = {};
    for (const role of ['enforcer', 'auditor'])
      keys[role] = (await authority.must('POST', '/v1/api-keys', { name: role, role })).key;
    const all = await operations();
    expect(all.length).toBeGreaterThan(30);
    for (const { method, path, callers } of all) {
      expect([path, callers?.length > 0]).toEqual([path, true]);
      if (path.startsWith('/v1/')) expect([path, callers]).toEqual([path, expect.arrayContaining(['admin'])]);
      if (callers.includes('public')) continue;
      const statusWith = async (key) => [method, path, (await authority.request(method, path, undefined, key)).status];
      expect(await statusWith(undefined)).toEqual([method, path, 401]);
      if (callers.includes('agent')) continue;
      expect(await statusWith('pak_unknown')).toEqual([method, path, 401]);
      // OAuth has its own status for a wrong role, and its own tests.
      if (callers.includes('client')) continue;
      for (const [role, key] of Object.entries(keys)) {
        expect([method, path, role, (await statusWith(key))[2] === 403]).toEqual([
          method,
          path,
          role,
          !callers.includes(role),
        ]);
      }
    }
  });

  test('an API key is shown once, and is refused from the call after it is revoked', async () => {
    const { id, key } = await authority.must('POST', '/v1/api-keys', { name: 'Gateway', role: 'enforcer' });
    const decide = async () => (await authority.request('POST', '/v1/authorize', { intent_uid: SEARCH }, key)).status;
    expect([await decide(), await decide()]).toEqual([200, 200]);
    expect(JSON.stringify([await authority.all('/v1/api-keys'), await authority.all('/v1/records')])).not.toContain(
      key,
    );
    await authority.must('DELETE', `/v1/api-keys/${id}`);
    expect([await decide(), await decide()]).toEqual([401, 401]);
  });

  test('the reference page loads nothing from outside, and every reference in the document resolves', async () => {
    const page = await authority.request('GET', '/docs');
    expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'self'/);
    const links = [...page.text.matchAll(/(?:src|href)="(?!data:)([^"]+)"/g)].map(([, link]) => link);
    expect(links).toHaveLength(3);
    for (const link of links) expect([link, (await authority.request('GET', `/${link}`)).status]).toEqual([link, 200]);
    const { text, body } = await authority.request('GET', '/openapi.json');
    for (const [, target] of text.matchAll(/"\$ref":"([^"]+)"/g)) {
      expect(Object.keys(body.components.schemas).map((name) => `#/components/schemas/${name}`)).toContain(target);
    }
  });
});

describe('policies', () => {
  test('a change makes a new version, and each version stays as it was sent', async () => {
    const texts = [
      JSON.stringify(permitting(), null, '\t'),
      JSON.stringify(permitting({ constraint: [atMost(1000, 'hour')] })),
    ];
    const replies = [await put('versions', texts[0]), await put('versions', texts[1])];
    expect(replies.map(({ status, body }) => [status, body.version])).toEqual([
      [201, 1],
      [201, 2],
    ]);
    expect(replies[1].body.summary.join(' ')).toMatch(/1,000 times an hour/);
    for (const [place, { body }] of replies.entries())
      expect((await authority.request('GET', `/policies/${body.digest}`)).text).toBe(texts[place]);
    expect((await authority.all('/v1/policies/versions/versions')).map(({ digest }) => digest)).toEqual(
      replies.map(({ body }) => body.digest),
    );
  });

  test('the same policy with a byte-order mark, CRLF or other indentation is unchanged', async () => {
    const { digest } = await authority.publish('saved', permitting());
    const reply = await put('saved', `\ufeff${JSON.stringify(permitting(), null, 4).replaceAll('\n', '\r\n')}\r\n`);
    expect([reply.status, reply.body.version, reply.body.digest]).toEqual([200, 1, digest]);
  });

  test('every fault is reported together, with its place, and nothing is stored', async () => {
    const faulty = policyOf({
      permission: [
        { action: 'execute', constrant: [] },
        { action: 'execute', constraint: [where('count', 'around', 1)] },
      ],
    });
    const reply = await put('faulty', JSON.stringify(faulty, null, 2));
    expect(refusal(reply)).toEqual([422, 'invalid_policy']);
    expect(reply.body.errors).toMatchObject([
      {
        pointer: '/permission/0/constrant',
        line: 8,
        column: expect.any(Number),
        hint: expect.stringContaining('constraint'),
      },
      { pointer: '/permission/1/constraint/0/operator', line: 15 },
    ]);
    expect((await authority.admin('GET', '/v1/policies/faulty')).status).toBe(404);
  });

  test('a repeated key is refused, by publishing and by evaluating', async () => {
    const text = JSON.stringify(permitting({}, { prohibition: [{ action: 'execute' }] })).replace(
      /}$/,
      ',"prohibition":[]}',
    );
    expect((await put('repeated', text)).status).toBe(422);
    expect(
      (await authority.admin('POST', '/v1/evaluate', `{"policy":${text},"request":{"action":"execute"}}`)).status,
    ).toBe(400);
  });

  test('a dry run stores nothing', async () => {
    expect((await put('draft', permitting(), '?dry_run=true')).status).toBe(200);
    expect((await authority.admin('GET', '/v1/policies/draft')).status).toBe(404);
    expect((await put('draft', permitting(), '?dryrun=true')).body.detail).toMatch(/dry_run/);
  });

  test('only a public policy is served by name', async () => {
    await authority.publish('quiet', permitting());
    expect(refusal(await authority.request('GET', '/api/policy?name=quiet'))).toEqual([404, 'UIM-POL-001']);
    await authority.publish('quiet', permitting(), '?public=true');
    expect((await authority.request('GET', '/api/policy?name=quiet')).body).toEqual({
      ...permitting(),
      nonce: expect.any(String),
    });
  });

  test('a policy in expanded form can be signed', async () => {
    const ODRL = 'http://www.w3.org/ns/odrl/2/';
    const permission = { [`${ODRL}action`]: [{ '@id': `${ODRL}execute` }] };
    const agent = await Agent.under(authority, [
      { '@id': 'https://example.com/p', '@type': [`${ODRL}Set`], [`${ODRL}permission`]: [permission] },
    ]);
    expect((await agent.call(SEARCH)).allowed).toBe(true);
  });

  test("a child is pinned to its parent's version, which its signer can read, also after a restart", async () => {
    const parentOf = (limit) => permitting({ constraint: [atMost(limit)] }, { uid: 'https://example.com/parent' });
    const parent = await authority.publish('parent', parentOf(1));
    const agent = await Agent.under(
      authority,
      policyOf({ inheritFrom: 'https://example.com/parent', permission: [{ action: 'read' }] }),
    );
    await authority.publish('parent', parentOf(100));
    expect((await agent.fetchPolicy()).body.inheritFrom).toBe(parent.uri);
    await authority.restart();
    expect([(await agent.call(SEARCH)).status, (await agent.call(SEARCH)).status]).toEqual([200, 429]);
  });

  test('a prohibition must match an intent, when it is published and after an intent is edited', async () => {
    const policy = permitting(
      {},
      { conflict: 'prohibit', prohibition: [{ action: 'execute', target: 'https://example.com/private' }] },
    );
    expect((await put('guarded', policy)).status).toBe(422);
    await authority.addIntent(DETAILS, { part_of: ['https://example.com/private'] });
    expect((await put('guarded', policy)).status).toBe(201);
    expect(
      refusal(await authority.admin('PUT', `/v1/intents/${DETAILS}`, { intent_name: 'details', description: 'x' })),
    ).toEqual([409, 'conflict']);
    expect(refusal(await authority.admin('DELETE', `/v1/intents/${DETAILS}`))).toEqual([409, 'conflict']);
    await authority.publish('guarded', permitting());
    expect((await authority.admin('DELETE', `/v1/intents/${DETAILS}`)).status).toBe(204);
  });

  test('/v1/evaluate explains each rule, and stores nothing', async () => {
    const policy = permitting({
      uid: 'https://example.com/rule',
      target: 'https://example.com/x',
      constraint: [where('dateTime', 'lt', '2030-01-01')],
    });
    const request = { assignee: 'https://example.com/alice', action: 'execute', target: 'https://example.com/x' };
    const evaluate = (now) => authority.must('POST', '/v1/evaluate', { policy, request, world: { now } });
    const before = (await authority.all('/v1/records')).length;
    expect(await evaluate('2029-12-31T23:59:59Z')).toMatchObject({
      allowed: true,
      rules: [{ rule: 'https://example.com/rule', kind: 'permission', active: true }],
    });
    expect(await evaluate('2030-01-01T00:00:00Z')).toMatchObject({ allowed: false, rules: [{ active: false }] });
    expect(
      (await authority.admin('POST', '/v1/evaluate', { policy, request, world: { now: 'yesterday' } })).status,
    ).toBe(400);
    expect(await authority.all('/v1/records')).toHaveLength(before);
  });
});

describe('intents and agents', () => {
  test('parameters keyed by name are stored as a list, and a price on an intent is pointed to the policy', async () => {
    const saved = await authority.addIntent('example.com:Keyed:v1', {
      input_parameters: { city: { type: 'string' } },
      price: '1 USD',
    });
    expect(saved).toMatchObject({
      input_parameters: [{ name: 'city', type: 'string' }],
      warnings: [expect.stringContaining('policy')],
    });
  });

  test('every fault in a body is named, with a pointer', async () => {
    const { body } = await authority.admin('PUT', '/v1/agents/a', {
      biling: {},
      groups: 'x',
      credit_limit: { amount: 5, currency: 'usd' },
      constructor: 1,
    });
    expect(body.errors.map(({ pointer }) => pointer).sort()).toEqual([
      '/biling',
      '/constructor',
      '/credit_limit/amount',
      '/credit_limit/currency',
      '/groups',
      '/public_key',
    ]);
    expect(body.errors[0].message).toMatch(/`billing`/);
  });

  test.each(['https://agents.example/a?b=1#c', `"quoted", \\ {braces}`, 'NULL', '__proto__'])(
    'the agent id %s stays text',
    async (id) => {
      await authority.publish('default', permitting());
      const agent = await Agent.registered(authority, {}, { id });
      const token = await agent.token();
      await authority.restart();
      expect((await authority.authorize(token, SEARCH)).agent_id).toBe(id);
      expect(await authority.all(`/v1/records?kind=decision&agent_id=${encodeURIComponent(id)}`)).toHaveLength(1);
    },
  );

  test.each(['.', '..'])('the agent id %s, which no URL can name, is refused', async (id) => {
    await authority.publish('default', permitting());
    const reply = await new Agent(authority, { id }).apply();
    expect([reply.status, reply.text]).toEqual([400, expect.stringContaining('agent_id')]);
  });

  test.each([
    '/v1/agents/a%00b',
    '/v1/agents/%E0%A4',
    '/v1/records?agent_id=%00',
    '/v1/records?limit=0',
    '/v1/records?from=2027-02-30',
    '/v1/records/1e99',
  ])('GET %s is refused with a code', async (path) => {
    expect(refusal(await authority.admin('GET', path))).toEqual([
      400,
      expect.stringMatching(/malformed|invalid_request/),
    ]);
  });
});
