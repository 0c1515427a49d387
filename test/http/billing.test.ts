import { setTimeout } from 'node:timers/promises';
import * as fc from 'fast-check';
import { decodeJwt } from 'jose';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { atMost, DETAILS, permitting, policyOf, priced, refusal, SEARCH, usd, where } from '../support/policies.js';
import { until } from '../support/time.js';

let authority;
beforeAll(async () => {
  authority = await Authority.start();
  await authority.addIntent(SEARCH);
  await authority.addIntent(DETAILS);
});
afterAll(() => authority.stop());

const report = (record, outcome, more = {}) => authority.admin('POST', '/v1/outcomes', { record, outcome, ...more });
const statementOf = (agent, query = '') =>
  authority.must('GET', `/v1/statements?agent_id=${encodeURIComponent(agent.id)}${query}`);

describe('billing', () => {
  test('credit runs out exactly, and a payment counts once for its reference', async () => {
    const agent = await Agent.under(authority, permitting({ duty: [priced('0.1')] }), { credit_limit: usd('0.3')[0] });
    const answers = await Promise.all(Array.from({ length: 20 }, () => agent.call(SEARCH)));
    expect(answers.map(({ code }) => code).sort()).toEqual([...Array(17).fill('UIM-AUZ-007'), null, null, null]);
    const pay = (amount) =>
      authority.admin('POST', `${agent.path}/payments`, { amount, currency: 'USD', reference: 'invoice-1' });
    await Promise.all([pay('0.1'), pay('0.10'), pay('0.1')]);
    expect(refusal(await pay('0.2'))).toEqual([409, 'conflict']);
    expect([(await agent.call(SEARCH)).status, (await agent.call(SEARCH)).status]).toEqual([200, 402]);
    expect(await agent.usage()).toMatchObject({ charges: usd('0.4'), balances: usd('0.3') });
  });

  test('a failed call gets its own price back once, and neither its count nor a fee', async () => {
    const policy = permitting(
      { constraint: [atMost(5)], duty: [priced('0.25')] },
      { obligation: [priced('10', { timeInterval: 'P1Y' })] },
    );
    const agent = await Agent.under(authority, policy);
    const { record } = await agent.call(SEARCH);
    const replies = await Promise.all([report(record, 'failed'), report(record, 'failed')]);
    expect(replies.map(({ body }) => body.credits)).toEqual([usd('0.25'), usd('0.25')]);
    expect(refusal(await report(record, 'succeeded'))).toEqual([409, 'conflict']);
    expect(await agent.usage()).toMatchObject({ balances: usd('10'), limits: [{ remaining: 4 }] });
    expect((await agent.call(SEARCH)).charges).toEqual(usd('0.25'));
  });

  test('only an allowed call has an outcome', async () => {
    const agent = await Agent.under(authority, permitting({ target: SEARCH }));
    expect((await report((await agent.call(DETAILS)).record, 'failed')).status).toBe(409);
    expect([(await report(0, 'failed')).status, (await report(1e9, 'failed')).status]).toEqual([409, 404]);
  });

  test('reported time adds up to a metered limit', async () => {
    const agent = await Agent.under(authority, permitting({ constraint: [where('meteredTime', 'lteq', 'PT1M')] }));
    for (let call = 0; call < 2; call++)
      await report((await agent.call(SEARCH)).record, 'succeeded', { metered_ms: 40_000 });
    expect((await agent.call(SEARCH)).allowed).toBe(false);
  });

  test('an idempotency key is forgotten after its `idempotency_ttl`', async () => {
    const agent = await Agent.under(authority, permitting());
    const { record } = await agent.call(SEARCH, { idempotency_key: 'brief', idempotency_ttl: 1 });
    await setTimeout(1100);
    expect((await agent.call(SEARCH, { idempotency_key: 'brief' })).record).toBeGreaterThan(record);
  });

  test('an idempotency key charges once, and belongs to one body, one API key and a good token', async () => {
    const agent = await Agent.under(authority, permitting({ duty: [priced('1')] }));
    const once = { idempotency_key: 'call-1' };
    const answers = await Promise.all(Array.from({ length: 10 }, () => agent.call(SEARCH, once)));
    const first = answers.find(({ replayed }) => !replayed);
    expect(answers.filter((answer) => answer !== first)).toEqual(Array(9).fill({ ...first, replayed: true }));
    await authority.restart();
    expect(await agent.call(SEARCH, once)).toEqual({ ...first, replayed: true });
    expect((await agent.usage()).balances).toEqual(usd('1'));

    const body = { token: agent.pat, intent_uid: SEARCH, ...once };
    expect((await authority.admin('POST', '/v1/authorize', { ...body, intent_uid: DETAILS })).status).toBe(409);
    const { key } = await authority.must('POST', '/v1/api-keys', { name: 'Other', role: 'enforcer' });
    expect((await authority.request('POST', '/v1/authorize', body, key)).body.record).not.toBe(first.record);
    await authority.revoke({ agent_id: agent.id });
    expect((await agent.call(SEARCH, once)).allowed).toBe(false);
  });

  test('a statement equals the sum of its records, for any calls, failures and period', async () => {
    const micros = (amount) =>
      BigInt(amount.replace(/^(-?\d+)\.?(\d*)$/, (_, whole, part) => whole + part.padEnd(6, '0')));
    const total = (amounts) => amounts.reduce((sum, { amount }) => sum + micros(amount), 0n);
    const price = fc.integer({ min: 1, max: 9_999_999 }).map((units) => (units / 1e6).toFixed(6));
    const calls = fc.array(fc.record({ intent: fc.constantFrom(SEARCH, DETAILS), fails: fc.boolean() }), {
      minLength: 1,
      maxLength: 25,
    });
    const property = fc.asyncProperty(price, price, calls, fc.nat(), async (searchPrice, detailsPrice, made, cut) => {
      const permission = [
        { action: 'execute', target: SEARCH, duty: [priced(searchPrice)] },
        { action: 'execute', target: DETAILS, duty: [priced(detailsPrice)], constraint: [atMost(4)] },
      ];
      const agent = await Agent.under(authority, policyOf({ permission }));
      for (const { intent, fails } of made) {
        const { allowed, record } = await agent.call(intent);
        if (allowed && fails) await report(record, 'failed');
      }
      const records = await authority.all(`/v1/records?agent_id=${agent.id}`);
      const from = records[cut % records.length].time;
      const within = records.filter(({ time }) => time >= from);
      const expected =
        total(within.flatMap(({ charges = [] }) => charges)) - total(within.flatMap(({ credits = [] }) => credits));
      const { totals, lines } = await statementOf(agent, `&from=${from}`);
      expect([total(totals), total(lines)]).toEqual([expected, expected]);
      expect(total((await statementOf(agent)).totals)).toBe(total((await agent.usage()).balances));
    });
    await fc.assert(property, { seed: 20270103, numRuns: 15 });
  });

  test("in a CSV statement, a user's text stays text and a credit stays a number", async () => {
    await authority.publish('default', permitting({ duty: [priced('0.5')] }));
    const agent = await Agent.registered(authority, {}, { id: '=SUM(1,"2")' });
    await report((await authority.authorize(await agent.token(), SEARCH)).record, 'failed');
    const csv = await authority.admin('GET', `/v1/statements?agent_id=${encodeURIComponent(agent.id)}`, undefined, {
      accept: 'text/csv',
    });
    const [header, charge, credit] = csv.text.split('\r\n');
    expect(header).toMatch(/^agent_id,date,kind,intent_uid,quantity,unit_amount,amount,currency/);
    expect(charge).toMatch(/^"'=SUM\(1,""2""\)",[\d-]+,call,example.com:search:v1,1,0.5,0.5,USD/);
    expect(credit).toContain(',credit,example.com:search:v1,1,0.5,-0.5,USD');
  });
});

describe('duties', () => {
  const declare = (agent, id) =>
    authority.request('POST', `/pat/duties/${id}`, { evidence: 'https://example.com/credits' }, agent.pat);
  const confirm = (id) => authority.must('POST', `/v1/duties/${id}/fulfilments`, {});
  const dutiesOf = (agent) => authority.all(`/v1/duties?agent_id=${agent.id}`);

  test("a precondition denies until it is met, and only the agent's own declaration counts", async () => {
    const policy = permitting({ duty: [{ action: 'attribute' }] });
    const [agent, other] = [await Agent.under(authority, policy), await Agent.under(authority, policy)];
    const denied = await agent.call(SEARCH);
    expect(denied).toMatchObject({ code: 'UIM-POL-002', duties: [{ action: 'attribute', state: 'pending' }] });
    expect((await declare(other, denied.duties[0].id)).status).toBe(404);
    expect((await declare(agent, denied.duties[0].id)).body).toMatchObject({
      state: 'fulfilled',
      evidence: 'declared',
    });
    expect([(await agent.call(SEARCH)).allowed, (await other.call(SEARCH)).allowed]).toEqual([true, false]);
  });

  test("a prohibited attempt makes its remedy owed, although it is outside the token's scope", async () => {
    const prohibition = [{ action: 'execute', target: DETAILS, remedy: [{ action: 'inform' }] }];
    const agent = await Agent.under(authority, permitting({ target: SEARCH }, { prohibition }));
    expect(decodeJwt(agent.pat).scope).toEqual([`${SEARCH}:execute`]);
    const { duties } = await agent.call(DETAILS);
    expect([duties[0].kind, (await agent.call(SEARCH)).allowed]).toEqual(['remedy', false]);
    await declare(agent, duties[0].id);
    expect((await agent.call(SEARCH)).allowed).toBe(true);
  });

  test("consent needs the service's confirmation", async () => {
    const agent = await Agent.under(authority, permitting({ duty: [{ action: 'obtainConsent' }] }));
    const [{ id }] = await dutiesOf(agent);
    expect(refusal(await declare(agent, id))).toEqual([403, 'UIM-POL-002']);
    expect(await confirm(id)).toMatchObject({ state: 'fulfilled', evidence: 'confirmed' });
    expect((await agent.call(SEARCH)).allowed).toBe(true);
  });

  test('a missed deadline is recorded with no further call, and blocks calls and renewal until it and its consequence are met', async () => {
    const duty = {
      action: 'attribute',
      constraint: [where('elapsedTime', 'lteq', 'PT1S')],
      consequence: [{ action: 'inform' }],
    };
    const agent = await Agent.under(authority, permitting({ duty: [duty] }));
    expect(await agent.call(SEARCH)).toMatchObject({
      allowed: true,
      duties: [{ state: 'pending', due_at: expect.any(String) }],
    });
    const missed = () => authority.all(`/v1/records?agent_id=${agent.id}&kind=duty`);
    await until(async () => (await missed()).length);
    expect(await missed()).toMatchObject([{ event: 'missed' }]);

    const owed = Object.fromEntries((await dutiesOf(agent)).map((row) => [row.action, row]));
    expect([owed.attribute.state, owed.inform.state]).toEqual(['violated', 'pending']);
    await declare(agent, owed.attribute.id);
    expect((await agent.call(SEARCH)).allowed).toBe(false);
    expect(refusal(await authority.request('POST', '/pat/renew', undefined, agent.pat))).toEqual([403, 'UIM-POL-002']);
    await declare(agent, owed.inform.id);
    expect((await authority.request('POST', '/pat/renew', undefined, agent.pat)).status).toBe(200);
    expect((await agent.call(SEARCH)).allowed).toBe(true);
  });
});
