import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { atMost, DETAILS, permitting, policyOf, priced, refusal, SEARCH, where } from '../support/policies.js';

let authority;
let auditor;

beforeAll(async () => {
  authority = await Authority.start();
  await authority.addIntent(SEARCH);
  await authority.addIntent(DETAILS);
  auditor = (await authority.must('POST', '/v1/api-keys', { name: 'Auditor', role: 'auditor' })).key;
});
afterAll(() => authority.stop());

const review = async (name, policy) => authority.request('POST', `/v1/policies/${name}/review`, policy, auditor);
const attempt = (policy, more = {}) =>
  authority.request('POST', '/v1/trials', { policy, intent_uid: SEARCH, ...more }, auditor);
const trial = async (policy, more = {}) => (await attempt(policy, more)).body;
const ledgerSize = async () => (await authority.must('GET', '/v1/records?order=desc&limit=1')).items[0].index;

describe('a review', () => {
  test('answers 200 with each fault in its place', async () => {
    const { status, body } = await review('draft', JSON.stringify(permitting({ constrant: [] }), null, 2));
    expect(status).toBe(200);
    expect(body).toMatchObject({
      version: null,
      summary: [],
      faults: [{ pointer: '/permission/0/constrant', line: 8 }],
    });
    expect((await review('draft', '{"a": ')).body.faults).toMatchObject([{ line: 1 }]);
    expect((await review('draft', '')).body.faults).toHaveLength(1);
  });

  test('says what publishing would do, and stores nothing', async () => {
    const { policyName } = await Agent.under(authority, permitting());
    const size = await ledgerSize();
    expect((await review(policyName, permitting())).body).toMatchObject({ version: 1, changed: false, faults: [] });
    const { body } = await review(policyName, permitting({ constraint: [atMost(3, 'day')] }));
    expect(body).toMatchObject({ version: 2, changed: true, agents_to_sign_again: 1 });
    expect(body.summary.join()).toContain('3 times a day');
    expect(await ledgerSize()).toBe(size);
  });
});

describe('a trial', () => {
  const tiers = policyOf({
    permission: [
      { action: 'execute', constraint: [atMost(150, 'day')] },
      { uid: 'urn:example:paid', action: 'execute', constraint: [atMost(2, 'day')], duty: [priced('0.25')] },
    ],
  });

  test('names the rule that allows a call, and the constraint that denies one', async () => {
    const size = await ledgerSize();
    expect(await trial(tiers)).toMatchObject({
      allowed: true,
      call: 1,
      rule: { pointer: '/permission/0' },
      charges: [],
    });
    expect(await trial(tiers, { calls: 151 })).toMatchObject({
      rule: { name: 'urn:example:paid', pointer: '/permission/1' },
      charges: [{ amount: '0.25', currency: 'USD' }],
    });
    const denied = await trial(tiers, { calls: 500 });
    expect(denied).toMatchObject({ allowed: false, call: 153, status: 429, rule: null });
    expect(denied.reasons[0].pointer).toMatch(/^\/permission\/\d\/constraint\/0$/);
    expect(await ledgerSize()).toBe(size);
  });

  test('goes by the time, purpose and context that it is given', async () => {
    const constraint = [
      where('dateTime', 'gteq', '2040-01-01'),
      where('purpose', 'eq', 'research'),
      where('spatial', 'eq', 'DE'),
    ];
    const facts = { at: '2040-01-01T00:00:00Z', purpose: 'research', context: { spatial: 'DE' } };
    expect((await trial(permitting({ constraint }), facts)).allowed).toBe(true);
    for (const [position, change] of [{ at: '2039-12-31T23:59:00Z' }, { purpose: 'ads' }, { context: {} }].entries()) {
      const { reasons } = await trial(permitting({ constraint }), { ...facts, ...change });
      expect(reasons[0].pointer).toBe(`/permission/0/constraint/${position}`);
    }
  });

  test("borrows an agent's groups and billing", async () => {
    const policy = permitting({ assignee: 'urn:example:staff', duty: [priced('1')] });
    const groups = ['urn:example:staff'];
    const [member, unbilled] = [
      await Agent.registered(authority, { groups }),
      await Agent.registered(authority, { groups, billing: null }),
    ];
    expect((await trial(policy)).allowed).toBe(false);
    expect((await trial(policy, { agent_id: member.id })).allowed).toBe(true);
    expect((await trial(policy, { agent_id: unbilled.id })).code).toBe('UIM-AUZ-006');
  });

  test("names the prohibition that keeps an intent out of the token's scope", async () => {
    const policy = permitting({}, { conflict: 'prohibit', prohibition: [{ action: 'execute', target: SEARCH }] });
    const { code, reasons } = await trial(policy);
    expect([code, reasons[0].pointer]).toEqual(['UIM-AUZ-002', '/prohibition/0']);
  });

  test('refuses what it cannot try', async () => {
    expect(refusal(await attempt(permitting(), { intent_uid: 'example.com:none:v1' }))).toEqual([
      404,
      'intent_not_found',
    ]);
    expect(refusal(await attempt(permitting(), { agent_id: 'nobody' }))).toEqual([404, 'not_found']);
    for (const bad of [{ calls: 20_001 }, { at: 'soon' }, { at: '2030-06-30T23:59:60Z' }]) {
      expect(refusal(await attempt(permitting(), bad))).toEqual([400, 'invalid_request']);
    }
    expect((await trial(permitting({ constrant: [] }))).errors[0].pointer).toBe('/policy/permission/0/constrant');
  });
});

test('each version lists the agents that are bound to it', async () => {
  const first = await Agent.under(authority, permitting());
  const { policyName: name, digest } = first;
  const second = Object.assign(await Agent.registered(authority, { policies: [name] }), { digest });
  await second.token();
  await second.token();
  await authority.publish(name, permitting({ constraint: [atMost(1)] }));
  const counts = async () => (await authority.all(`/v1/policies/${name}/versions`)).map(({ agents }) => agents);
  expect(await counts()).toEqual([2, 0]);

  const path = `/v1/policies/${name}/versions/1/agents`;
  const page = await authority.must('GET', `${path}?limit=1`);
  const rest = await authority.must('GET', `${path}?after=${page.next}`);
  const tokens = [...page.items, ...rest.items].map(({ agent_id, live_tokens }) => [agent_id, live_tokens]);
  expect(tokens).toEqual(
    [
      [first.id, 1],
      [second.id, 2],
    ].sort(),
  );

  await authority.revoke({ agent_id: first.id });
  expect(await counts()).toEqual([1, 0]);
  expect(refusal(await authority.admin('GET', `/v1/policies/${name}/versions/9/agents`))).toEqual([
    404,
    'policy_not_found',
  ]);
});

test('agents are found by part of their id, which is no pattern', async () => {
  for (const id of ['Shop_1', 'shop-1', 'shop%2', 'back\\slash']) await Agent.registered(authority, {}, { id });
  const found = async (search, more = '') =>
    (await authority.must('GET', `/v1/agents?search=${encodeURIComponent(search)}${more}`)).items.map(({ id }) => id);
  expect(await found('SHOP')).toEqual(['Shop_1', 'shop%2', 'shop-1']);
  expect(await found('shop', '&after=Shop_1&limit=1')).toEqual(['shop%2']);
  expect([await found('p_'), await found('%'), await found('\\')]).toEqual([['Shop_1'], ['shop%2'], ['back\\slash']]);
});
