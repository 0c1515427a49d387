import { setTimeout as sleep } from 'node:timers/promises';
import Big from 'big.js';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { atMost, permitting, priced, refusal, SEARCH, where } from '../support/policies.js';
import { POSTGRES } from '../support/store.js';
import { until } from '../support/time.js';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const iso = (time) => new Date(time).toISOString();
const onPostgres = POSTGRES ? test : test.skip;

let authority;
beforeAll(async () => (authority = await Authority.start()));
afterAll(() => authority.stop());

const overview = (query = '', server = authority) => server.must('GET', `/v1/overview?${query}`);

/** What the overview must say, worked out one record at a time. */
function expectSumsOf(records, answer) {
  const tally = (within) => {
    const sums = { allowed: 0, denied: 0, codes: {}, money: new Map(answer.charges.map((m) => [m.currency, Big(0)])) };
    for (const { kind, allowed, code, denials = {}, charges = [], credits = [] } of within) {
      if (kind === 'decision' && allowed) sums.allowed++;
      for (const [each, count] of Object.entries(code ? { [code]: 1 } : denials)) {
        sums.denied += count;
        sums.codes[each] = (sums.codes[each] ?? 0) + count;
      }
      for (const { amount, currency } of charges) sums.money.set(currency, sums.money.get(currency).plus(amount));
      for (const { amount, currency } of credits) sums.money.set(currency, sums.money.get(currency).minus(amount));
    }
    return { ...sums, charges: [...sums.money].map(([currency, sum]) => ({ currency, amount: sum.toFixed() })) };
  };
  const times = records.map(({ time }) => Date.parse(time));
  const between = (from, to) => records.filter((_, n) => times[n] >= from && times[n] < to);
  const all = between(Date.parse(answer.from), Date.parse(answer.to));
  const { allowed, denied, charges, codes } = tally(all);
  expect(allowed).toBeGreaterThan(0);
  expect(answer).toMatchObject({ uncounted_records: 0, calls: { allowed, denied }, charges });
  expect(Object.fromEntries(answer.denials.map(({ code, count }) => [code, count]))).toEqual(codes);
  for (const { start, ...bucket } of answer.buckets) {
    const from = Date.parse(start);
    expect(tally(between(from, from + answer.bucket_seconds * 1000))).toMatchObject(bucket);
  }
  const agents = [...new Set(all.map(({ agent_id }) => agent_id))].sort().map((agent_id) => {
    const own = tally(all.filter((record) => record.agent_id === agent_id));
    return { agent_id, allowed: own.allowed, denied: own.denied };
  });
  const busy = ({ allowed, denied }) => allowed + denied;
  expect(answer.busiest_agents).toEqual(
    agents
      .filter(busy)
      .sort((a, b) => busy(b) - busy(a))
      .slice(0, 10),
  );
}

async function expectRecords(server = authority) {
  const records = await server.all('/v1/records');
  for (const range of ['hour', 'day', 'week', 'month']) expectSumsOf(records, await overview(`range=${range}`, server));
}

const ROLLED_UP = `SELECT FROM activity, tree_head WHERE subject = 'cursor' AND amount = size`;

/** Makes each roll-up fail after it has moved its cursor. */
const HOLD = `TRUNCATE activity; ALTER TABLE activity ADD CONSTRAINT held CHECK (subject = 'cursor')`;
const RELEASE = 'ALTER TABLE activity DROP CONSTRAINT held';

test('a new deployment has empty buckets, and every step of its first run to take', async () => {
  const answer = await overview();
  const [first, ...rest] = await authority.all('/v1/records');
  expect(answer).toMatchObject({
    calls: { allowed: 0, denied: 0 },
    charges: [],
    denials: [],
    busiest_agents: [],
    overdue_duties: { count: 0, items: [] },
    awaiting_approval: { count: 0, items: [] },
    ledger: { size: rest.length + 1, latest_at: rest.at(-1).time, origin: first.origin },
    setup: { service_described: false, intents: 0, policies: 0, agents: 0, call_allowed: false },
  });
  expect(answer.buckets).toHaveLength(24);
});

test.each([
  ['range=hour', 60, 60],
  ['range=week', 6 * 3600, 28],
  ['range=month', 86_400, 30],
  ['range=day&to=2020-03-02', 86_400, 1],
  ['from=2020-01-01T12:00:00Z&to=2020-01-03T00:00:01Z', 86_400, 3],
])('%s is cut into buckets of %d seconds', async (query, seconds, count) => {
  const { from, to, bucket_seconds, buckets } = await overview(query);
  expect([bucket_seconds, buckets.length, buckets[0].start]).toEqual([seconds, count, from]);
  expect(Date.parse(to) - Date.parse(from)).toBe(seconds * count * 1000);
});

test.each([
  ['range=year', /one of hour, day, week, month/],
  ['range=day&from=2020-01-01', /not both/],
  ['from=2020-01-02&to=2020-01-01', /earlier than/],
  ['from=2020-01-01&to=2022-01-01', /longer than 400 days/],
  ['to=yesterday', /RFC 3339/],
])('%s is refused', async (query, message) => {
  const reply = await authority.admin('GET', `/v1/overview?${query}`);
  expect(refusal(reply)).toEqual([400, 'invalid_request']);
  expect(reply.body.detail).toMatch(message);
});

test('auditors may read it, and enforcers may not', async () => {
  for (const [role, status] of Object.entries({ auditor: 200, enforcer: 403 })) {
    const { key } = await authority.must('POST', '/v1/api-keys', { name: role, role });
    expect((await authority.request('GET', '/v1/overview', undefined, key)).status).toBe(status);
  }
});

test('a denied call is not the first allowed one', async () => {
  await authority.addIntent(SEARCH);
  await authority.must('PUT', '/v1/service', {
    'service-info': { name: 'Shop', description: 'Sells.', service_url: 'https://example.com' },
  });
  const agent = await Agent.under(authority, permitting(), {});
  await agent.call('example.com:unknown:v1');
  const setup = { service_described: true, intents: 1, policies: 1, agents: 1 };
  expect((await overview()).setup).toEqual({ ...setup, call_allowed: false });
  await agent.call(SEARCH);
  expect((await overview()).setup).toEqual({ ...setup, call_allowed: true });
});

test('the sums equal the records: at once, and after pruning', async () => {
  const fee = priced('49.50', { unit: 'EUR', timeInterval: 'P1M' });
  const terms = permitting({ constraint: [atMost(5)], duty: [priced('0.100000000000000001'), fee] });
  for (let calls = 1; calls <= 12; calls++) {
    const agent = await Agent.under(authority, terms);
    const answers = await Promise.all(Array.from({ length: calls }, () => agent.call(SEARCH)));
    if (calls % 4) continue;
    const { record } = answers.find(({ allowed }) => allowed);
    await authority.must('POST', '/v1/outcomes', { record, outcome: 'failed' });
    await authority.must('POST', `${agent.path}/payments`, { amount: '7', currency: 'GBP', reference: 'r' });
  }
  const records = await authority.all('/v1/records');
  expect(records.some(({ credits }) => credits)).toBe(true);
  await expectRecords();
  expect((await overview()).denials[0]).toEqual({
    code: 'UIM-AUZ-005',
    reason: 'A lifetime quota of the policy is used up',
    count: 28,
  });

  const [, before, root] = (await authority.must('GET', '/v1/ledger/checkpoint')).split('\n');
  const { pruned } = await authority.must('POST', '/v1/ledger/prunings', { before: Number(before), root, keep: [] });
  expect(pruned).toBeGreaterThan(0);
  expectSumsOf(records, await overview());
});

test('it shows overdue duties and agents awaiting approval, oldest first', async () => {
  const due = (period) =>
    permitting({ duty: [{ action: 'attribute', constraint: [where('elapsedTime', 'lteq', period)] }] });
  const [late, inTime] = [await Agent.under(authority, due('PT1S')), await Agent.under(authority, due('P1D'))];
  await Promise.all([late.call(SEARCH), inTime.call(SEARCH)]);
  await authority.publish('default', permitting());
  const strangers = Array.from({ length: 6 }, () => new Agent(authority));
  for (const stranger of strangers) await stranger.apply();
  await until(async () => (await authority.all('/v1/records?kind=duty')).length);
  const { overdue_duties, awaiting_approval } = await overview();
  expect(overdue_duties).toMatchObject({ count: 1, items: [{ agent_id: late.id, action: 'attribute' }] });
  expect(awaiting_approval.count).toBe(6);
  expect(awaiting_approval.items.map(({ agent_id }) => agent_id)).toEqual(strangers.slice(0, 5).map(({ id }) => id));
});

describe('a ledger of many slices and days', () => {
  const COUNT = POSTGRES ? 160_000 : 32_000;
  const START = (Math.floor(Date.now() / DAY) + 2) * DAY;
  const GAP = (5 * DAY) / COUNT;
  const denials = { 'UIM-AUZ-004': 70, 'UIM-POL-002': 2 };
  const records = Array.from({ length: COUNT }, (_, n) => ({
    time: iso(START + n * GAP),
    agent_id: `agent-${(n * n) % 23}`,
    ...(n % 1000 === 0
      ? { kind: 'tally', denials }
      : n % 7 === 0
        ? { kind: 'decision', code: 'UIM-AUZ-002' }
        : { kind: 'decision', allowed: true, charges: [{ amount: '0.01', currency: 'USD' }] }),
  }));
  // No test can wait for days of calls, so these are put in as the writer would leave their search columns.
  const FILL = `
    INSERT INTO records (index, time, agent_id, kind, code, money, body)
    SELECT size + n, ${START} + n * ${GAP}, 'agent-' || n * n % 23, CASE WHEN tally THEN 'tally' ELSE 'decision' END,
      CASE WHEN NOT tally AND n % 7 = 0 THEN 'UIM-AUZ-002' END, CASE WHEN NOT tally AND n % 7 > 0 THEN 'call 0.01 USD' END,
      CASE WHEN tally THEN '${JSON.stringify({ denials })}' ELSE '{}' END
    FROM tree_head, generate_series(0::bigint, ${COUNT - 1}) AS n, LATERAL (SELECT n % 1000 = 0 AS tally) AS kind;
    UPDATE tree_head SET size = size + ${COUNT}, flushed = size + ${COUNT},
      frontier = decode(repeat('00', 32 * bit_count((size + ${COUNT})::bit(64))::int), 'hex')`;
  const period = (from, to) => `from=${iso(START + from)}&to=${iso(START + to)}`;
  const [short, whole] = [period(HOUR, 2 * HOUR), period(0, 5 * DAY)];

  const OLD_BUCKETS = [
    [MINUTE, 2],
    [HOUR, 89],
    [HOUR, 92],
    [DAY, 5000],
  ].map(([width, days]) => `('agent', ${width}, ${Date.now() - days * DAY}, '${days} days', 1, 0, 0)`);

  test('says what it has not counted, then rebuilds all, pruned records too', async () => {
    const earlier = await overview(period(-9 * DAY, 0));
    await authority.sql(`${HOLD}; ${FILL}`);
    // As after a restore: a running writer refuses a ledger that does not continue its own.
    if (POSTGRES) await authority.restart();
    expect(await overview(whole)).toMatchObject({ uncounted_records: COUNT, calls: { allowed: 0 } });
    expectSumsOf(records, await overview(short));

    await authority.sql(`${RELEASE}; INSERT INTO activity VALUES ${OLD_BUCKETS.join()}`);
    await until(async () => !(await overview(whole)).uncounted_records);
    for (const query of [short, whole, period(21 * HOUR, 51 * HOUR), period(DAY, 20 * DAY)])
      expectSumsOf(records, await overview(query));
    const { calls, charges, buckets, denials, busiest_agents, setup } = earlier;
    expect(await overview(period(-9 * DAY, 0))).toMatchObject({
      calls,
      charges,
      buckets,
      denials,
      busiest_agents,
      setup,
    });
  });

  test('keeps its days, and lets finer buckets expire', async () => {
    // The sweep runs at each start, and the embedded store has just had one.
    if (POSTGRES) await authority.restart();
    let left;
    await until(async () => {
      // A look stops the embedded server, which cuts its sweep short.
      await sleep(2000);
      return (left = await authority.sql(`SELECT key FROM activity WHERE key LIKE '% days'`)).length < 3;
    });
    expect(left.map(({ key }) => key).sort()).toEqual(['5000 days', '89 days']);
  });

  onPostgres('is rebuilt exactly once by two replicas, and is never counted twice meanwhile', async () => {
    const expected = (await overview(whole)).calls;
    const second = await Authority.start({ PAT_ISSUER: authority.url }, authority.store);
    try {
      // Both replicas come to wait for the table, and so start on the same slice.
      await authority.sql('TRUNCATE activity; SELECT pg_sleep(1.5)');
      await until(async () => {
        const { calls, uncounted_records } = await overview(whole, second);
        if (!uncounted_records) expect(calls).toEqual(expected);
        return (await authority.sql(ROLLED_UP)).length;
      });
      expectSumsOf(records, await overview(whole));
    } finally {
      await second.halt();
    }
  });
});

onPostgres('two replicas that both decide and roll up count each call once', async () => {
  const first = await Authority.start();
  const second = await Authority.start({ PAT_ISSUER: first.url }, first.store);
  try {
    await first.addIntent(SEARCH);
    const { pat } = await Agent.under(first, permitting({ constraint: [atMost(100)], duty: [priced('0.03')] }));
    for (let round = 0; round < 60; round++) {
      await Promise.all([first, second].map((server) => server.authorize(pat, SEARCH)));
      await sleep(100);
    }
    await expectRecords(second);
    await until(async () => (await first.sql(ROLLED_UP)).length);
    await expectRecords(first);
  } finally {
    await second.halt();
    await first.stop();
  }
});
