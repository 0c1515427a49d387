import { Random } from '../chaos/random.js';
import { Agent } from '../support/agent.js';
import { startWithClock } from '../support/clock.js';
import { atMost, permitting, policyOf, priced, refusal, usd, where } from '../support/policies.js';
import { ALL, urlOf } from '../terms/customer.js';
import { GROUPS, INTENTS, nextTime, planFrom, spell, Subscriber } from '../terms/price-list.js';

const [SEARCH, ORDER] = INTENTS;
const FEE = priced('49', { timeInterval: 'P1M' });
const PLAN = { action: 'execute', target: SEARCH, constraint: [atMost(3, 'month')], duty: [FEE] };

let authority;
let now = Date.parse('2030-01-31T10:00:00Z');

beforeAll(async () => {
  authority = await startWithClock(now);
  for (const uid of INTENTS) await authority.addIntent(uid, { endpoint: urlOf(uid), part_of: [ALL] });
});
afterAll(() => authority.stop());

const moveTo = (time) => authority.setClock((now = time));
const replay = (agent, body) => authority.admin('POST', `/v1/policies/${agent.policyName}/replay`, body);

async function publishAndSign(agent, policy, query = '') {
  const published = await authority.publish(agent.policyName, policy, query);
  agent.digest = published.digest;
  agent.pat = await agent.token();
  return published;
}

async function allowedOf(calls, token, intent = SEARCH) {
  let allowed = 0;
  for (let call = 0; call < calls; call++) allowed += Number((await authority.authorize(token, intent)).allowed);
  return allowed;
}

test('an edit carries over for old tokens too, across a restart, and the answer and a replay say so', async () => {
  const agent = await Agent.under(authority, permitting(PLAN), { groups: GROUPS });
  const old = agent.pat;
  await allowedOf(1, old);
  moveTo(now + 1000);
  await allowedOf(1, old);
  const weekly = priced('5', { timeInterval: 'P7D' });
  const edited = permitting(
    { ...PLAN, uid: 'urn:rule', target: urlOf(SEARCH), assignee: GROUPS[0], duty: [weekly] },
    { obligation: [FEE] },
  );
  const told = {
    carried_over: [expect.stringContaining('3 calls a month'), expect.stringContaining('49 USD')],
    starts_afresh: [expect.stringContaining('5 USD every 7 days')],
  };

  const from = new Date(now).toISOString();
  expect((await replay(agent, { policy: edited, from })).body).toMatchObject({
    ...told,
    replayed: 1,
    totals: [{ difference: '5' }],
  });
  expect(await publishAndSign(agent, edited)).toMatchObject(told);
  await authority.restart();
  expect([await allowedOf(3, agent.pat), await allowedOf(1, old), (await agent.usage()).balances]).toEqual([
    1,
    0,
    usd('54'),
  ]);
  expect(await authority.publish(agent.policyName, edited)).toMatchObject({ carried_over: [], starts_afresh: [] });
});

test('a split is asked about only once the limit is used, and `reset` starts it afresh', async () => {
  const limit = (target) => ({ ...PLAN, target, duty: [] });
  const split = policyOf({ permission: [limit(SEARCH), limit(ORDER)] });
  const agent = await Agent.under(authority, permitting(limit(undefined)));
  const put = (query) => authority.admin('PUT', `/v1/policies/${agent.policyName}${query}`, split);
  expect([(await put('?dry_run=true')).status, (await put('?dry_run=true&grace=P7D')).status]).toEqual([200, 409]);

  await allowedOf(2, agent.pat);
  const asked = await put('');
  expect([refusal(asked), refusal(await replay(agent, { policy: split }))]).toEqual([
    [409, 'conflict'],
    [409, 'conflict'],
  ]);
  expect(asked.body.errors).toMatchObject([
    { pointer: '/permission/0', message: expect.stringContaining('would become') },
  ]);
  const review = await authority.must('POST', `/v1/policies/${agent.policyName}/review`, split);
  expect(review).toMatchObject({ faults: [], questions: asked.body.errors, version: 2 });

  expect((await publishAndSign(agent, split, '?reset=true')).starts_afresh).toHaveLength(2);
  expect([await allowedOf(4, agent.pat), await allowedOf(4, agent.pat, ORDER)]).toEqual([3, 3]);
});

test('a split fee is asked about before it is paid, since a live token could still pay it', async () => {
  const paid = (target) => ({ ...PLAN, target, constraint: [] });
  const agent = await Agent.under(authority, permitting(paid(undefined)));
  const split = policyOf({ permission: [paid(SEARCH), paid(ORDER)] });
  expect(refusal(await authority.admin('PUT', `/v1/policies/${agent.policyName}`, split))).toEqual([409, 'conflict']);
});

test('versions that are published at once each take over from the one before', async () => {
  const agent = await Agent.under(authority, permitting(PLAN));
  await allowedOf(2, agent.pat);
  const published = await Promise.all(
    [1, 2, 3, 4].map((number) =>
      authority.publish(agent.policyName, permitting({ ...PLAN, uid: `urn:rule:${number}` })),
    ),
  );
  agent.digest = published.find(({ version }) => version === 5).digest;
  agent.pat = await agent.token();
  expect([await allowedOf(3, agent.pat), (await agent.usage()).balances]).toEqual([1, usd('49')]);
});

test("a price boundary is no rate in a token, and a zone's window is recorded for the verifier", async () => {
  const free = {
    action: 'execute',
    constraint: [atMost(10, 'month'), where('count', 'lteq', 100, { unit: 'day', timeZone: 'Asia/Tokyo' })],
  };
  const paid = { action: 'execute', constraint: [free.constraint[1]], duty: [priced('1')] };
  const agent = await Agent.under(authority, policyOf({ permission: [free, paid] }));
  expect(JSON.parse(Buffer.from(agent.pat.split('.')[1], 'base64url')).lmt).toEqual({ rate: 100, period: 86_400 });
  const { limits, record } = await agent.call(SEARCH);
  expect(limits).toEqual([{ limit: 100, remaining: 99, reset_at: '2030-01-31T15:00:00Z', period: 86_400 }]);
  expect((await authority.must('GET', `/v1/records/${record}`)).zone_offsets).toEqual({
    'Asia/Tokyo': 540,
    'Asia/Tokyo 2030-01-31T15:00:00Z': 540,
  });
});

test('over months of random edits the bills are the model’s, and each draft replay agrees with what then happens', async () => {
  const random = new Random('1', 'edits over HTTP');
  const customers = [];
  for (const count of [1, 1, 2]) {
    const plans = Array.from({ length: count }, () => planFrom(random));
    const agent = await Agent.under(authority, policyOf(spell(plans, random)), { groups: GROUPS });
    customers.push({ agent, plans, subscribers: plans.map(() => new Subscriber()) });
  }
  for (let edit = 0; edit < 4; edit++) {
    moveTo(now + 1000);
    const from = new Date(now).toISOString();
    for (const customer of customers) {
      customer.plans = customer.plans.map((plan) => planFrom(random, plan));
      await publishAndSign(customer.agent, (customer.policy = policyOf(spell(customer.plans, random))));
    }
    for (let step = 0; step < 12; step++) {
      const before = now;
      moveTo(nextTime(now, random));
      for (const { agent, plans, subscribers } of customers) {
        if (now > before) agent.pat = await agent.token();
        const place = random.int(0, plans.length - 1);
        const { allowed, charges } = await agent.call(INTENTS[place]);
        expect(allowed ? charges.map(({ amount }) => amount).sort() : undefined).toEqual(
          subscribers[place].call(plans[place], now),
        );
      }
    }
    // The same terms in another spelling, from the moment when these were published.
    const { agent, plans } = customers[edit % customers.length];
    expect((await replay(agent, { policy: policyOf(spell(plans, random)), from })).body).toMatchObject({
      replayed: 12,
      changed: 0,
    });
  }
});

test('the whole history verifies offline, and accounts for every table', async () => {
  expect(await authority.verify()).toMatchObject({ code: 0, records: { decision: expect.any(Number) } });
  expect(await authority.command('check')).toMatchObject({ code: 0, differences: [] });
});
