import { ALL, Customer, is, ORDER, pay, SEARCH, urlOf } from './customer.js';

const DAY = 86_400_000;
const monthly = (calls, more = {}) => ({ ...is('count', 'lteq', calls, 'month'), ...more });
const after = (calls) => is('count', 'gt', calls, 'month');
const fee = (amount = '49', more = {}) => pay(amount, { timeInterval: 'P1M', ...more });
const plan = (more = {}) => ({
  action: 'execute',
  target: SEARCH.uid,
  constraint: [monthly(3)],
  duty: [fee()],
  ...more,
});
const until = (date) => is('dateTime', 'lt', date);
const since = (date) => is('dateTime', 'gteq', date);
const purpose = (name) => is('purpose', 'eq', name);
const allowedOf = (customer, calls, more = {}) =>
  customer.statuses(calls, more).filter((status) => status === 200).length;
const GROUPS = { groups: ['urn:gold', 'urn:silver'] };

describe('after 2 of 3 calls for 49 USD, version 2 leaves one call', () => {
  const EDITS = [
    ['a uid on the rule', [plan({ uid: 'urn:rule' })]],
    ['a uid on the fee', [plan({ duty: [fee('49', { uid: 'urn:fee' })] })]],
    ['an assignee', [plan({ assignee: 'urn:gold' })]],
    ['two assignees', [plan({ assignee: GROUPS.groups })]],
    ['the target as its URL', [plan({ target: urlOf(SEARCH.uid) })]],
    ['no target', [plan({ target: undefined })]],
    ['a collection', [plan({ target: ALL })]],
    ['a second target', [plan({ target: [ORDER.uid, SEARCH.uid] })]],
    ['a broader action', [plan({ action: 'use' })]],
    ['an end date', [plan({ constraint: [monthly(3), until('2031-01-01')] })]],
    ['a condition', [plan({ constraint: [monthly(3), is('trustChannel', 'eq', 'credentialed')] })]],
    ['a zone', [plan({ constraint: [monthly(3, { timeZone: 'Asia/Tokyo' })] })]],
    ['the window as a duration', [plan({ constraint: [monthly(3, { unit: 'P1M' })] })]],
    ['a higher price', [plan({ duty: [fee('59')] })]],
    ['a yearly fee', [plan({ duty: [fee('490', { timeInterval: 'P1Y' })] })]],
    ['no fee', [plan({ duty: [] })]],
    ['the fee as an obligation', [plan({ duty: [] })], { obligation: [fee()] }],
    ['the fee at the top', [plan({ duty: undefined })], { duty: [fee()] }],
    [
      'the limit as a prohibition',
      [plan({ constraint: [] })],
      { prohibition: [plan({ constraint: [after(3)], duty: undefined })] },
    ],
    ['a rule before it', [plan({ target: ORDER.uid }), plan()]],
    ['a plan for each group', ['urn:silver', 'urn:bronze'].map((assignee) => plan({ uid: assignee, assignee }))],
    [
      'a price that changes on a date',
      [
        plan({ constraint: [monthly(3), until('2030-01-01')] }),
        plan({ constraint: [monthly(3), since('2030-01-01')], duty: [fee('59')] }),
      ],
    ],
    [
      'everything at once',
      [
        plan({
          uid: 'urn:rule',
          target: urlOf(SEARCH.uid),
          assignee: 'urn:gold',
          constraint: [until('2031-01-01'), monthly(3)],
          duty: [],
        }),
      ],
      { obligation: [fee('59')] },
    ],
    ['a weekly fee', [plan({ duty: [fee('5', { timeInterval: 'P1W' }), fee()] })], {}, '54'],
    ['a second monthly fee', [plan({ duty: [fee('5'), fee()] })], {}, '54'],
  ];

  test.each(EDITS.map(([name, permission, more = {}, owed = '49']) => [name, { permission, ...more }, owed]))(
    'with %s, which the old token sees too, and so does the edit undone',
    async (_, rules, owed) => {
      const customer = await Customer.under({ permission: [plan()] }, GROUPS);
      const first = customer.terms;
      customer.statuses(2);
      await customer.sign(rules);
      expect(customer.published.doubts).toEqual([]);
      expect([allowedOf(customer, 4), customer.owed]).toEqual([1, owed]);
      customer.terms = first;
      expect([allowedOf(customer, 2), customer.owed]).toEqual([0, owed]);
      await customer.sign({ permission: [plan({ constraint: [monthly(4)] })] });
      expect([customer.published.doubts, allowedOf(customer, 3), customer.owed]).toEqual([[], 1, owed]);
    },
  );
});

test('what one version drops, a later one brings back as it was', async () => {
  const customer = await Customer.under({ permission: [plan()] });
  customer.statuses(2);
  await customer.sign({ permission: [plan({ target: ORDER.uid, constraint: [], duty: [] })] });
  await customer.sign({ permission: [plan({ uid: 'urn:again' })] });
  expect([allowedOf(customer, 3), customer.owed]).toEqual([1, '49']);
});

test('an agent that moves between two groups of one rule has paid', async () => {
  const customer = await Customer.under({ permission: [plan({ assignee: GROUPS.groups })] }, { groups: ['urn:gold'] });
  customer.call();
  customer.agent = { ...customer.agent, groups: ['urn:silver'] };
  expect([allowedOf(customer, 3), customer.owed]).toEqual([2, '49']);
});

test('a duty that was met stays met when its rule is respelt, but does not spread to other intents', async () => {
  const consent = (more) => ({ permission: [plan({ constraint: [], duty: [{ action: 'obtainConsent' }], ...more })] });
  const customer = await Customer.under(consent({}), GROUPS);
  customer.fulfil('obtainConsent');
  await customer.sign(consent({ uid: 'urn:rule', assignee: 'urn:gold', target: urlOf(SEARCH.uid) }));
  expect(customer.status()).toBe(200);
  await customer.sign(consent({ target: ALL }));
  expect(customer.status()).toBe(403);
});

test('publishing says what goes on and what starts afresh', async () => {
  const customer = await Customer.under({ permission: [plan()] });
  expect(customer.published).toMatchObject({ carried_over: [], starts_afresh: [] });
  await customer.sign({
    permission: [
      plan({
        constraint: [monthly(5), is('count', 'lteq', 2, 'PT15M')],
        duty: [fee(), fee('5', { timeInterval: 'P1W' })],
      }),
    ],
  });
  expect(customer.published).toMatchObject({
    carried_over: [
      'The limit of 5 calls a month on search goes on: what an agent has used still counts.',
      'The fee of 49 USD a month on search goes on: what an agent has paid for is not charged again.',
    ],
    starts_afresh: [
      'The limit of 2 calls every 15 minutes on search starts afresh: earlier calls do not count towards it.',
      'The fee of 5 USD a week on search starts afresh: each agent pays it on its first call under this version.',
    ],
  });
});

describe('only a merge or a split is a question', () => {
  const limit = (more) => plan({ duty: [], ...more });
  const paid = (more) => plan({ constraint: [], ...more });
  const [one, other] = [{ target: SEARCH.uid }, { target: ORDER.uid }];

  test.each([
    ['two limits into one', [limit(one), limit(other)], [limit({ target: ALL })]],
    ['one limit into two', [limit({ target: ALL })], [limit(one), limit(other)]],
    [
      'one limit into two purposes',
      [limit()],
      ['a', 'b'].map((name) => limit({ constraint: [monthly(3), purpose(name)] })),
    ],
    ['two fees into one', [paid({ duty: [fee(), fee('5')] })], [paid({ duty: [fee('54')] })]],
    ['one fee into two', [paid({ target: ALL })], [paid(one), paid(other)]],
    ["a group's fee into everyone's", [paid({ assignee: 'urn:gold', duty: [fee('99')] }), paid()], [paid()]],
  ])('%s', async (_, before, afterwards) => {
    const customer = await Customer.under({ permission: before }, GROUPS);
    const { counters } = customer.call();
    await customer.sign({ permission: afterwards });
    const [question, ...others] = customer.published.doubts;
    expect([question.message, others]).toEqual([expect.stringContaining('would become'), []]);
    expect(question.counterIds).toContain(counters[0].id);
  });

  test('which a uid settles', async () => {
    const customer = await Customer.under({ permission: [limit({ uid: 'urn:kept', target: ALL })] });
    customer.statuses(2);
    await customer.sign({ permission: [limit(other), limit({ uid: 'urn:kept' })] });
    expect(customer.published.doubts).toEqual([]);
    expect([allowedOf(customer, 4), allowedOf(customer, 4, { target: ORDER })]).toEqual([1, 3]);
  });

  test('and a fee for another product is charged beside the one that goes on', async () => {
    const product = (name, amount) => paid({ constraint: [purpose(name)], duty: [fee(amount)] });
    const customer = await Customer.under({ permission: [product('a', '49')] });
    customer.call({ context: { purpose: 'a' } });
    await customer.sign({ permission: [product('b', '49'), product('a', '59')] });
    for (const name of ['a', 'b']) customer.call({ context: { purpose: name } });
    expect([customer.published.doubts, customer.owed]).toEqual([[], '98']);
  });
});

describe('plans for groups', () => {
  const planFor = (group, calls, amount) =>
    plan({ assignee: `urn:${group}`, constraint: [monthly(calls)], duty: amount ? [fee(amount)] : [] });
  const [BASIC, PRO] = [planFor('basic', 3, '10'), planFor('pro', 6, '50')];
  const callsAs = (customer, group, calls) => {
    customer.agent = { ...customer.agent, groups: [`urn:${group}`] };
    return [allowedOf(customer, calls), customer.owed];
  };

  test.each([
    ['from the start', [[BASIC, PRO]]],
    ['when one is added', [[BASIC], [PRO, BASIC]]],
  ])('each keep what was paid and used, %s', async (_, [first, second]) => {
    const customer = await Customer.under({ permission: first });
    callsAs(customer, 'basic', 1);
    if (second) await customer.sign({ permission: second });
    expect(['pro', 'basic', 'pro'].map((group) => callsAs(customer, group, 9))).toEqual([
      [6, '60'],
      [2, '60'],
      [0, '60'],
    ]);
  });

  test('a free one goes by the calendar, whatever was paid before', async () => {
    const customer = await Customer.under({ permission: [PRO, planFor('free', 2)] });
    callsAs(customer, 'pro', 6);
    customer.now += 20 * DAY;
    expect(callsAs(customer, 'free', 3)).toEqual([2, '50']);
  });

  test('that are merged are said to start afresh for the one that goes', async () => {
    const named = { ...PRO, uid: 'urn:rule' };
    const customer = await Customer.under({ permission: [BASIC, named] });
    await customer.sign({ permission: [{ ...named, assignee: ['urn:basic', 'urn:pro'] }] });
    const said = ['limit of 3 calls', 'fee of 10 USD'].map((what) =>
      expect.stringContaining(`For agents that were under the ${what}`),
    );
    expect(customer.published).toMatchObject({ doubts: [], starts_afresh: said });
  });
});

test.each([
  ['P1Y', 'P1M', 'month', 31],
  ['P1M', 'P1W', 'week', 7],
])('a fee of %s that is made %s stays paid, with an allowance in each %s', async (before, after, unit, days) => {
  const terms = (timeInterval) => ({
    permission: [plan({ constraint: [monthly(3, { unit })], duty: [fee('49', { timeInterval })] })],
  });
  const customer = await Customer.under(terms(before));
  customer.call();
  await customer.sign(terms(after));
  const allowed = [1, 2, 3].map(() => ((customer.now += days * DAY), allowedOf(customer, 5)));
  expect([allowed, customer.owed]).toEqual([[3, 3, 3], '49']);
});

test('a limit that gains a fee is said to start afresh, and does', async () => {
  const customer = await Customer.under({ permission: [plan({ duty: [] })] });
  customer.statuses(3);
  await customer.sign({ permission: [plan()] });
  expect([customer.published.carried_over, allowedOf(customer, 5), customer.owed]).toEqual([[], 3, '49']);
});

test('a split that is undone is said to go on from before it, and does', async () => {
  const whole = { permission: [plan({ target: ALL })] };
  const customer = await Customer.under(whole);
  customer.statuses(2);
  await customer.sign({ permission: [plan(), plan({ target: ORDER.uid })] });
  await customer.sign(whole);
  expect([customer.published.starts_afresh, allowedOf(customer, 3), customer.owed]).toEqual([[], 1, '49']);
});

test('a recurring obligation with an end date is not published', async () => {
  const rules = { permission: [plan({ duty: [] })], obligation: [fee('49', { constraint: [until('2030-02-01')] })] };
  await expect(Customer.under(rules)).rejects.toThrow('end date on a recurring fee');
});

describe('tiers', () => {
  const tier = (uid, constraint, price) => plan({ uid, constraint, duty: price ? [pay(price)] : [] });

  describe.each([
    ['with uids', (name) => `urn:${name}`],
    ['without', () => undefined],
  ])('%s', (_, uidOf) => {
    const three = [
      tier(uidOf('free'), [monthly(10)]),
      tier(uidOf('middle'), [after(10), monthly(30)], '0.01'),
      tier(uidOf('top'), [after(30)], '0.005'),
    ];

    test.each([
      ['a threshold', [after(10)]],
      ['no count', []],
    ])('a tier above 30 goes by the 35 calls made, where the paid rule had %s', async (_, constraint) => {
      const customer = await Customer.under({ permission: [three[0], tier(uidOf('paid'), constraint, '0.01')] });
      expect([allowedOf(customer, 35), customer.owed]).toEqual([35, '0.25']);
      await customer.sign({ permission: three });
      expect([customer.published.doubts, allowedOf(customer, 60), customer.owed]).toEqual([[], 60, '0.55']);
    });

    test('only the last bound is told as a limit, at each tier and once it is reached', async () => {
      const customer = await Customer.under({ permission: three });
      expect(customer.call().limits).toEqual([]);
      await customer.sign({ permission: three.slice(0, 2) });
      const told = Array.from({ length: 30 }, () =>
        customer
          .call()
          .limits.map(({ limit, remaining }) => `${remaining}/${limit}`)
          .join(),
      );
      expect(told).toEqual([...Array.from({ length: 29 }, (_, calls) => `${28 - calls}/30`), '0/30']);
    });
  });

  test.each([[(name) => `urn:${name}`], [() => undefined]])(
    'a price that changes on a date keeps the count',
    async (uidOf) => {
      const customer = await Customer.under({
        permission: [
          tier(uidOf('free'), [monthly(10)]),
          tier(uidOf('old'), [after(10), until('2030-01-20')], '0.01'),
          tier(uidOf('new'), [after(10), since('2030-01-20')], '0.02'),
        ],
      });
      customer.statuses(15);
      customer.now += 5 * DAY;
      expect([allowedOf(customer, 2), customer.owed]).toEqual([2, '0.09']);
    },
  );

  test.each([1, 5])('a burst in the tier of call %s is told to wait for its rate alone', async (before) => {
    const rate = is('count', 'lteq', 1, 'minute');
    const customer = await Customer.under({
      permission: [tier(undefined, [monthly(2), rate]), tier(undefined, [after(2), rate], '1')],
    });
    for (let call = 0; call < before; call++) {
      customer.now += 60_000;
      customer.call();
    }
    const { code, limits, reasons } = customer.call();
    expect([code, limits, reasons[0].message]).toMatchObject([
      'UIM-AUZ-004',
      [{ limit: 1, period: 60 }],
      expect.stringContaining('minute'),
    ]);
  });

  test('allowances that stack are told as one limit', async () => {
    const customer = await Customer.under({
      permission: [tier('urn:a', [monthly(2)]), tier('urn:b', [monthly(3)], '1')],
    });
    const told = Array.from({ length: 6 }, () => customer.call().limits[0]);
    expect(told.map(({ remaining, limit }) => `${remaining}/${limit}`).join()).toBe('4/5,3/5,2/5,1/5,0/5,0/5');
  });

  test('an agent that cannot pay is told where the free calls end', async () => {
    const customer = await Customer.under(
      { permission: [tier(undefined, [monthly(10)]), tier(undefined, [], '1')] },
      { billing: null },
    );
    expect(customer.call().limits).toMatchObject([{ limit: 10, remaining: 9 }]);
  });

  test('uids on cumulative tiers leave them cumulative', async () => {
    const list = (named) => ({
      permission: [tier(named && 'urn:a', [monthly(2)]), tier(named && 'urn:b', [monthly(4)], '1')],
    });
    const customer = await Customer.under(list(undefined));
    customer.statuses(3);
    await customer.sign(list(true));
    expect([customer.published.doubts, allowedOf(customer, 4), customer.owed]).toEqual([[], 1, '2']);
  });
});

describe('a limit shares the period of its fee', () => {
  test.each([
    ['on its permission', { permission: [plan()] }],
    ['as an obligation', { permission: [plan({ duty: [] })], obligation: [fee()] }],
    [
      'as a prohibition',
      { permission: [plan({ constraint: [] })], prohibition: [plan({ constraint: [after(3)], duty: undefined })] },
    ],
  ])('%s', async (_, rules) => {
    const customer = await Customer.under(rules);
    expect(customer.call().limits).toMatchObject([{ reset_at: '2030-02-16T10:00:00Z', period: 31 * 86_400 }]);
    customer.now += 20 * DAY;
    expect([allowedOf(customer, 5), customer.owed]).toEqual([2, '49']);
    expect(customer.call().limits).toMatchObject([{ remaining: 0, reset_at: '2030-02-16T10:00:00Z' }]);
    customer.now += 15 * DAY;
    expect([allowedOf(customer, 5), customer.owed]).toEqual([3, '98']);
  });

  test.each([
    ['a threshold', [after(3)]],
    ['no count', []],
  ])('with overage that has %s', async (_, constraint) => {
    const customer = await Customer.under({
      permission: [plan(), plan({ uid: 'urn:over', constraint, duty: [pay('1')] })],
    });
    const owedAfter = (days, calls) => ((customer.now += days * DAY), allowedOf(customer, calls), customer.owed);
    expect([owedAfter(0, 4), owedAfter(20, 2), owedAfter(15, 4)]).toEqual(['50', '52', '102']);
  });

  test('unless it names a zone, or the fee has a condition', async () => {
    for (const more of [
      { constraint: [monthly(3, { timeZone: 'UTC' })] },
      { duty: [fee('49', { constraint: [purpose('a')] })] },
    ]) {
      const customer = await Customer.under({ permission: [plan(more)] });
      expect(allowedOf(customer, 4, { context: { purpose: 'b' } })).toBe(3);
      expect(customer.call().limits).toMatchObject([{ reset_at: '2030-02-01T00:00:00Z' }]);
    }
  });

  test('periods keep their anchor over a gap of less than a day, and lose it after a longer one', async () => {
    const customer = await Customer.under({ permission: [plan()] });
    const endAfterCallAt = (time) => ((customer.now = Date.parse(time)), customer.call().limits[0].reset_at);
    expect(
      ['2030-01-31T10:00Z', '2030-03-01T09:00Z', '2030-03-31T10:00Z', '2030-05-02T08:00Z'].map(endAfterCallAt),
    ).toEqual(['02-28T10', '03-31T10', '04-30T10', '06-02T08'].map((time) => `2030-${time}:00:00Z`));
  });

  test('a fee that changes on a date is not due again before its period ends', async () => {
    const customer = await Customer.under({
      permission: [
        plan({ constraint: [monthly(3), until('2030-02-01')] }),
        plan({ constraint: [monthly(3), since('2030-02-01')], duty: [fee('59')] }),
      ],
    });
    const afterDays = (days) => ((customer.now += days * DAY), [allowedOf(customer, 2), customer.owed]);
    expect([0, 20, 20].map(afterDays)).toEqual([
      [2, '49'],
      [1, '49'],
      [2, '108'],
    ]);
  });

  test('a daily fee buys a whole day', async () => {
    const customer = await Customer.under({
      permission: [plan({ constraint: [], duty: [fee('1', { timeInterval: 'P1D' })] })],
    });
    for (const hours of [0, 47, 23]) {
      customer.now += (hours * DAY) / 24;
      customer.call();
    }
    expect(customer.owed).toBe('2');
  });
});

test.each([
  ['PT15M', undefined, '2030-01-16T10:20:00Z', '2030-01-16T10:30:00Z'],
  ['15 minutes', undefined, '2030-01-16T10:20:00Z', '2030-01-16T10:30:00Z'],
  ['P3M', undefined, '2030-05-16T10:00:00Z', '2030-07-01T00:00:00Z'],
  ['P2W', undefined, '2030-01-16T10:00:00Z', '2030-01-28T00:00:00Z'],
  ['day', 'Asia/Tokyo', '2030-01-16T16:00:00Z', '2030-01-17T15:00:00Z'],
  ['hour', 'Asia/Kathmandu', '2030-01-16T10:00:00Z', '2030-01-16T10:15:00Z'],
  ['month', 'Europe/Berlin', '2030-03-10T00:00:00Z', '2030-03-31T22:00:00Z'],
  ['day', 'Europe/Berlin', '2030-10-26T22:30:00Z', '2030-10-27T23:00:00Z'],
  // Its clocks go from 23:59 to 01:00.
  ['day', 'America/Santiago', '2030-09-07T12:00:00Z', '2030-09-08T04:00:00Z'],
])('a window of %s in %s that is open at %s ends at %s', async (unit, timeZone, time, end) => {
  const customer = await Customer.under({
    permission: [plan({ constraint: [monthly(1, { unit, timeZone })], duty: [] })],
  });
  customer.now = Date.parse(time);
  expect(customer.call().limits).toMatchObject([{ reset_at: end }]);
  customer.now = Date.parse(end) - 1;
  expect(customer.status()).toBe(429);
  customer.now++;
  expect(customer.statuses(2)).toEqual([200, 429]);
});
