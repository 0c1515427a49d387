import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { atMost, permitting, priced, SEARCH, usd } from '../support/policies.js';
import { POSTGRES } from '../support/store.js';
import { until } from '../support/time.js';

let authority, honest;

beforeAll(async () => {
  authority = await Authority.start();
  await authority.addIntent(SEARCH);
  honest = await customer();
});

afterAll(() => authority.stop());

const customer = () => Agent.under(authority, permitting({ constraint: [atMost(1000)], duty: [priced('1')] }));
const call = ({ pat }) => authority.admin('POST', '/v1/authorize', { token: pat, intent_uid: SEARCH });
const statusesOf = async (...agents) => (await Promise.all(agents.map(call))).map(({ status }) => status);
const readiness = async () => (await authority.request('GET', '/readyz')).status;

test('a new row that the database refuses fails its own calls, and none in the same group', async () => {
  const unlucky = await customer();
  await authority.sql(`ALTER TABLE usage_counters ADD CHECK (agent_id <> '${unlucky.id}')`);
  expect(await statusesOf(unlucky, honest, unlucky, unlucky, honest)).toEqual([500, 200, 500, 500, 200]);
  expect([await readiness(), (await unlucky.usage()).balances]).toEqual([200, []]);
});

test.each([
  ['usage_counters', 'value'],
  ['balances', 'owed'],
])(
  'a total of answered calls that %s refuses is kept, across restarts, and stops nobody else',
  async (table, column) => {
    const unlucky = await customer();
    await authority.sql(
      `ALTER TABLE ${table} ADD CONSTRAINT small CHECK (agent_id <> '${unlucky.id}' OR ${column} < 2)`,
    );
    // Calls are answered until their total is written, which is within a second.
    let allowed = 0;
    await until(async () => {
      const [own, other] = await statusesOf(unlucky, honest);
      expect(other).toBe(200);
      if (own === 200) allowed++;
      return own === 500;
    });
    const isExact = { limits: [{ remaining: 1000 - allowed }], balances: usd(String(allowed)) };
    expect(await unlucky.usage()).toMatchObject(isExact);

    await authority.restart({}, 'SIGKILL');
    expect([...(await statusesOf(unlucky, honest)), await readiness()]).toEqual([500, 200, 200]);
    expect(await unlucky.usage()).toMatchObject(isExact);

    await authority.sql(`ALTER TABLE ${table} DROP CONSTRAINT small`);
    expect((await unlucky.call(SEARCH)).limits[0].remaining).toBe(999 - allowed);
    expect(await authority.command('check')).toMatchObject({ code: 0, differences: [] });
    expect(await authority.sql('SELECT * FROM refused_totals')).toEqual([]);
  },
);

test('a credit and a payment are recorded though the balance is refused, and `check` finds the balance where it is kept', async () => {
  const unlucky = await customer();
  await authority.sql(`ALTER TABLE balances ADD CONSTRAINT tiny CHECK (agent_id <> '${unlucky.id}' OR owed = 1)`);
  const records = [];
  await until(async () => {
    const replies = await Promise.all([1, 2, 3, 4, 5].map(() => call(unlucky)));
    records.push(...replies.filter(({ status }) => status === 200).map(({ body }) => body.record));
    return records.length > 3 && replies.every(({ status }) => status === 500);
  });
  await authority.must('POST', '/v1/outcomes', { record: records[0], outcome: 'failed' });
  const payment = { amount: '0.5', currency: 'USD', reference: 'transfer-1' };
  await authority.must('POST', `${unlucky.path}/payments`, payment);

  await authority.restart({}, 'SIGKILL');
  expect((await unlucky.usage()).balances).toEqual(usd(String(records.length - 1.5)));
  expect(await authority.command('check')).toMatchObject({ code: 0, differences: [] });

  await authority.sql(`UPDATE refused_totals SET row = (row::jsonb || '{"owed": "0"}')::json`);
  expect(await authority.command('check')).toMatchObject({ code: 1, differences: [{ table: 'balances' }] });
  await authority.sql('ALTER TABLE balances DROP CONSTRAINT tiny');
});

// The embedded store would have to stop for the SQL.
(POSTGRES ? test : test.skip)('/readyz fails while commits do, and recovers with no call to show it', async () => {
  await authority.sql('ALTER TABLE tree_nodes RENAME TO mislaid');
  expect([...(await statusesOf(honest)), await readiness()]).toEqual([500, 503]);
  await authority.sql('ALTER TABLE mislaid RENAME TO tree_nodes');
  await until(async () => (await readiness()) === 200);
  expect(await statusesOf(honest)).toEqual([200]);
});
