import { DAY } from '../../src/lib/time.js';
import { Customer, is, ORDER, pay, rule, SEARCH, when } from './customer.js';

const free = when(is('count', 'lteq', 2, 'day'));
const beyond = is('count', 'gt', 2, 'day');
const prices = (customer: Customer, calls: number) =>
  Array.from({ length: calls }, () => customer.call()).map(({ code, charges }) => code ?? charges[0]?.amount ?? '0');

test.each([
  ['the free one first', [free, rule({ duty: pay('0.01') })]],
  ['the priced one first', [rule({ duty: pay('0.01') }), free]],
  ['a threshold', [free, rule({ constraint: beyond, duty: pay('0.01') })]],
  ['a threshold and uids', [{ uid: 'urn:a', ...free }, rule({ uid: 'urn:b', constraint: beyond, duty: pay('0.01') })]],
  ['a condition on the price', [rule({ duty: pay('0.01', { constraint: beyond }) })]],
])('two free calls a day and then a price, written with %s', async (_, permission) => {
  const customer = await Customer.under({ permission });
  expect(prices(customer, 4)).toEqual(['0', '0', '0.01', '0.01']);
  customer.now += DAY;
  customer.agent = { ...customer.agent, billing: null };
  expect(prices(customer, 3)).toEqual(['0', '0', 'UIM-AUZ-006']);
});

test('priced permissions are tried in document order, so a volume discount works', async () => {
  const customer = await Customer.under({ permission: [{ ...free, duty: pay('0.02') }, rule({ duty: pay('0.01') })] });
  expect(prices(customer, 3)).toEqual(['0.02', '0.02', '0.01']);
});

test('a price of zero needs no billing account', async () => {
  const customer = await Customer.under({ permission: rule({ duty: pay('0.00') }) }, { billing: null });
  expect(customer.call()).toMatchObject({ code: undefined, charges: [] });
});

test('the balance may reach the credit limit exactly, and no currency is converted', async () => {
  const rules = { permission: rule({ duty: pay('0.1') }) };
  const customer = await Customer.under(rules, { credit_limit: { amount: '0.3', currency: 'USD' } });
  expect(prices(customer, 4)).toEqual(['0.1', '0.1', '0.1', 'UIM-AUZ-007']);
  expect((await Customer.under(rules, { credit_limit: { amount: '9', currency: 'EUR' } })).status()).toBe(402);
});

test('a recurring price is charged once an interval, whatever is called and however the price changes', async () => {
  const subscription = (amount: string, assignee: string[]) => ({
    permission: rule({ assignee, target: [SEARCH.uid, ORDER.uid], duty: pay(amount, { timeInterval: 'P1M' }) }),
  });
  const customer = await Customer.under(subscription('10', ['urn:agent:1']));
  expect(customer.call().charges).toEqual([{ amount: '10', currency: 'USD', fee: 'recurring' }]);
  await customer.sign(subscription('12', ['urn:agent:0', 'urn:agent:1']));
  customer.now = Date.parse('2030-02-16T09:59:59Z');
  expect(customer.call({ target: ORDER })).toMatchObject({ code: undefined, charges: [] });
  customer.now += 1000;
  expect(prices(customer, 2)).toEqual(['12', '0']);
});

test('each priced obligation is charged once, and only with an allowed call', async () => {
  const customer = await Customer.under({
    permission: rule({ target: SEARCH.uid }),
    obligation: [pay('50'), pay('5')],
  });
  expect([customer.status({ target: ORDER }), customer.owed]).toEqual([403, '0']);
  expect(customer.call().charges.map(({ fee }) => fee)).toEqual(['once', 'once']);
  customer.now += 1000 * DAY;
  expect([customer.status(), customer.owed]).toEqual([200, '55']);
});

test('a price whose condition is unknown is charged', async () => {
  const customer = await Customer.under({
    permission: rule({ duty: pay('1', { constraint: is('purpose', 'eq', 'ads') }) }),
  });
  const contexts = [{ purpose: 'research' }, { purpose: 'ads' }, {}];
  expect(contexts.map((context) => customer.call({ context }).charges.length)).toEqual([0, 1, 1]);
});

test('a top-level price binds only the parties that it names', async () => {
  const rules = { permission: rule(), duty: pay('1', { assignee: 'urn:group:firms' }) };
  expect(prices(await Customer.under(rules, { groups: ['urn:group:firms'] }), 1)).toEqual(['1']);
  expect(prices(await Customer.under(rules), 1)).toEqual(['0']);
});

test.each([
  ['a minimum', { action: 'compensate', constraint: is('payAmount', 'gteq', 5, 'USD') }],
  ["another party's", pay('5', { assignee: 'urn:sponsor' })],
])('a payment that is %s waits for the service to confirm it', async (_, duty) => {
  const customer = await Customer.under({ permission: rule({ duty }) });
  expect(customer.call()).toMatchObject({ code: 'UIM-POL-002', owed: [{ action: 'compensate', declarable: false }] });
  customer.fulfil('compensate');
  expect(prices(customer, 1)).toEqual(['0']);
});

test('an amount inside "and" is a price like any other', async () => {
  const constraint = { and: [is('payAmount', 'eq', '0.01', 'USD'), beyond] };
  const customer = await Customer.under({ permission: rule({ duty: { action: 'pay', constraint } }) });
  expect(prices(customer, 4)).toEqual(['0', '0', '0.01', '0.01']);
});

test('a monthly and a yearly fee keep their dates when a version lists them the other way round', async () => {
  const [monthly, yearly] = [pay('49', { timeInterval: 'P1M' }), pay('500', { timeInterval: 'P1Y' })];
  const customer = await Customer.under({ permission: rule({ duty: [monthly, yearly] }) });
  customer.call();
  await customer.sign({ permission: rule({ duty: [yearly, monthly] }) });
  customer.now += 40 * DAY;
  expect(customer.call().charges).toMatchObject([{ amount: '49' }]);
});
