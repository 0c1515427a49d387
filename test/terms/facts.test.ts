import { generateKeyPairSync } from 'node:crypto';
import { readPublicKey } from '../../src/lib/jws/keys.js';
import { ALL, Customer, is, rule, when } from './customer.js';

const TIER = 'https://shop.example/tier';
const inParis = (constraint: object) => ({ ...constraint, timeZone: 'Europe/Paris' });

test.each([
  [is('dateTime', 'lteq', '2030-01-16'), '2030-01-16T23:59:59.999Z', '2030-01-17T00:00:00Z'],
  [is('dateTime', 'gt', '2030-01-16'), '2030-01-17T00:00:00Z', '2030-01-16T23:59:59.999Z'],
  [is('elapsedTime', 'eq', 'P1M'), '2030-02-16T10:00:00Z', '2030-02-16T10:00:00.001Z'],
  [is('delayPeriod', 'eq', 'PT1H'), '2030-01-16T11:00:00Z', '2030-01-16T10:59:59Z'],
  [is('timeWindow', 'within', { start: '22:00', end: '06:00' }), '2030-01-17T05:59:59Z', '2030-01-17T06:00:00Z'],
  [inParis(is('timeOfDay', 'gteq', '09:00')), '2030-07-01T07:00:00Z', '2030-02-01T07:00:00Z'],
  [inParis(is('dayOfWeek', 'isAnyOf', ['Saturday', 'Sunday'])), '2030-01-18T23:00:00Z', '2030-01-20T23:00:00Z'],
])('%j holds at %s and not at %s', async (constraint, inside, outside) => {
  const customer = await Customer.under({ permission: when(constraint) });
  expect([inside, outside].map((time) => customer.status({ now: Date.parse(time) }))).toEqual([200, 403]);
});

test.each([
  [is('dateTime', 'lt', '2020-01-01'), '2019-01-01T00:00:00Z', ['dateTime']],
  [is('dayOfWeek', 'eq', 'Monday'), 1, ['dayOfWeek']],
  [is('count', 'gt', 5), 6, ['count', 'rateLimit']],
  [is('delayPeriod', 'gt', 'P1D'), 'P2D', ['delayPeriod']],
  [is('payAmount', 'gteq', 5, 'USD'), 5, ['payAmount']],
  [is('trustChannel', 'eq', 'mtls'), 'mtls', ['trustChannel']],
  [is('spatial', 'eq', 'FR'), 'FR', ['spatial']],
])('the context cannot satisfy %j, which is ours', async (constraint, value, names) => {
  const customer = await Customer.under({ permission: when(constraint) }, { attributes: { 'odrl:spatial': 'US' } });
  for (const key of names.flatMap((name) => [name, `odrl:${name}`, `http://www.w3.org/ns/odrl/2/${name}`])) {
    expect(customer.status({ context: { [key]: value } })).toBe(403);
  }
});

test("a party's refinement reads the agent's attributes, and never the context", async () => {
  const assignee = { type: 'PartyCollection', source: 'urn:group:partners', refinement: is(TIER, 'gteq', 2) };
  const status = async (agent: object) =>
    (await Customer.under({ permission: rule({ assignee }) }, agent)).status({ context: { [TIER]: 3 } });
  const groups = ['urn:group:partners'];
  expect(await status({ groups, attributes: { [TIER]: 2 } })).toBe(200);
  expect(await status({ groups })).toBe(403);
  expect(await status({ attributes: { [TIER]: 2 } })).toBe(403);
});

test('a signed purpose, a supplied one and a second spelling of the key must all pass', async () => {
  const customer = await Customer.under({ permission: when(is('purpose', 'neq', 'ads')) });
  expect(customer.status({ purpose: 'research' })).toBe(200);
  expect(customer.status({ purpose: 'research', context: { purpose: 'teaching' } })).toBe(200);
  expect(customer.status({ purpose: 'research', context: { purpose: 'ads' } })).toBe(403);
  expect(customer.status({ purpose: 'ads', context: { purpose: 'research' } })).toBe(403);
  expect(customer.status({ context: { 'odrl:purpose': 'ads', purpose: 'research' } })).toBe(403);
  for (const purpose of [undefined, null, '', [], {}]) expect(customer.status({ context: { purpose } })).toBe(403);
});

test('one verified channel is enough to meet, or to be hit by, a rule on it', async () => {
  const status = async (operator: string, channels: string[]) =>
    (await Customer.under({ permission: when(is('trustChannel', operator, 'mtls')) })).status({ channels });
  expect([await status('eq', ['credentialed', 'mtls']), await status('eq', ['credentialed'])]).toEqual([200, 403]);
  expect([await status('neq', ['credentialed', 'mtls']), await status('neq', ['credentialed'])]).toEqual([403, 200]);
});

test('payAmount is what the agent has paid in that currency', async () => {
  const customer = await Customer.under({ permission: when(is('payAmount', 'gteq', '10', 'USD')) });
  customer.account.balances.set('EUR', { currency: 'EUR', owed: '-10', paid: '10' });
  expect(customer.status()).toBe(403);
  customer.account.balances.set('USD', { currency: 'USD', owed: '-10', paid: '10' });
  expect(customer.status()).toBe(200);
});

test("a reference is read from the agent's attributes before the context", async () => {
  const constraint = { leftOperand: 'percentage', operator: 'lteq', rightOperandReference: TIER };
  const customer = await Customer.under({ permission: rule({ constraint }) }, { attributes: { [TIER]: 10 } });
  expect([10, 11].map((percentage) => customer.status({ context: { percentage, [TIER]: 99 } }))).toEqual([200, 403]);
});

test("signPayload needs a valid signature, and a real key in the policy must be the agent's", async () => {
  const pem = generateKeyPairSync('ed25519').publicKey.export({ type: 'spki', format: 'pem' }) as string;
  const under = (key: string, key_thumbprint = 'other') =>
    Customer.under(
      { permission: rule(), obligation: { action: 'signPayload', constraint: is('publicKey', 'use', key) } },
      { key_thumbprint },
    );
  const anyKey = await under('MIIBIjANBgkqh...');
  const signatures = ['valid', 'absent', 'invalid', 'used'] as const;
  expect(signatures.map((signature) => anyKey.status({ signature }))).toEqual([200, 403, 403, 403]);
  expect((await under(pem)).status({ signature: 'valid' })).toBe(403);
  expect((await under(pem, readPublicKey(pem).thumbprint)).status({ signature: 'valid' })).toBe(200);
});

test.each([
  ['perm', 200, undefined],
  ['prohibit', 403, 'The prohibition /prohibition forbids this call.'],
  ['invalid', 403, expect.stringContaining('conflict')],
])(
  'under the conflict strategy %s, a call that meets both kinds of rule gets %d',
  async (conflict, status, message) => {
    const customer = await Customer.under({ conflict, permission: rule({ action: 'use' }), prohibition: rule() });
    expect([customer.status(), customer.call().reasons[0]?.message]).toEqual([status, message]);
  },
);

test('reasons are few, short and well formed, whatever the policy and the facts', async () => {
  const permission = Array.from({ length: 50 }, (_, index) => when(is('purpose', 'eq', `${index}${'😀'.repeat(500)}`)));
  const { reasons } = (await Customer.under({ permission })).call({ context: { purpose: '😀'.repeat(400) } });
  expect(reasons).toHaveLength(5);
  for (const { message } of reasons)
    expect([message.length <= 500, /\\ud|\uFFFD/.test(message)]).toEqual([true, false]);
});

test.each([
  ['a date', is('dateTime', 'gteq', '2030-02-01')],
  ['the end of a date', is('dateTime', 'gt', '2030-01-31')],
  ['an event', is('event', 'gteq', 'urn:launch')],
])('in a sequence, a delay runs from %s', async (_, start) => {
  const customer = await Customer.under({ permission: when({ andSequence: [start, is('delayPeriod', 'eq', 'P7D')] }) });
  const call = { context: { 'urn:launch': '2030-02-01T00:00:00Z' } };
  customer.now = Date.parse('2030-02-08') - 1;
  expect(customer.status(call)).toBe(403);
  customer.now += 1;
  expect(customer.status(call)).toBe(200);
});

test('rules on differently refined parts of a collection count apart', async () => {
  const onceIn = (language: string) =>
    rule({ target: { source: ALL, refinement: is('language', 'eq', language) }, constraint: is('count', 'lteq', 1) });
  const customer = await Customer.under({ permission: [onceIn('en'), onceIn('fr')] });
  for (const language of ['en', 'fr']) expect(customer.statuses(2, { context: { language } })).toEqual([200, 429]);
});
