import { DAY, HOUR, SECOND } from '../../src/lib/time.js';
import { finish } from '../../src/lib/steps.js';
import { limitsOf } from '../../src/domain/terms/usage.js';
import { ALL, Customer, is, ORDER, pay, rule, SEARCH, when } from './customer.js';

const hourly = (most: number) => is('count', 'lteq', most, 'hour');

test('a rate allows its count, says what is left and why it refuses, and starts again with the window', async () => {
  const customer = await Customer.under({ permission: when(hourly(2)) });
  const limit = { limit: 2, reset_at: '2030-01-16T11:00:00Z', period: 3600 };
  expect(customer.call().limits).toEqual([{ ...limit, remaining: 1 }]);
  customer.call();
  expect(customer.call()).toMatchObject({
    code: 'UIM-AUZ-004',
    limits: [{ ...limit, remaining: 0 }],
    reasons: [
      {
        message: 'The permission /permission needs count lteq 2 per hour, and this call has 3.',
        rule: '/permission',
        pointer: '/permission/constraint/0',
      },
    ],
  });
  customer.now += HOUR - 1;
  expect(customer.status()).toBe(429);
  customer.now += 1;
  expect(customer.statuses(3)).toEqual([200, 200, 429]);
  expect(customer.account.counters.size).toBe(1);
});

test.each([
  ['second', '2030-01-16T10:00:01Z'],
  ['minute', '2030-01-16T10:01:00Z'],
  ['day', '2030-01-17T00:00:00Z'],
  ['week', '2030-01-21T00:00:00Z'],
  ['month', '2030-02-01T00:00:00Z'],
  ['year', '2031-01-01T00:00:00Z'],
])('a %s ends by the UTC calendar', async (unit, end) => {
  const customer = await Customer.under({ permission: when(is('count', 'lteq', 1, unit)) });
  expect(customer.call().limits[0].reset_at).toBe(end);
});

test.each([
  ['permission', 'lt', 3],
  ['permission', 'eq', 2],
  ['prohibition', 'gt', 2],
  ['prohibition', 'gteq', 3],
])('a %s with count %s %d is a lifetime quota of two', async (kind, operator, bound) => {
  const customer = await Customer.under({ permission: rule(), [kind]: when(is('count', operator, bound)) });
  expect(customer.statuses(2)).toEqual([200, 200]);
  customer.now += 1000 * DAY;
  expect(customer.call()).toMatchObject({
    code: 'UIM-AUZ-005',
    limits: [{ limit: 2, remaining: 0, reset_at: null }],
  });
});

test('a permission and its mirror prohibition count each call once, and each listed target apart', async () => {
  const target = [SEARCH.uid, ORDER.uid];
  const customer = await Customer.under({
    permission: target.map((uid) => rule({ target: uid, action: { id: 'odrl:execute', refinement: hourly(2) } })),
    prohibition: rule({ target, constraint: is('count', 'gt', 2, 'hour') }),
  });
  expect(customer.call()).toMatchObject({ counters: [{ value: 1 }], limits: [{ remaining: 1 }] });
  expect(finish(limitsOf(customer.terms, customer.agentContext, [SEARCH, ORDER]))).toMatchObject([
    { target: SEARCH.uid, remaining: 1 },
    { target: ORDER.uid, remaining: 2 },
  ]);
  expect(customer.statuses(2)).toEqual([200, 429]);
  expect(customer.statuses(3, { target: ORDER })).toEqual([200, 200, 429]);
});

test('a call under two listed targets needs room in both, and a collection is one counter', async () => {
  const customer = await Customer.under({ permission: rule({ target: [SEARCH.uid, ALL], constraint: hourly(3) }) });
  expect(customer.statuses(2)).toEqual([200, 200]);
  expect(customer.statuses(2, { target: ORDER })).toEqual([200, 429]);
  expect(customer.status()).toBe(429);
});

test('a new bound, price, place or spelling resets nothing, and a lowered limit has none left', async () => {
  const research = is('purpose', 'eq', 'research');
  const context = { purpose: 'research' };
  const customer = await Customer.under({ permission: when(hourly(5), research) });
  customer.statuses(3, { context });
  const refinement = { and: [research, is('http://example.com/vocab/rateLimit', 'lte', '4', 'odrl:hour')] };
  await customer.sign({
    permission: [rule({ target: ORDER.uid }), rule({ action: { id: 'odrl:execute', refinement }, duty: pay('1') })],
  });
  expect(customer.statuses(2, { context })).toEqual([200, 429]);
  await customer.sign({ permission: when(research, hourly(1), is('count', 'lteq', 100, 'day')) });
  expect(customer.call({ context }).limits[0]).toMatchObject({ limit: 1, remaining: 0 });
});

test('a rule with a uid keeps its count when its other constraints change', async () => {
  const uid = 'urn:rule:1';
  const customer = await Customer.under({ permission: { uid, ...when(hourly(1)) } });
  customer.call();
  await customer.sign({ permission: { uid, ...when(hourly(1), is('dateTime', 'lt', '2040-01-01')) } });
  expect(customer.status()).toBe(429);
});

test('a prohibition counts only the calls that its other constraints cover', async () => {
  const prohibition = when(is('purpose', 'eq', 'ads'), is('count', 'gt', 1, 'day'));
  const customer = await Customer.under({ permission: rule(), prohibition });
  expect(customer.statuses(3, { context: { purpose: 'research' } })).toEqual([200, 200, 200]);
  expect(customer.statuses(2, { context: { purpose: 'ads' } })).toEqual([200, 429]);
  expect(customer.status()).toBe(429);
});

test('a count inside "or" limits only the calls that need it', async () => {
  const customer = await Customer.under({ permission: when({ or: [hourly(1), is('purpose', 'eq', 'research')] }) });
  expect(customer.statuses(2, { context: { purpose: 'ads' } })).toEqual([200, 429]);
  expect(customer.call({ context: { purpose: 'research' } })).toMatchObject({ code: undefined, limits: [] });
});

test('what waiting cannot cure outranks a rate limit', async () => {
  const constraint = [hourly(1), is('purpose', 'eq', 'research')];
  const customer = await Customer.under({
    permission: rule({ constraint, duty: [pay('1'), { action: 'signPayload' }] }),
  });
  const good = { context: { purpose: 'research' }, signature: 'valid' } as const;
  expect(customer.statuses(2, good)).toEqual([200, 429]);
  expect(customer.status({ ...good, context: { purpose: 'ads' } })).toBe(403);
  expect(customer.status({ ...good, signature: 'absent' })).toBe(403);
  expect(customer.status({ ...good, agent: { ...customer.agent, billing: null } })).toBe(402);
});

test('timeInterval is a gap between calls, and the first call passes', async () => {
  const customer = await Customer.under({ permission: when(is('timeInterval', 'eq', 'PT10S')) });
  expect(customer.status()).toBe(200);
  customer.now += 10 * SECOND - 1;
  expect(customer.call()).toMatchObject({ code: 'UIM-AUZ-004', limits: [{ reset_at: '2030-01-16T10:00:10Z' }] });
  customer.now += 1;
  expect(customer.status()).toBe(200);
});

test('meteredTime is used up by what is reported', async () => {
  const customer = await Customer.under({ permission: when(is('meteredTime', 'lteq', 'PT1S')) });
  const [id] = customer.call().meters;
  customer.account.counters.set(id, { id, value: 999, until: null });
  expect(customer.status()).toBe(200);
  customer.account.counters.set(id, { id, value: 1000, until: null });
  expect(customer.call().code).toBe('UIM-AUZ-005');
});
