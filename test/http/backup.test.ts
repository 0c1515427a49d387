import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import { Agent, digestOf } from '../support/agent.js';
import { ADMIN_KEY, Authority } from '../support/authority.js';
import { recordingBackend } from '../support/backend.js';
import { atMost, permitting, priced, refusal, SEARCH, where } from '../support/policies.js';
import { run } from '../support/program.js';
import { masterKeyOf, onStore } from '../support/recovery.js';
import { makeStore, POSTGRES } from '../support/store.js';
import { seconds, until } from '../support/time.js';
import { intentRequest, send } from '../support/uai.js';
import { endOf, intentAt, owedBy } from '../uai/service.js';

const TERMS = permitting({ constraint: [atMost(1_000_000)], duty: [priced('0.1')] });
const AWKWARD = 'a "quoted"\nline, \\, \u2028, é and 😀';

// One story: a server is backed up under load, goes on for a while, and is replaced by the backup at the same address.
let authority, backend, oldStore, target, file, taken, restored, oldKey, kept, lost;
let agent, caller, expelled, enforcer, queued, spent;

const pathOf = (name) => join(oldStore.folder, name);
const linesOf = (path) => gunzipSync(readFileSync(path)).toString().trimEnd().split('\n');
const rowsIn = (path, name) =>
  linesOf(path)
    .map(JSON.parse)
    .flatMap(({ table, rows }) => (table === name ? rows : []));

function saved(name, content) {
  writeFileSync(pathOf(name), content);
  return pathOf(name);
}

async function withoutNonce(claims) {
  const { nonce, ...policy } = (await agent.fetchPolicy()).body;
  return agent.sign({ ...policy, aud: authority.url, ...claims });
}

async function verify(...options) {
  const exported = saved('export.jsonl', await authority.must('GET', '/v1/ledger/export'));
  return authority.command('verify', exported, '--key', await authority.must('GET', '/v1/ledger/key'), ...options);
}

beforeAll(async () => {
  backend = await recordingBackend();
  authority = await Authority.start();
  oldStore = authority.store;
  await authority.addIntent(SEARCH, { description: 'Finds penguins.' });
  const task = await intentAt(authority, backend.url);
  [agent, caller, expelled] = await Promise.all([1, 2, 3].map(() => Agent.under(authority, TERMS)));
  enforcer = await authority.must('POST', '/v1/api-keys', { name: 'Gateway', role: 'enforcer' });
  await agent.call(SEARCH, { context: { note: AWKWARD } });

  // In the old store, a queued task is never claimed, and counters and balances never catch up with the records.
  await authority.sql(`
    CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
    CREATE TRIGGER hold BEFORE UPDATE ON uai_tasks FOR EACH ROW WHEN (OLD.state = 'queued') EXECUTE FUNCTION skip();
    CREATE TRIGGER hold BEFORE UPDATE ON usage_counters FOR EACH ROW EXECUTE FUNCTION skip();
    CREATE TRIGGER hold BEFORE UPDATE ON balances FOR EACH ROW EXECUTE FUNCTION skip();
    CREATE FUNCTION unsettle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.flushed := 0; RETURN NEW; END';
    CREATE TRIGGER hold BEFORE UPDATE ON tree_head FOR EACH ROW EXECUTE FUNCTION unsettle()`);
  queued = await send(agent, intentRequest(agent.id, task, { delivery: { mode: 'async' } }));
  kept = await authority.must('GET', '/v1/ledger/checkpoint');
  oldKey = await authority.must('GET', '/v1/ledger/key');

  const burst = () => Promise.all(Array.from({ length: 50 }, () => caller.call(SEARCH)));
  for (let round = 0; round < 42; round++) await burst();
  file = pathOf('store.backup');
  const backingUp = onStore(authority.env, 'backup', file).then((result) => (taken = result));
  for (let calls = 0; !taken && calls < 5000; calls++) await Promise.all([caller.call(SEARCH), setTimeout(10)]);
  await backingUp;

  await authority.revoke({ key_thumbprint: expelled.record.key_thumbprint });
  await authority.must('DELETE', `/v1/api-keys/${enforcer.id}`);
  const served = (await agent.fetchPolicy()).body;
  spent = {
    policies: [
      await agent.sign(served),
      await agent.sign({ ...served, aud: authority.url, exp: seconds(340) }),
      await agent.sign((await agent.fetchPolicy('/api/policy')).body),
      await withoutNonce({ exp: seconds(325) }),
      await withoutNonce({ exp: seconds(200), iat: seconds(29) }),
    ],
    assertions: [
      await agent.assertion({ exp: seconds(3625) }),
      await agent.assertion({ exp: seconds(600), iat: seconds(29) }),
    ],
    request: { signature: await agent.signRequest('{}'), body_digest: digestOf('{}') },
  };
  for (const signed of spent.policies) expect((await agent.present(signed)).status).toBe(200);
  for (const assertion of spent.assertions) expect((await agent.oauthToken(assertion)).status).toBe(200);
  lost = await authority.must('GET', '/v1/ledger/checkpoint');
  target = await makeStore();
  target.env.PAT_MASTER_KEY = masterKeyOf(authority);
});
afterAll(async () => {
  backend.stop();
  await authority.halt('SIGKILL');
  await Promise.all([oldStore.remove(), target.remove()]);
});

describe('a backup', () => {
  test('is taken from a running server, for its owner alone, and overwrites nothing', async () => {
    expect(taken).toMatchObject({ code: 0, origin: oldKey.split('+')[0], schema: expect.stringMatching(/\d{13}$/) });
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(rowsIn(file, 'records')).toHaveLength(taken.size);
    const before = readFileSync(file);
    expect(await onStore(authority.env, 'backup', file)).toMatchObject({
      code: 1,
      message: expect.stringMatching(/exists/),
    });
    expect(readFileSync(file).equals(before)).toBe(true);
    for (const secret of [masterKeyOf(authority), enforcer.key, ADMIN_KEY])
      expect(linesOf(file).join()).not.toContain(secret);
  });

  test('is for admins only, and a failed one leaves no file', async () => {
    const { key } = await authority.must('POST', '/v1/api-keys', { name: 'Auditor', role: 'auditor' });
    const env = { PAT_URL: authority.url, PAT_API_KEY: key };
    expect((await onStore(env, 'backup', pathOf('refused'))).message).toMatch(/needs admin/);
    expect((await onStore({ PAT_DATA_DIR: pathOf('typo') }, 'backup', pathOf('refused'))).message).toMatch(/no store/);
    expect(readdirSync(oldStore.folder).filter((name) => /refused|typo/.test(name))).toEqual([]);
  });

  test('leaves out no table of the schema but those that are made again', async () => {
    await authority.publish('default', TERMS);
    await new Agent(authority).apply();
    const owing = permitting({ duty: [{ action: 'attribute', constraint: [where('elapsedTime', 'lteq', 'PT1H')] }] });
    await (await Agent.under(authority, owing)).call(SEARCH);
    await until(async () => (await authority.must('GET', '/v1/overview')).uncounted_records === 0);
    const tables = await authority.sql('SELECT tablename FROM pg_tables WHERE schemaname = current_schema()');
    const path = pathOf('full.backup');
    await until(async () => {
      writeFileSync(
        path,
        Buffer.from(
          await (
            await fetch(`${authority.url}/v1/backup`, { headers: { authorization: `Bearer ${ADMIN_KEY}` } })
          ).arrayBuffer(),
        ),
      );
      return rowsIn(path, 'activity').length;
    });
    const held = new Set(linesOf(path).map((line) => JSON.parse(line).table));
    const absent = tables.map(({ tablename }) => tablename).filter((name) => !held.has(name));
    // A sound store has no refused totals.
    expect(absent.sort()).toEqual(['intent_search', 'migrations', 'refused_totals', 'uai_usage']);
  });
});

describe('a restore', () => {
  test('refuses a file that is cut, edited, newer or under another master key', async () => {
    const [bytes, lines] = [readFileSync(file), linesOf(file)];
    const packed = (changed) => gzipSync(`${changed.join('\n')}\n`, { level: 1 });
    const cases = [
      [bytes.subarray(0, -5), /cut off or changed/],
      [packed(lines.slice(0, -2)), /cut off or changed/],
      [packed(lines.toSpliced(2, 1)), /cut off or changed/],
      [packed([...lines, lines[1]]), /cut off or changed/],
      [packed(lines.map((line) => line.replace('"role":"enforcer"', '"role":"admin"'))), /cut off or changed/],
      [packed(lines.with(0, lines[0].replace(taken.schema, 'Later9999999999999'))), /newer pat-authority/],
      [lines.join('\n'), /not a backup/],
      [bytes, /another master key/, { PAT_MASTER_KEY: randomBytes(32).toString('base64') }],
    ];
    const env = { ...target.env, PAT_DATA_DIR: pathOf('untouched') };
    await Promise.all(
      cases.map(async ([content, message, more], place) => {
        const result = await onStore({ ...env, ...more }, 'restore', saved(`bad-${place}`, content));
        expect({ place, ...result }).toEqual({ place, code: 1, message: expect.stringMatching(message) });
      }),
    );
    expect(await onStore(env, 'restore', file, '--dry-run')).toMatchObject({ code: 0, size: taken.size });
    expect(existsSync(env.PAT_DATA_DIR)).toBe(false);
  });

  test('fills only an empty store, under a new origin that cites the old one', async () => {
    const cited = (await authority.must('GET', `/v1/ledger/checkpoint?size=${taken.size}`)).split('\n');
    const records = await authority.must('GET', `/v1/ledger/export?size=${taken.size}`);
    await authority.halt();
    expect((await onStore(authority.env, 'restore', file)).message).toMatch(/not empty/);

    restored = await onStore(target.env, 'restore', file);
    expect(restored).toMatchObject({
      code: 0,
      from: { origin: cited[0], size: taken.size, root: cited[2] },
      abandoned_tasks: 1,
    });
    Object.assign(authority, { store: target, env: { ...authority.env, ...target.env } });
    await authority.launch();
    expect(await authority.must('GET', '/v1/ledger/key')).toBe(restored.verifier_key);
    const same = await authority.must('GET', `/v1/ledger/export?size=${taken.size}`);
    expect(digestOf(same.split('{"checkpoint"')[0])).toBe(digestOf(records.split('{"checkpoint"')[0]));
    expect((await authority.request('GET', '/api/intents/search?query=penguins')).text).toContain(SEARCH);
  });

  test('ends every token and API key, and issues no token until it is resumed', async () => {
    expect(await agent.call(SEARCH)).toMatchObject({ allowed: false, code: 'UIM-AUT-001' });
    expect((await authority.request('GET', '/v1/api-keys/current', undefined, enforcer.key)).status).toBe(401);
    expect((await authority.request('GET', '/v1/agents', undefined, restored.admin_key)).status).toBe(200);
    expect((await authority.must('GET', '/.well-known/jwks.json')).keys).toHaveLength(1);
    expect((await expelled.apply()).status).toBe(503);
    expect((await expelled.oauthToken({}, { iat: seconds(30) })).status).toBe(503);
    expect(refusal(await authority.admin('POST', `${agent.path}/tokens`, {}))[1]).toBe('agreement_required');
    expect(authority.process.output.stderr).toContain('pat-authority resume');

    await authority.revoke({ key_thumbprint: expelled.record.key_thumbprint });
    expect(await authority.command('resume')).toMatchObject({ code: 0, was_held: true });
    expect((await authority.must('POST', '/v1/resumption')).was_held).toBe(false);
    expect((await expelled.apply()).status).toBe(401);
    expect((await agent.oauthToken({}, { iat: seconds(30) })).text).toContain('no standing agreement');
  });

  test('lets nothing that was signed before it be used again', async () => {
    agent.pat = await agent.token();
    for (const signed of spent.policies)
      expect((await agent.present(signed)).text).toMatch(/not fresh|is old|was restored/);
    for (const assertion of spent.assertions)
      expect((await agent.oauthToken(assertion)).text).toContain('was restored');
    const { record } = await agent.call(SEARCH, spent.request);
    expect((await authority.must('GET', `/v1/records/${record}`)).signature.cause).toContain('was restored');

    expect((await agent.oauthToken({}, { iat: seconds(30) })).status).toBe(200);
    expect((await agent.present(await withoutNonce({ exp: seconds(330) }))).status).toBe(200);
  });

  test('never runs a task that was queued, and credits it', async () => {
    expect((await endOf(agent, queued)).state).toBe('failed');
    expect(backend.seen).toEqual([]);
    const outcomes = await authority.all(`/v1/records?kind=outcome&agent_id=${agent.id}`);
    expect(outcomes).toMatchObject([{ credits: [{ amount: '0.1' }] }]);
  });

  test('keeps the counts and charges that were written behind', async () => {
    const calls = rowsIn(file, 'records').filter(({ kind, agent_id }) => kind === 'decision' && agent_id === caller.id);
    const [{ size, flushed }] = rowsIn(file, 'tree_head');
    expect(size - flushed).toBeGreaterThan(2000);
    expect(await owedBy(caller)).toBe(calls.length / 10);
    caller.pat = await caller.token();
    const { record } = await caller.call(SEARCH);
    expect((await authority.must('GET', `/v1/records/${record}`)).counters[0].value).toBe(calls.length + 1);
    expect(await authority.command('check')).toMatchObject({ code: 0, differences: [] });
  });
});

describe('an auditor', () => {
  test('is told of the restore, and that a checkpoint from before the backup is continued', async () => {
    expect(await verify('--since', saved('kept', kept), '--threads', '2')).toMatchObject({
      code: 0,
      restores: [{ record: taken.size, from: restored.from }],
    });
    const { stdout } = await run(['verify', pathOf('export.jsonl'), '--key', restored.verifier_key]);
    expect(stdout).toContain(`RESTORED at record ${taken.size}`);
  });

  test('is told how many records a later checkpoint has lost, or that the key is old', async () => {
    const gone = Number(lost.split('\n')[1]) - taken.size;
    expect(await verify('--since', saved('lost', lost))).toMatchObject({ code: 1, finding: 'lost', lost: gone });
    expect(await verify('--key', oldKey)).toMatchObject({ code: 1, message: expect.stringMatching(/was restored/) });
    const forged = lost.replace(/\n\d+\n/, '\n99999\n');
    expect(await verify('--since', saved('forged', forged))).toMatchObject({ code: 1, finding: 'altered' });
  });

  test('can verify the part before the restore under the new key, as pruning does', async () => {
    const part = saved('part.jsonl', await authority.must('GET', '/v1/ledger/export?size=12'));
    expect(await authority.command('verify', part, '--key', restored.verifier_key)).toMatchObject({
      code: 0,
      size: 12,
    });
  });
});

(POSTGRES ? test : test.skip)(
  'the same backup goes into an embedded store, as a branch that the other does not continue',
  async () => {
    const store = await makeStore(null);
    store.env.PAT_MASTER_KEY = masterKeyOf(authority);
    expect(await onStore(store.env, 'restore', file)).toMatchObject({ code: 0, from: restored.from });
    const embedded = await Authority.start({}, store);
    try {
      expect(await embedded.command('check')).toMatchObject({ code: 0, differences: [] });
      const other = saved('other', await embedded.must('GET', '/v1/ledger/checkpoint'));
      expect(await verify('--since', other)).toMatchObject({ code: 1, finding: 'lost', lost: null });
    } finally {
      await embedded.stop();
    }
  },
);

describe('in place', () => {
  test('replaces the checkpoint key, for a replica that is running too', async () => {
    const before = saved('before', await authority.must('GET', '/v1/ledger/checkpoint'));
    if (!POSTGRES) {
      expect((await onStore(authority.env, 'restore', '--in-place')).message).toMatch(/Another process/);
      await authority.halt();
    }
    const wrongKey = { ...authority.env, PAT_MASTER_KEY: randomBytes(32).toString('base64') };
    expect((await onStore(wrongKey, 'restore', '--in-place')).message).toMatch(/master key/);
    const again = await onStore(authority.env, 'restore', '--in-place');
    if (!POSTGRES) await authority.launch();

    expect(again).toMatchObject({ code: 0, from: { origin: restored.origin } });
    expect(await authority.must('GET', '/v1/ledger/key')).toBe(again.verifier_key);
    expect([(await agent.call(SEARCH)).allowed, (await agent.apply()).status]).toEqual([false, 503]);
    await authority.must('POST', '/v1/resumption');
    expect((await authority.authorize(await agent.token(), SEARCH)).allowed).toBe(true);
    expect(await verify('--since', before)).toMatchObject({ code: 0, restores: [{}, {}] });
  });
});
