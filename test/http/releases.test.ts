// Replicas of two releases on one database. The other release is a real program, built here.
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { firstRelease, hasHistory } from '../support/first-release.js';
import { atMost, permitting, priced, SEARCH, usd } from '../support/policies.js';
import { freePort, run } from '../support/program.js';
import { onStore } from '../support/recovery.js';
import { ISSUER, killAll } from '../support/replicas.js';
import { makeStore, POSTGRES, sql } from '../support/store.js';

// Inside the checkout, where its packages are found.
let builds, store, replicas;

/** This release with one file edited. */
function laterRelease(file, edit) {
  const folder = mkdtempSync(join(builds, 'later-'));
  for (const root of ['src', 'migrations'])
    cpSync(join(process.env.TEST_BUILD, root), join(folder, root), { recursive: true });
  writeFileSync(join(folder, file), edit(readFileSync(join(folder, file), 'utf8')));
  return { TEST_MAIN: join(folder, 'src/main.js') };
}

const withSemantics3 = () =>
  laterRelease(
    'src/domain/terms/semantics.js',
    (text) => `${text}\nCURRENT_SEMANTICS.version = 3; ALL.push({ ...CURRENT_SEMANTICS, version: 2 });`,
  );

const withMigration3 = () =>
  laterRelease('migrations/index.js', (text) => `${text}\nMIGRATIONS.push(class Next9999999999999 { async up() {} });`);

async function start(release = {}) {
  replicas.push(await Authority.start({ PAT_ISSUER: ISSUER, ...release }, store));
  return replicas.at(-1);
}

async function verifyWith(release, replica) {
  const file = join(store.folder, 'export.jsonl');
  writeFileSync(file, await replica.must('GET', '/v1/ledger/export'));
  return onStore(release, 'verify', file, '--key', await replica.must('GET', '/v1/ledger/key'));
}

(POSTGRES ? describe : describe.skip)('when a newer release starts beside a running one', () => {
  beforeEach(async () => {
    [builds, store, replicas] = [mkdtempSync(resolve('.tmp/releases-')), await makeStore(), []];
  });
  afterEach(async () => {
    await killAll(replicas);
    await store.remove();
    rmSync(builds, { recursive: true });
  });

  const cases = [
    ['this one stops for a later migration', () => [{}, withMigration3()], 0],
    ['this one stops for a later semantics', () => [{}, withSemantics3()], 1],
    ...(hasHistory ? [['the first release stops for this one', () => [firstRelease(builds), {}], 1]] : []),
  ];

  (hasHistory ? test : test.skip)(
    'a server of the first release is named as such, and so is a view that stops its upgrade',
    async () => {
      const old = await start(firstRelease(builds));
      const checked = await onStore({ PAT_URL: old.url, PAT_API_KEY: old.env.PAT_ADMIN_KEY }, 'check');
      expect(JSON.stringify(checked)).toContain('runs an earlier release');
      await sql(store.env.DATABASE_URL, 'CREATE VIEW my_tokens AS SELECT agent_id FROM live_tokens');
      const { code, stderr } = await run(['serve'], { ...store.env, PORT: String(await freePort()) });
      expect([code, stderr]).toEqual([1, expect.stringContaining('view my_tokens depends on view live_tokens')]);
      expect((await old.request('GET', '/readyz')).status).toBe(200);
    },
  );

  (hasHistory ? test : test.skip)('a grace period that the first release began goes on', async () => {
    const old = await start(firstRelease(builds));
    await old.addIntent(SEARCH);
    const costing = (amount) => permitting({ duty: [priced(amount)] });
    const agent = await Agent.under(old, costing('1'));
    const path = `/v1/policies/${agent.policyName}`;
    agent.digest = (await old.publish(agent.policyName, costing('2'), '?grace=P9D')).digest;
    await agent.token();
    await old.publish(agent.policyName, costing('3'), '?grace=P7D');
    const stranger = () => Agent.registered(replicas.at(-1), { policies: [agent.policyName] });
    const applyAsStranger = async () =>
      (await Object.assign(await stranger(), { digest: agent.digest }).apply()).status;
    expect(await applyAsStranger()).toBe(200);
    const { grace_until } = await old.must('GET', path);

    const current = (agent.authority = await start());
    expect((await current.must('GET', path)).ending).toEqual([{ version: 2, ends_at: grace_until }]);
    expect(await applyAsStranger()).toBe(403);
    await current.publish(agent.policyName, costing('4'));
    agent.pat = await agent.token();
    expect(await agent.call(SEARCH)).toMatchObject({
      charges: usd('2'),
      notice: { version: 4, deadline: grace_until },
    });
    expect(await current.verify()).toMatchObject({ code: 0 });
    expect(await current.command('check')).toMatchObject({ code: 0, differences: [] });
  });

  test.each(cases)('%s, and no answered call is lost or charged twice', async (_, releases, upgrades) => {
    const [earlier, later] = releases();
    const old = await start(earlier);
    await old.addIntent(SEARCH);
    const agent = await Agent.under(old, permitting({ constraint: [atMost(1e6)], duty: [priced('1')] }));
    const call = (replica, more) =>
      replica.admin('POST', '/v1/authorize', { token: agent.pat, intent_uid: SEARCH, ...more });
    const first = (await call(old, { idempotency_key: 'first' })).body;

    let [allowed, current] = [1, undefined];
    const starting = start(later).then((replica) => (current = replica));
    const calling = async () => {
      for (let calls = 0; !current && calls < 3000; calls++) {
        const [{ body }] = await Promise.all([call(old), setTimeout(20)]);
        if (body.allowed) allowed++;
      }
    };
    await Promise.all([starting, calling(), calling()]);

    const query = (text) => sql(store.env.DATABASE_URL, text);
    const size = await query('SELECT size FROM tree_head');
    const refused = [
      await call(old),
      await call(old, { dry_run: true }),
      await old.request('GET', '/readyz'),
      await old.admin('GET', '/v1/agents'),
    ];
    expect(refused.filter(({ status }) => status < 500)).toEqual([]);
    expect(await query('SELECT size FROM tree_head')).toEqual(size);

    expect((await call(current, { idempotency_key: 'first' })).body).toEqual({ ...first, replayed: true });
    expect((await call(current)).body.limits[0].remaining).toBe(1e6 - allowed - 1);
    expect((await current.must('GET', `${agent.path}/usage`)).balances).toEqual(usd(String(allowed + 1)));
    expect(await current.all('/v1/records?kind=upgrade')).toHaveLength(upgrades);

    expect(await verifyWith(later, current)).toMatchObject({ code: 0, records: { decision: allowed + 1 } });
    const byEarlier = upgrades ? { finding: 'incomplete', message: expect.stringMatching(/newer/) } : { code: 0 };
    expect(await verifyWith(earlier, current)).toMatchObject(byEarlier);
    const tools = { ...later, PAT_URL: current.url, PAT_API_KEY: current.env.PAT_ADMIN_KEY };
    expect(await onStore(tools, 'check')).toMatchObject({ code: 0, differences: [] });
    expect(await onStore(tools, 'prune', join(store.folder, 'archive'), '--before', '2999-01-01')).toMatchObject({
      code: 0,
    });
    await expect(start(earlier)).rejects.toThrow(/A newer pat-authority/);
  });
});
