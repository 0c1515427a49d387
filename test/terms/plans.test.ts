import { Customer, is, pay, SEARCH } from './customer.js';

const DAY = 86_400_000;
const fee = (amount, more = {}) => pay(amount, { timeInterval: 'P1M', ...more });
const rule = (assignee, constraint, ...duty) => ({ action: 'execute', target: SEARCH.uid, assignee, constraint, duty });
const upTo = (assignee, calls, ...duties) => rule(assignee, [is('count', 'lteq', calls, 'month')], ...duties);
const beyond = (assignee, calls, price) => rule(assignee, [is('count', 'gt', calls, 'month')], pay(price));
const [BASIC, PRO] = ['urn:basic', 'urn:pro'];
const moveTo = (customer, group) => (customer.agent = { ...customer.agent, groups: [group] });
const billsOf = (customer, calls) =>
  Array.from({ length: calls }, () => {
    const { code, charges } = customer.call();
    return code ?? charges.reduce((sum, { amount }) => sum + Number(amount), 0);
  });

describe('a fee that is added for one group is owed beside the fee of everyone', () => {
  const open = rule(undefined, []);
  test.each([
    ['as an obligation', { permission: [open], obligation: [fee('10'), fee('40', { assignee: PRO })] }, 50],
    ['of the same amount', { permission: [open], obligation: [fee('10', { assignee: PRO }), fee('10')] }, 20],
    ['on its permission', { permission: [rule(PRO, [], fee('40'))], obligation: [fee('10')] }, 50],
  ])('%s', async (_, edited, monthly) => {
    const customer = await Customer.under({ permission: [open], obligation: [fee('10')] }, { groups: [PRO] });
    customer.call();
    await customer.sign(edited);
    expect([customer.published.doubts, billsOf(customer, 2)]).toEqual([[], [monthly - 10, 0]]);
    customer.now += 40 * DAY;
    expect(billsOf(customer, 2)).toEqual([monthly, 0]);
  });
});

describe('one plan that becomes two at different prices', () => {
  const split = (more = {}) => ({ permission: [upTo(PRO, 4, fee('50')), upTo(BASIC, 2, fee('10', more))] });

  test.each([
    ['at once', []],
    ['after a split at one price', [{ permission: [upTo(PRO, 2, fee('10')), upTo(BASIC, 2, fee('10'))] }]],
  ])('is asked about %s, and each then has its own fee and allowance', async (_, steps) => {
    const customer = await Customer.under({ permission: [upTo(undefined, 2, fee('10'))] }, { groups: [BASIC] });
    customer.call();
    for (const rules of [...steps, split()]) await customer.sign(rules);
    expect(customer.published.doubts).toMatchObject([{ about: 'fee', pointer: '/permission/0/duty/0' }]);
    expect(billsOf(customer, 2)).toEqual([0, 'UIM-AUZ-004']);
    moveTo(customer, PRO);
    expect(billsOf(customer, 5)).toEqual([50, 0, 0, 0, 'UIM-AUZ-004']);
  });

  test('needs no question when a uid says which fee goes on', async () => {
    const customer = await Customer.under({ permission: [upTo(undefined, 2, fee('10', { uid: 'urn:fee' }))] });
    await customer.sign(split({ uid: 'urn:fee' }));
    expect(customer.published.doubts).toEqual([]);
  });
});

describe('a plan with overage has an allowance of its own', () => {
  const basic = [upTo(BASIC, 2, fee('10')), beyond(BASIC, 2, '1')];
  const pro = [upTo(PRO, 4, fee('50')), beyond(PRO, 4, '0.5')];
  const both = { permission: [...basic, ...pro] };
  const asObligations = {
    permission: [upTo(BASIC, 2), basic[1], upTo(PRO, 4), pro[1]],
    obligation: [fee('10', { assignee: BASIC }), fee('50', { assignee: PRO })],
  };

  test.each([
    ['from the first version', [both]],
    ['with fees as obligations', [asObligations]],
    ['when the plan is added later', [{ permission: basic }, both]],
    ['when overage is added later', [{ permission: [basic[0], pro[0]] }, both]],
    ['through a chain of edits', [{ permission: basic }, { permission: [...basic, pro[0]] }, both, asObligations]],
  ])('%s', async (_, [first, ...later]) => {
    const customer = await Customer.under(first, { groups: [BASIC] });
    expect(billsOf(customer, 2)).toEqual([10, 0]);
    for (const rules of later) await customer.sign(rules);
    expect([customer.published.doubts, billsOf(customer, 3)]).toEqual([[], [1, 1, 1]]);
    moveTo(customer, PRO);
    expect(billsOf(customer, 3)).toEqual([50, 0, 0]);
    await customer.sign({ permission: both.permission.toReversed() });
    expect(billsOf(customer, 3)).toEqual([0, 0.5, 0.5]);
    moveTo(customer, BASIC);
    expect(billsOf(customer, 1)).toEqual([1]);
    customer.now += 40 * DAY;
    expect(billsOf(customer, 3)).toEqual([10, 0, 1]);
  });

  test.each([[both.permission], [[basic[0], pro[0]]]])(
    'and has it as it was when it is dropped and brought back',
    async (permission) => {
      const customer = await Customer.under({ permission }, { groups: [PRO] });
      billsOf(customer, 4);
      await customer.sign({ permission: permission.filter(({ assignee }) => assignee === BASIC) });
      await customer.sign(both);
      expect(billsOf(customer, 1)).toEqual([0.5]);
    },
  );

  test('and keeps it when the overage is taken away', async () => {
    const customer = await Customer.under(both, { groups: [BASIC] });
    billsOf(customer, 2);
    await customer.sign({ permission: [basic[0], pro[0]] });
    moveTo(customer, PRO);
    expect(billsOf(customer, 5)).toEqual([50, 0, 0, 0, 'UIM-AUZ-004']);
  });

  test.each([
    [{}, [10, 0, 11, 1], [{ pointer: '/permission/1/duty/0', message: expect.stringContaining('each tier') }]],
    [{ uid: 'urn:fee' }, [10, 0, 1, 1], []],
  ])('a fee on both tiers with %j', async (more, bills, warnings) => {
    const overage = { ...basic[1], duty: [fee('10', more), pay('1')] };
    const permission = [upTo(BASIC, 2, fee('10', more)), overage];
    const customer = await Customer.under({ permission }, { groups: [BASIC] });
    expect([billsOf(customer, 4), customer.published.warnings]).toMatchObject([bills, warnings]);
  });
});

test('a deadline that is added to an open obligation runs from the first token under it', async () => {
  const credit = (...constraint) => ({
    permission: [rule(undefined, [])],
    obligation: [{ action: 'attribute', constraint }],
  });
  const customer = await Customer.under(credit());
  for (const days of [30, 6]) {
    customer.now += days * DAY;
    await customer.sign(credit(is('elapsedTime', 'lteq', 'P7D')));
    expect(customer.status()).toBe(200);
  }
  customer.now += 2 * DAY;
  expect(customer.status()).toBe(403);
});

test('consent from one party is not consent from another', async () => {
  const askedOf = (consentingParty, more = {}) => ({
    permission: [rule(undefined, [], { action: 'obtainConsent', consentingParty, ...more })],
  });
  const customer = await Customer.under(askedOf('urn:legal'));
  customer.fulfil('obtainConsent');
  await customer.sign(askedOf('urn:legal', { uid: 'urn:consent' }));
  expect(customer.status()).toBe(200);
  await customer.sign(askedOf('urn:board', { uid: 'urn:consent' }));
  expect(customer.status()).toBe(403);
});

test('a cheaper plan for a group is asked about, as it would charge agents that have paid', async () => {
  const everyones = upTo(undefined, 3, fee('49'));
  for (const permission of [
    [upTo(PRO, 3, fee('39')), everyones],
    [everyones, upTo(PRO, 3, fee('39'))],
  ]) {
    const customer = await Customer.under({ permission: [everyones] }, { groups: [PRO] });
    await customer.sign({ permission });
    expect(customer.published.doubts).toMatchObject([{ about: 'fee', message: expect.stringContaining('39 USD') }]);
  }
});
