import { blockingDuties, missDeadline } from '../../src/domain/terms/duties.js';
import { DAY } from '../../src/lib/time.js';
import { Customer, is, ORDER, pay, rule, SEARCH, START, when } from './customer.js';

const inAWeek = is('elapsedTime', 'lteq', 'P7D');
const afterUse = is('event', 'gt', 'policyUsage');
const states = ({ duties }: Customer) => duties.map(({ kind, action, state }) => `${kind} ${action} ${state}`);

test('a precondition opens with the token, denies until fulfilled, and stays met in the next version', async () => {
  const duty = [{ action: ['attribution', 'obtainConsent'] }, { action: 'logUsage' }];
  const customer = await Customer.under({ permission: rule({ duty }) });
  expect(customer.duties.map(({ action, declarable }) => [action, declarable])).toEqual([
    ['attribute', true],
    ['obtainConsent', false],
  ]);
  const { code, owed, changed_duties, reasons } = customer.call();
  expect([code, owed, changed_duties]).toEqual(['UIM-POL-002', customer.duties, []]);
  expect(reasons[0].message).toContain(`/pat/duties/${owed[0].id}`);
  customer.fulfil('attribute');
  expect(customer.status()).toBe(403);
  customer.fulfil('obtainConsent');
  await customer.sign({ permission: rule({ duty, constraint: is('count', 'lteq', 9) }) });
  expect(customer.status()).toBe(200);
});

test('each agent has its own duty ids, which are safe in a URL', async () => {
  const rules = { permission: rule({ duty: { action: 'inform' } }) };
  const ids = await Promise.all(['a', 'b/c'].map(async (id) => (await Customer.under(rules, { id })).duties[0].id));
  expect(new Set(ids).size).toBe(2);
  for (const id of ids) expect(id).toMatch(/^\w[\w-]+$/);
});

test('a duty with a uid is met once for all its permissions, and one without is met for each', async () => {
  const twice = (first: object, second: object) =>
    Customer.under({
      permission: [rule({ target: SEARCH.uid, duty: first }), rule({ target: ORDER.uid, duty: second })],
    });
  const duty = { action: 'obtainConsent' };
  expect((await twice({ uid: 'urn:duty', ...duty }, { uid: 'urn:duty' })).duties).toHaveLength(1);
  expect((await twice(duty, duty)).duties).toHaveLength(2);
});

test('a duty owed on use has one open instance, due from the first use that it covers', async () => {
  const customer = await Customer.under({
    permission: rule({ duty: { action: 'attribute', constraint: [afterUse, inAWeek] } }),
  });
  expect(customer.duties).toEqual([]);
  customer.now += DAY;
  expect(customer.call().owed).toMatchObject([{ kind: 'on_use', due_at: START + 8 * DAY }]);
  customer.now += DAY;
  expect(customer.call()).toMatchObject({ code: undefined, changed_duties: [], owed: [{ due_at: START + 8 * DAY }] });
  customer.fulfil('attribute');
  customer.call();
  expect(customer.duties).toMatchObject([{ state: 'pending', due_at: START + 9 * DAY }]);
});

test.each([true, false])('a miss blocks until the duty and its consequences are done (swept: %s)', async (swept) => {
  const consequence = [pay('10'), { action: 'acceptTracking' }];
  const customer = await Customer.under({
    permission: rule({ duty: { action: 'delete', constraint: inAWeek, consequence } }),
  });
  customer.call();
  customer.now += 7 * DAY - 1;
  expect(customer.status()).toBe(200);
  customer.now += 1;
  if (swept) customer.keep(missDeadline(customer.duties[0], customer.now));
  expect(blockingDuties(customer.account, 'default', customer.now)).not.toEqual([]);
  expect(blockingDuties(customer.account, 'another', customer.now)).toEqual([]);
  expect(customer.status()).toBe(403);
  expect(states(customer)).toEqual([
    'on_use delete violated',
    'consequence compensate pending',
    'consequence acceptTracking fulfilled',
  ]);
  customer.fulfil('delete');
  expect(customer.call().reasons[0].message).toContain('compensate 10 USD');
  customer.fulfil('compensate');
  expect(customer.status()).toBe(200);
});

test('a duty does not vanish with its date, and is settled by doing it late', async () => {
  const duty = { action: 'inform', constraint: [afterUse, is('dateTime', 'lt', '2030-01-01')] };
  const customer = await Customer.under({ permission: rule({ duty }) });
  expect([customer.status(), states(customer)]).toEqual([403, ['on_use inform violated']]);
  customer.fulfil('inform');
  expect(customer.statuses(2)).toEqual([200, 200]);
});

test('a pending obligation follows a new version, and a missed one does not', async () => {
  const within = (time: string) => ({
    permission: rule(),
    obligation: { action: 'inform', constraint: is('elapsedTime', 'lteq', time) },
  });
  const customer = await Customer.under(within('P7D'));
  customer.now += DAY;
  await customer.sign({ permission: rule() });
  expect(customer.duties).toMatchObject([{ state: 'pending', due_at: null }]);
  await customer.sign(within('P9D'));
  expect(customer.duties).toMatchObject([{ due_at: START + 10 * DAY }]);
  customer.now += 9 * DAY;
  await customer.sign({ permission: rule() });
  expect(customer.status()).toBe(403);
});

test('an obligation with a timeInterval is owed again in each interval', async () => {
  const customer = await Customer.under({ permission: rule(), obligation: { action: 'inform', timeInterval: 'P7D' } });
  customer.fulfil('inform');
  expect(customer.call().owed).toEqual([]);
  customer.now += 7 * DAY;
  expect(customer.call()).toMatchObject({ code: undefined, owed: [{ due_at: START + 14 * DAY }] });
  customer.now += 7 * DAY;
  expect(customer.status()).toBe(403);
});

test("an obligation that depends on a call's facts waits for such a call", async () => {
  const obligation = { action: 'inform', constraint: [is('purpose', 'eq', 'ads'), inAWeek] };
  const customer = await Customer.under({ permission: rule(), obligation });
  customer.call({ context: { purpose: 'research' } });
  expect(customer.duties).toEqual([]);
  customer.call({ context: { purpose: 'ads' } });
  expect(states(customer)).toEqual(['obligation inform pending']);
});

test('a prohibited attempt makes its remedy owed, and a missing fact does not', async () => {
  const prohibition = { ...when(is('purpose', 'eq', 'ads')), remedy: { action: 'delete' } };
  const customer = await Customer.under({ conflict: 'prohibit', permission: rule(), prohibition });
  const [ads, research] = [{ context: { purpose: 'ads' } }, { context: { purpose: 'research' } }];
  expect([customer.status(), customer.status(research)]).toEqual([403, 200]);
  for (let round = 0; round < 2; round++) {
    expect([customer.status(ads), customer.status(research), states(customer)]).toEqual([
      403,
      403,
      ['remedy delete pending'],
    ]);
    customer.fulfil('delete');
    expect(customer.status(research)).toBe(200);
  }
});

test('a top-level duty binds only its own assignee, also when it is written elsewhere in a graph', async () => {
  const graph = [
    { uid: 'urn:policy', type: 'Set', permission: rule(), duty: 'urn:duty' },
    { uid: 'urn:duty', action: 'inform', assignee: 'urn:other' },
  ];
  const statusOf = async (id: string) =>
    (await Customer.under({ uid: undefined, type: undefined, '@graph': graph }, { id })).status();
  expect([await statusOf('urn:me'), await statusOf('urn:other')]).toEqual([200, 403]);
});
