import { randomUUID } from 'node:crypto';
import { decodeJwt } from 'jose';
import pg from 'pg';
import { MIGRATIONS } from '../../migrations/index.js';
import { Agent } from '../support/agent.js';
import { freezeAt } from '../support/freezing.js';
import { atMost, permitting, priced, refusal, SEARCH } from '../support/policies.js';
import { launch, freePort } from '../support/program.js';
import { ISSUER, killAll, startReplicas } from '../support/replicas.js';
import { makeStore, POSTGRES, sql } from '../support/store.js';
import { eventually, until } from '../support/time.js';

const DAY = 86_400_000;

// Only one process can open the embedded store.
(POSTGRES ? describe : describe.skip)('replicas', () => {
  let store, all, a, b, spare;
  beforeAll(async () => {
    store = await makeStore();
    all = await startReplicas(store, [{}, {}, {}, { TEST_CLOCK_SHIFT: '2500' }, { TEST_CLOCK_SHIFT: '-2500' }]);
    [a, b, spare] = all;
    await a.addIntent(SEARCH);
  });
  afterAll(async () => {
    await killAll(all ?? []);
    await store.remove();
  });

  const query = (text) => sql(store.env.DATABASE_URL, text);
  const ask = (replica, agent, more = {}) =>
    replica.admin('POST', '/v1/authorize', { token: agent.pat, intent_uid: SEARCH, ...more });
  const customer = (...constraint) =>
    Agent.under(a, permitting({ ...(constraint.length && { constraint }), duty: [priced('1')] }));
  const owed = async (replica, agent) => (await replica.must('GET', `${agent.path}/usage`)).balances[0].amount;

  const settled = () => eventually(async () => (await query('SELECT FROM tree_head WHERE size = flushed')).length);

  async function holdHead() {
    const holder = new pg.Client(store.env.DATABASE_URL);
    await holder.connect();
    await holder.query('BEGIN; SELECT FROM tree_head FOR UPDATE');
    return holder;
  }

  test('five that start together on an empty database migrate once, and make one key for each use', async () => {
    expect(await query('SELECT name FROM migrations')).toHaveLength(MIGRATIONS.length);
    expect(await a.all('/v1/records?kind=deployment')).toHaveLength(1);
    expect((await a.all('/v1/signing-keys')).map(({ use }) => use).sort()).toEqual(['checkpoint', 'token']);
    for (const path of ['/.well-known/jwks.json', '/v1/ledger/key']) {
      const answers = await Promise.all(all.map(async (replica) => (await replica.admin('GET', path)).text));
      expect(new Set(answers).size).toBe(1);
    }
  });

  test('a replica that is only probed and read needs no lock, and still sees each call', async () => {
    const agent = await customer();
    await ask(a, agent);
    await settled();
    const holder = await holdHead();
    try {
      expect([(await spare.request('GET', '/readyz')).status, await owed(spare, agent)]).toEqual([200, '1']);
    } finally {
      await holder.end();
    }
  });

  test('clocks five seconds apart do no harm: tokens pass, a revocation holds, and times never go backwards', async () => {
    const [fast, slow] = all.slice(3);
    for (const [one, other] of [
      [fast, slow],
      [slow, fast],
    ]) {
      const agent = await Agent.under(one, permitting({ constraint: [atMost(1, 'second')] }));
      const offer = (await agent.fetchPolicy()).body;
      agent.authority = other;
      expect((await agent.present(await agent.sign(offer))).status).toBe(200);
      expect((await agent.oauthToken({}, { aud: ISSUER })).status).toBe(200);
      expect((await ask(other, agent)).body.allowed).toBe(true);
      for (let call = 0; call < 10; call++) await ask([one, other][call % 2], agent);
      const seconds = (await one.all(`/v1/records?agent_id=${agent.id}&allowed=true`)).map(({ time }) =>
        time.slice(0, 19),
      );
      expect(new Set(seconds).size).toBe(seconds.length);
      await other.revoke({ agent_id: agent.id });
      expect((await ask(one, agent)).body.code).toBe('UIM-AUT-001');
      expect((await one.authorize(await agent.token(), SEARCH)).code).not.toBe('UIM-AUT-001');
    }
    const times = (await a.all('/v1/records')).map(({ time }) => time);
    expect(times).toEqual(times.toSorted());
    await killAll([fast, slow]);
  });

  test("an agent's clock may be ahead by less than the leeway, and past it the refusal says so", async () => {
    const agent = await customer();
    const ahead = (seconds) => agent.apply({ iat: Math.floor(Date.now() / 1000) + seconds });
    expect((await ahead(25)).status).toBe(200);
    const { error } = (await ahead(45)).body;
    expect(error).toMatchObject({ code: 'UIM-AUT-009', message: expect.stringContaining('clock') });
  });

  test('of 1,000 parallel calls to two replicas, over several tokens, exactly 5 pass a limit of 5', async () => {
    const agent = await customer(atMost(5));
    const tokens = [agent.pat, await agent.token(), await agent.token()];
    const calls = Array.from({ length: 1000 }, (_, call) => [a, b][call % 2].authorize(tokens[call % 3], SEARCH));
    expect((await Promise.all(calls)).filter(({ allowed }) => allowed)).toHaveLength(5);
  });

  test('a replica that knows a token still checks its scope, and a revocation made on another', async () => {
    const OTHER = 'example.com:other:v1';
    await a.addIntent(OTHER);
    const agent = await customer();
    for (const dry_run of [false, true]) {
      agent.pat = await agent.token({}, { scope: [`${SEARCH}:execute`] });
      expect((await ask(b, agent)).body.allowed).toBe(true);
      expect((await ask(b, agent, { intent_uid: OTHER })).body.code).toBe('UIM-AUZ-002');
      await a.revoke({ jti: decodeJwt(agent.pat).jti });
      expect((await ask(b, agent, { dry_run })).body.code).toBe('UIM-AUT-001');
    }
  });

  test('a replica sees the counts, charges and duties that calls to another have moved', async () => {
    const BANNED = 'example.com:banned:v1';
    await a.addIntent(BANNED);
    const prohibition = [{ action: 'execute', target: BANNED, remedy: [{ action: 'delete' }] }];
    const permission = { target: SEARCH, constraint: [atMost(100)], duty: [priced('1')] };
    const agent = await Agent.under(a, permitting(permission, { prohibition }));
    for (let call = 1; call <= 10; call++) {
      expect((await ask([a, b][call % 2], agent)).body.limits).toMatchObject([{ remaining: 100 - call }]);
    }
    expect([await owed(a, agent), await owed(b, agent)]).toEqual(['10', '10']);

    const [remedy] = (await a.authorize(agent.pat, BANNED)).duties;
    expect((await ask(b, agent)).body.allowed).toBe(false);
    await a.must('POST', `/v1/duties/${remedy.id}/fulfilments`, {});
    expect((await ask(b, agent)).body.allowed).toBe(true);
  });

  test('one idempotency key sent to two at once has one charge and one answer, and another body gets 409', async () => {
    const agent = await customer();
    for (let round = 0; round < 20; round++) {
      const once = { idempotency_key: randomUUID() };
      const answers = await Promise.all([a, b].map((replica) => replica.authorize(agent.pat, SEARCH, once)));
      const [first, repeat] = answers[0].replayed ? answers.reverse() : answers;
      expect([first.replayed, repeat]).toEqual([undefined, { ...first, replayed: true }]);
      expect((await ask(b, agent, { ...once, context: { purpose: 'other' } })).status).toBe(409);
    }
    expect(await owed(b, agent)).toBe('20');
  });

  test.each([
    ['reads them afresh', false],
    ['catches up with its records', true],
  ])('one that is killed with its totals written behind loses none, when the next %s', async (_, knowsAgent) => {
    await spare.restart();
    const agent = await customer(atMost(1e6));
    if (knowsAgent) await ask(b, agent);
    // Steady calls keep it from catching up, and it stops writing behind for a second after another's commit.
    const isBehind = async () => (await query('SELECT size - flushed > 1 AS yes FROM tree_head'))[0].yes;
    const load = async () => {
      for (let call = 0; call < 20_000; call++) await spare.authorize(agent.pat, SEARCH);
    };
    const loading = Promise.allSettled([load(), load()]);
    const caught = await eventually(async () => {
      spare.process.child.kill('SIGSTOP');
      return (await isBehind()) || !spare.process.child.kill('SIGCONT');
    });
    await spare.halt('SIGKILL');
    await loading;
    expect([caught, await isBehind()]).toEqual([true, true]);

    // A call would write the agent's rows anew, so the tables are checked after reads alone.
    const calls = (await b.all(`/v1/records?agent_id=${agent.id}&allowed=true`)).length;
    expect(await owed(b, agent)).toBe(String(calls));
    await settled();
    expect(await query(`SELECT owed::text FROM balances WHERE agent_id = '${agent.id}'`)).toEqual([
      { owed: String(calls) },
    ]);
    expect((await ask(b, agent)).body.limits).toMatchObject([{ remaining: 1e6 - calls - 1 }]);
  });

  test('SIGTERM under load answers each call that it recorded, settles its totals and exits with 0', async () => {
    const agent = await customer();
    await spare.restart();
    const replies = [];
    let halting;
    const load = async () => {
      while (replies.length < 20_000) if (replies.push(await ask(spare, agent)) === 300) halting = spare.halt();
    };
    await Promise.allSettled(Array.from({ length: 32 }, load));
    expect((await halting).code).toBe(0);
    expect(replies.length).toBeLessThan(20_000);
    expect(replies.filter(({ body }) => !body.allowed)).toEqual([]);
    expect(await query('SELECT size - flushed AS behind FROM tree_head')).toEqual([{ behind: '0' }]);
    expect(await owed(a, agent)).toBe(String(replies.length));
  });

  test('one whose clock is far off refuses to write, and sweeps nothing that the others need', async () => {
    const agent = await customer(atMost(1, 'year'));
    const { record } = await agent.call(SEARCH, { idempotency_key: 'once' });
    await settled();
    const rows = () =>
      query(
        `SELECT ${['dedup_keys', 'usage_counters', 'issued_tokens'].map((table) => `(SELECT count(*) FROM ${table}) AS ${table}`)}`,
      );
    const before = await rows();
    for (const shift of [-60_000, 400 * DAY]) {
      await spare.restart({ TEST_CLOCK_SHIFT: String(shift) });
      const reply = await spare.admin('POST', '/v1/api-keys', { name: 'Never made', role: 'auditor' });
      expect([...refusal(reply), reply.text]).toEqual([503, 'unavailable', expect.stringContaining('clock')]);
      expect((await spare.request('GET', '/readyz')).status).toBe(503);
    }
    // A replica sweeps as it starts, and finishes that before it stops.
    await spare.halt();
    expect(await rows()).toEqual(before);
    expect((await ask(b, agent, { idempotency_key: 'once' })).body).toMatchObject({ record, replayed: true });
  });

  test.each([
    ['between statements', 0],
    ['while it is sent more than its socket holds', 10_000],
  ])('one that holds the head and freezes %s is cut off, and its call is not charged', async (_, rows) => {
    await settled();
    const agent = await customer();
    await ask(b, agent, { dry_run: true });

    const other = await customer();
    await settled();
    await query(
      `INSERT INTO usage_counters (agent_id, id, value) SELECT '${agent.id}', repeat('x', 2000) || n, 0 FROM generate_series(1, ${rows}) n`,
    );
    // `a` and then `b` queue for the head. After what `a` writes, `b` must read the agent's counters again while it holds it.
    const holder = await holdHead();
    const queued = (count) =>
      until(
        async () =>
          (await query("SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"))
            .length >= count,
      );
    const written = a.must('POST', '/v1/api-keys', { name: 'Moves the version', role: 'auditor' });
    await queued(1);
    const reply = ask(b, agent);
    await queued(2);
    const child = await freezeAt(
      store.env.DATABASE_URL,
      /^SELECT \* FROM usage_counters/,
      'LOCK usage_counters',
      async () => {
        await Promise.all([holder.end(), written]);
        return b.process;
      },
    );
    // A call waits for the database for ten seconds at most.
    const meanwhile = await ask(a, other);
    child.kill('SIGCONT');
    const frozen = await reply;
    await query(`DELETE FROM usage_counters WHERE agent_id = '${agent.id}'`);
    expect([meanwhile.body.allowed, refusal(frozen)]).toEqual([true, [503, 'unavailable']]);
    expect((await ask(b, agent)).body.allowed).toBe(true);
    expect(await owed(b, agent)).toBe('1');
  });

  test('one that freezes while it rolls up activity does not keep that lock', async () => {
    await a.halt();
    const lock = "SELECT FROM activity WHERE subject = 'cursor' FOR UPDATE";
    const child = await freezeAt(store.env.DATABASE_URL, /^UPDATE activity/, lock, () =>
      b.addIntent('example.com:later:v1').then(() => b.process),
    );
    const taken = await query(`SET lock_timeout = '15s'; ${lock}`).then(() => 'taken', String);
    child.kill('SIGCONT');
    expect(taken).toBe('taken');
  });

  test("one that freezes while it migrates does not stop another's start", async () => {
    const env = { ...a.env, PORT: String(await freePort()) };
    const child = await freezeAt(store.env.DATABASE_URL, /migrations/, 'LOCK migrations', () => launch(['serve'], env));
    const started = await eventually(() => a.restart().then(() => true), 30);
    child.kill('SIGKILL');
    expect(started).toBe(true);
  });

  test('the ledger of all this has no gap, verifies, and matches its tables', async () => {
    const results = await Promise.all([b.verify(), b.command('check')]);
    expect(results.map(({ code }) => code)).toEqual([0, 0]);
  });
});
