import { decodeJwt, SignJWT } from 'jose';
import { Agent, digestOf } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { atMost, DETAILS, permitting, policyOf, priced, refusal, SEARCH, where } from '../support/policies.js';

let authority;
beforeAll(async () => {
  authority = await Authority.start();
  await authority.addIntent(SEARCH);
  await authority.addIntent(DETAILS);
});
afterAll(() => authority.stop());

test('an allowed call is counted, charged and recorded', async () => {
  const agent = await Agent.under(authority, permitting({ constraint: [atMost(10, 'year')], duty: [priced('0.01')] }));
  const answer = await agent.call(SEARCH, { context: { purpose: 'research' } });
  expect(answer).toMatchObject({
    allowed: true,
    status: 200,
    reasons: [],
    limits: [{ limit: 10, remaining: 9, reset_at: `${new Date().getUTCFullYear() + 1}-01-01T00:00:00Z` }],
    charges: [{ amount: '0.01', currency: 'USD' }],
  });
  expect(await authority.must('GET', `/v1/records/${answer.record}`)).toMatchObject({
    kind: 'decision',
    agent_id: agent.id,
    jti: decodeJwt(agent.pat).jti,
    intent_uid: SEARCH,
    context: { purpose: 'research' },
    allowed: true,
    charges: answer.charges,
  });
});

test('of 1,000 parallel calls over several tokens against a limit of 5, exactly 5 pass', async () => {
  const agent = await Agent.under(authority, permitting({ constraint: [atMost(5, 'year')], duty: [priced('0.01')] }));
  const tokens = [agent.pat, await agent.token(), await agent.token(), await agent.token()];
  const answers = await Promise.all(
    Array.from({ length: 1000 }, (_, call) => authority.authorize(tokens[call % 4], SEARCH)),
  );
  expect(answers.filter(({ allowed }) => allowed)).toHaveLength(5);
  expect(answers.filter(({ code, status }) => code === 'UIM-AUZ-004' && status === 429)).toHaveLength(995);
  expect(new Set(answers.map(({ record }) => record)).size).toBe(1000);
  expect((await agent.usage()).balances).toEqual([{ amount: '0.05', currency: 'USD' }]);
});

test('a new version, price or token resets no quota', async () => {
  const agent = await Agent.under(authority, permitting({ constraint: [atMost(2)] }));
  await agent.call(SEARCH);
  await agent.call(SEARCH);
  agent.digest = (
    await authority.publish(agent.policyName, permitting({ constraint: [atMost(3)], duty: [priced('1')] }))
  ).digest;
  agent.pat = await agent.token();
  expect((await agent.call(SEARCH)).allowed).toBe(true);
  expect(await agent.call(SEARCH)).toMatchObject({ status: 429, code: 'UIM-AUZ-005' });
});

test('a denial names the rule, the constraint and the values', async () => {
  const rule = { uid: 'https://example.com/rules/research', constraint: [where('purpose', 'eq', 'research')] };
  const agent = await Agent.under(authority, permitting(rule));
  const { code, reasons } = await agent.call(SEARCH, { context: { purpose: 'marketing' } });
  expect(code).toBe('UIM-POL-002');
  expect(reasons).toMatchObject([{ rule: rule.uid, pointer: '/permission/0/constraint/0' }]);
  expect(reasons[0].message).toMatch(/research/);
  expect(reasons[0].message).toMatch(/marketing/);
});

test('a call that is denied for any reason moves no counter and no balance', async () => {
  const policy = policyOf({
    conflict: 'prohibit',
    permission: [
      {
        action: 'execute',
        constraint: [atMost(100, 'year'), atMost(3), where('purpose', 'eq', 'ok')],
        duty: [priced('1')],
      },
    ],
    prohibition: [{ action: 'execute', target: DETAILS }],
  });
  const agent = await Agent.under(authority, policy, { credit_limit: { amount: '2', currency: 'USD' } });
  const ok = { context: { purpose: 'ok' } };
  const expectDenied = async (status, ...call) => {
    const before = await agent.usage();
    expect(await agent.call(...call)).toMatchObject({ allowed: false, status, charges: [] });
    expect(await agent.usage()).toEqual(before);
  };
  await agent.call(SEARCH, ok);
  await expectDenied(403, SEARCH, { context: { purpose: 'other' } });
  await expectDenied(403, SEARCH);
  await expectDenied(403, DETAILS, ok);
  await expectDenied(404, 'example.com:unknown:v1', ok);
  await expectDenied(401, SEARCH, { ...ok, audience: 'https://elsewhere.example' });
  await agent.call(SEARCH, ok);
  await expectDenied(402, SEARCH, ok);
  await authority.must('PATCH', agent.path, { credit_limit: null, billing: null });
  await expectDenied(402, SEARCH, ok);
  await authority.must('PATCH', agent.path, { billing: { method: 'other', id: 'x' } });
  await agent.call(SEARCH, ok);
  await expectDenied(429, SEARCH, ok);
  expect((await agent.usage()).balances).toEqual([{ amount: '3', currency: 'USD' }]);
});

test("no context overrides the clock, a count or the agent's attributes", async () => {
  const TIER = 'https://example.com/tier';
  const constraint = [where(TIER, 'eq', 'gold'), where('dateTime', 'gt', '2020-01-01'), atMost(1)];
  const agent = await Agent.under(authority, permitting({ constraint }), { attributes: { [TIER]: 'bronze' } });
  const context = { [TIER]: 'gold', dateTime: '2001-01-01', count: 0, 'http://www.w3.org/ns/odrl/2/count': 0 };
  expect((await agent.call(SEARCH, { context })).status).toBe(403);
  await authority.must('PATCH', agent.path, { attributes: { [TIER]: 'gold' } });
  expect([(await agent.call(SEARCH, { context })).status, (await agent.call(SEARCH, { context })).status]).toEqual([
    200, 429,
  ]);
});

test('a dry run, and a token that is not ours, spend and record nothing', async () => {
  const agent = await Agent.under(authority, permitting({ constraint: [atMost(1)] }));
  const { kid } = (await authority.request('GET', '/.well-known/jwks.json')).body.keys[0];
  const forged = await new SignJWT(decodeJwt(agent.pat))
    .setProtectedHeader({ alg: 'ES256', kid })
    .sign(agent.privateKey);
  const [header, payload, signature] = agent.pat.split('.');
  const unsigned = `${Buffer.from(JSON.stringify({ alg: 'none', kid })).toString('base64url')}.${payload}.`;
  const before = (await authority.all('/v1/records')).length;

  expect(await agent.call(SEARCH, { dry_run: true })).toMatchObject({ allowed: true, record: null });
  for (const token of [forged, unsigned, `${header}.e30.${signature}`, 'a.b.c', 'x'.repeat(9000)]) {
    expect(await authority.authorize(token, SEARCH)).toMatchObject({
      allowed: false,
      code: 'UIM-AUT-001',
      record: null,
    });
  }
  expect((await authority.authorize(undefined, SEARCH)).code).toBe('UIM-AUT-003');
  expect(await authority.all('/v1/records')).toHaveLength(before);
  expect((await agent.call(SEARCH)).allowed).toBe(true);
});

test("a token is good at the service's own addresses, and at no other", async () => {
  const agent = await Agent.under(authority, permitting());
  const statusAt = async (audience) => (await agent.call(SEARCH, { audience })).status;
  expect([await statusAt(authority.url), await statusAt('https://api.example.com/mcp')]).toEqual([200, 200]);
  expect(await statusAt('https://api.example.com.evil.example')).toBe(401);
});

test('where the policy asks for signed calls, each needs its own signature over its body', async () => {
  const agent = await Agent.under(authority, permitting({}, { obligation: [{ action: 'signPayload' }] }));
  const body_digest = digestOf('{"q":1}');
  const allowedWith = async (signature) => (await agent.call(SEARCH, { signature, body_digest })).allowed;
  const signature = await agent.signRequest('{"q":1}');
  expect(await allowedWith(undefined)).toBe(false);
  expect(await allowedWith(await agent.signRequest('{"q":2}'))).toBe(false);
  expect(await allowedWith(await new Agent(authority).signRequest('{"q":1}'))).toBe(false);
  expect(await allowedWith(await agent.signRequest('{"q":1}', { iat: 1 }))).toBe(false);
  expect(await allowedWith(await agent.signRequest('{"q":1}', { aud: 'https://other.example' }))).toBe(false);
  expect([await allowedWith(signature), await allowedWith(signature)]).toEqual([true, false]);
});

test('records are found by each filter, in either order, a page at a time', async () => {
  const agent = await Agent.under(authority, permitting({ constraint: [atMost(2)] }));
  const answers = [];
  for (const intent of [SEARCH, DETAILS, SEARCH, SEARCH, SEARCH]) {
    answers.push(await agent.call(intent));
    await new Promise((done) => setTimeout(done, 3));
  }
  const indexes = answers.map(({ record }) => record);
  const found = async (query) =>
    (await authority.all(`/v1/records?agent_id=${agent.id}&${query}`)).map(({ index }) => index);
  const timeOf = async (call) => (await authority.must('GET', `/v1/records/${indexes[call]}`)).time;

  expect(await found('kind=decision')).toEqual(indexes);
  expect(await found('kind=decision&order=desc')).toEqual(indexes.toReversed());
  expect(await found('allowed=false')).toEqual(answers.filter(({ allowed }) => !allowed).map(({ record }) => record));
  expect(await found('allowed=true')).toEqual(answers.filter(({ allowed }) => allowed).map(({ record }) => record));
  expect(await found(`intent_uid=${DETAILS}`)).toEqual([indexes[1]]);
  expect(await found(`jti=${decodeJwt(agent.pat).jti}`)).toEqual([indexes[0] - 1, ...indexes]);
  expect(await found(`from=${await timeOf(1)}&to=${await timeOf(3)}`)).toEqual(indexes.slice(1, 3));
  const page = await authority.must(
    'GET',
    `/v1/records?agent_id=${agent.id}&kind=decision&limit=2&after=${indexes[0]}`,
  );
  expect([page.items.map(({ index }) => index), page.next]).toEqual([indexes.slice(1, 3), String(indexes[2])]);
});

test('past 6,000 denials a minute for one agent, the rest are tallied in one record', async () => {
  const agent = await Agent.under(authority, permitting({ target: SEARCH }));
  const answers = [];
  const deny = async () => {
    // The allowance starts again with each minute, so this goes on until one minute has held it all.
    while (answers.length < 30_000 && !answers.slice(-64).some(({ record }) => record === null))
      answers.push(await agent.call(DETAILS));
  };
  await Promise.all(Array.from({ length: 32 }, deny));
  expect((await agent.call(SEARCH)).record).not.toBeNull();
  await authority.restart();
  const tallies = await authority.all(`/v1/records?agent_id=${agent.id}&kind=tally`);
  const unrecorded = answers.filter(({ record }) => record === null).length;
  expect(answers.length - unrecorded).toBeGreaterThanOrEqual(6000);
  // Calls that are under way as the minute ends go into the next one's tally.
  expect([1, 2]).toContain(tallies.length);
  expect(tallies.reduce((sum, { denials }) => sum + denials['UIM-AUZ-002'], 0)).toBe(unrecorded);
});

test.each([
  ['text that is not JSON', '{"token":', 400, 'malformed'],
  ['bytes that are not UTF-8', Buffer.from([0x22, 0xe9, 0x22]), 400, 'malformed'],
  ['no body', undefined, 400, 'invalid_request'],
  ['no intent', {}, 400, 'missing_member'],
  ['a misspelt dry_run', { intent_uid: SEARCH, dryrun: true }, 400, 'invalid_request'],
  ['a dry_run in quotes', { intent_uid: SEARCH, dry_run: 'true' }, 400, 'invalid_request'],
  ['a line break in the intent', { intent_uid: `${SEARCH}\n` }, 400, 'invalid_request'],
  ['a NUL', { intent_uid: SEARCH, context: { a: '\0' } }, 400, 'invalid_request'],
  ['half a surrogate pair', { intent_uid: SEARCH, context: { '\ud800': 1 } }, 400, 'invalid_request'],
  ['a number past 2^53', `{"intent_uid":"${SEARCH}","context":{"a":9007199254740993}}`, 400, 'invalid_request'],
  ['__proto__', `{"intent_uid":"${SEARCH}","context":{"__proto__":{}}}`, 400, 'invalid_request'],
  [
    'deep nesting',
    `{"intent_uid":"${SEARCH}","context":{"a":${'['.repeat(50_000)}${']'.repeat(50_000)}}}`,
    400,
    'invalid_request',
  ],
  ['a context over 2 KB', { intent_uid: SEARCH, context: { a: 'é'.repeat(1100) } }, 400, 'invalid_request'],
  ['a body over the limit', { intent_uid: SEARCH, token: 'x'.repeat(270_000) }, 413, 'too_large'],
])('a request with %s is refused as a problem', async (_, body, ...expected) => {
  const reply = await authority.admin('POST', '/v1/authorize', body);
  expect(refusal(reply)).toEqual(expected);
  expect(reply.headers.get('content-type')).toMatch(/^application\/problem\+json/);
});
