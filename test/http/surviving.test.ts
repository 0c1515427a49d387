import { randomUUID } from 'node:crypto';
import { decodeJwt } from 'jose';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { atMost, permitting, priced, refusal, SEARCH } from '../support/policies.js';
import { makeStore, POSTGRES } from '../support/store.js';

const HOUR = 3_600_000;

let authority;
afterEach(() => authority.stop());

async function start(env = {}, store = undefined) {
  authority = await Authority.start(env, store);
  await authority.addIntent(SEARCH);
}

test('after kill -9 under load, every allowed call that a client saw has its record, and counts and revocations hold', async () => {
  await start();
  const QUOTA = 1_000_000;
  const agent = await Agent.under(authority, permitting({ constraint: [atMost(QUOTA)], duty: [priced('1')] }));
  const seen = [];
  for (const killAfter of [300, 700, 1500]) {
    const doomed = await agent.token();
    let killing;
    const load = async () => {
      while (seen.length < 20_000) {
        seen.push((await agent.call(SEARCH)).record);
        if (seen.length >= killAfter)
          killing ??= authority.revoke({ jti: decodeJwt(doomed).jti }).then(() => authority.halt('SIGKILL'));
      }
    };
    await Promise.allSettled(Array.from({ length: 32 }, load));
    await killing;
    await authority.launch();

    const all = await authority.all('/v1/records');
    expect(all.map(({ index }) => index)).toEqual(all.map((_, place) => place));
    const allowed = all.filter((record) => record.allowed);
    expect(seen.filter((index) => !all[index]?.allowed)).toEqual([]);
    expect(new Set(seen).size).toBe(seen.length);
    expect(await agent.usage()).toMatchObject({
      limits: [{ remaining: QUOTA - allowed.length }],
      balances: [{ amount: String(allowed.length) }],
    });
    expect((await authority.authorize(doomed, SEARCH)).code).toBe('UIM-AUT-001');
  }
});

test('under load and after kill -9, the tables and the records that they lack add up to the ledger', async () => {
  await start();
  const agent = await Agent.under(
    authority,
    permitting({ constraint: [atMost(1e6)], duty: [priced('0.1'), priced('0.2')] }),
  );
  let calls = 0;
  const load = async () => {
    while (++calls < 50_000) {
      const { record } = await agent.call(SEARCH);
      if (record % 5 === 0) await authority.must('POST', '/v1/outcomes', { record, outcome: 'failed' });
    }
  };
  const loading = Promise.allSettled(Array.from({ length: 8 }, load));
  expect(await authority.command('check')).toMatchObject({ code: 0, differences: [] });
  await authority.halt('SIGKILL');
  await loading;
  await authority.launch();
  await agent.call(SEARCH);
  expect(await authority.command('check')).toMatchObject({ code: 0, differences: [] });
  await authority.restart();
  expect(await authority.sql('SELECT size = flushed AS settled FROM tree_head')).toEqual([{ settled: true }]);
});

test('a used signature stays used after a restart', async () => {
  await start();
  const agent = await Agent.under(authority, permitting());
  const signed = await agent.sign((await agent.fetchPolicy()).body);
  expect((await agent.present(signed)).status).toBe(200);
  await authority.restart({}, 'SIGKILL');
  expect(refusal(await agent.present(signed))).toEqual([401, 'UIM-AUT-009']);
});

test('a repeat that the server has forgotten is still found, and the calls that share its commit count once', async () => {
  await start();
  const agent = await Agent.under(authority, permitting({ constraint: [atMost(1000)], duty: [priced('1')] }));
  const first = await agent.call(SEARCH, { idempotency_key: 'old' });
  const fresh = (count) => Array.from({ length: count }, () => agent.call(SEARCH, { idempotency_key: randomUUID() }));

  await authority.restart();
  await Promise.all(fresh(20));
  const answers = await Promise.all([...fresh(10), agent.call(SEARCH, { idempotency_key: 'old' }), ...fresh(10)]);
  expect(answers.filter(({ replayed }) => replayed)).toEqual([{ ...first, replayed: true }]);
  expect((await agent.call(SEARCH)).limits).toMatchObject([{ remaining: 1000 - 42 }]);

  await authority.restart();
  expect(await agent.call(SEARCH, { idempotency_key: 'old', dry_run: true })).toEqual({ ...first, replayed: true });
  expect((await agent.usage()).balances).toMatchObject([{ amount: '42' }]);
  expect([(await authority.verify()).code, (await authority.command('check')).code]).toEqual([0, 0]);
});

test('a prohibition that names the old public URL still holds under a new one', async () => {
  await start();
  await authority.addIntent('example.com:other:v1');
  const prohibition = [{ action: 'execute', target: `${authority.url}/uim/execute/search` }];
  const agent = await Agent.under(authority, permitting({}, { conflict: 'prohibit', prohibition }));
  await authority.restart({ PAT_ISSUER: 'https://auth.example.com' });
  expect((await authority.authorize(await agent.token(), SEARCH)).allowed).toBe(false);
});

test('as time passes, a nonce goes stale, a window resets, a token expires and a chain of renewals ends', async () => {
  // Only the embedded database's clock can be moved together with the server's.
  await start({ PAT_TOKEN_TTL: String(20 * 3600) }, await makeStore(null));
  const agent = await Agent.under(authority, permitting({ constraint: [atMost(1, 'hour')], duty: [priced('1')] }));
  const signed = await agent.sign((await agent.fetchPolicy()).body);
  const { record } = await agent.call(SEARCH);
  const renew = (token) => authority.request('POST', '/pat/renew', undefined, token);

  await authority.restart({ TEST_CLOCK_SHIFT: String(301_000) });
  expect(refusal(await agent.present(signed))).toEqual([401, 'UIM-AUT-009']);

  await authority.restart({ TEST_CLOCK_SHIFT: String(19 * HOUR) });
  expect((await agent.call(SEARCH)).allowed).toBe(true);
  const last = (await renew(agent.pat)).body['uim-pat'];
  expect(decodeJwt(last).exp).toBe(decodeJwt(agent.pat).iat + 24 * 3600);
  expect(refusal(await renew(last))).toEqual([401, 'UIM-AUT-009']);

  await authority.restart({ TEST_CLOCK_SHIFT: String(25 * HOUR) });
  expect(await authority.authorize(last, SEARCH)).toMatchObject({ code: 'UIM-AUT-002', record: null });
  expect((await authority.admin('POST', '/v1/outcomes', { record, outcome: 'failed' })).status).toBe(409);
});

if (POSTGRES) {
  test('two replicas share exact limits, and a revocation on one holds on the next call to the other', async () => {
    await start();
    const replica = await Authority.start({ PAT_ISSUER: authority.url }, authority.store);
    try {
      const agent = await Agent.under(authority, permitting({ constraint: [atMost(300)], duty: [priced('1')] }));
      const tokens = [agent.pat, await agent.token(), await agent.token()];
      const calls = Array.from({ length: 1000 }, (_, call) =>
        [authority, replica][call % 2].authorize(tokens[call % 3], SEARCH),
      );
      expect((await Promise.all(calls)).filter(({ allowed }) => allowed)).toHaveLength(300);
      expect((await agent.usage()).balances).toMatchObject([{ amount: '300' }]);
      await authority.revoke({ agent_id: agent.id });
      expect((await replica.authorize(agent.pat, SEARCH, { dry_run: true })).code).toBe('UIM-AUT-001');
    } finally {
      await replica.halt();
    }
  });
}
