import { execFileSync } from 'node:child_process';
import { createPrivateKey, createPublicKey } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { brotliDecompressSync } from 'node:zlib';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { SEARCH } from '../support/policies.js';
import { onStore } from '../support/recovery.js';
import { makeStore, POSTGRES, sql } from '../support/store.js';

const STORES = resolve('test/fixtures/stores');

// What the next release might bring. It must meet the old rows, so it is run after they are loaded.
const NEXT_MIGRATION = `
  import { MIGRATIONS } from '${pathToFileURL(`${process.env.TEST_BUILD}/migrations/index.js`).href}';
  MIGRATIONS.push(class Next9999999999999 {
    up = (runner) => runner.query('CREATE TABLE seen AS SELECT count(*)::int FROM records');
  });`;

test('this version has a fixture', () => {
  expect(readdirSync(STORES)).toContain(JSON.parse(readFileSync('package.json', 'utf8')).version);
});

describe.each(readdirSync(STORES))('what %s wrote', (version) => {
  const fixture = (name) => join(STORES, version, name);
  const unpacked = (name) => brotliDecompressSync(readFileSync(fixture(name)));
  const facts = JSON.parse(readFileSync(fixture('facts.json'), 'utf8'));
  const archive = ['--archive', fixture('archive.jsonl')];
  let store, authority;

  async function newStore(server) {
    store = await makeStore(server);
    store.env.PAT_MASTER_KEY = facts.master_key;
  }
  afterEach(async () => {
    await (authority?.stop() ?? store?.remove());
    authority = store = undefined;
  });

  /** The agent's money and quota carry on, and the ledger continues the old export and accounts for every table. */
  async function expectToCarryOn(env = {}) {
    authority = await Authority.start(env, store);
    await authority.must('POST', '/v1/resumption');
    const { id, digest, private_key } = facts.agent;
    expect((await authority.must('GET', `/v1/statements?agent_id=${id}`)).totals).toMatchObject(facts.totals);
    const privateKey = createPrivateKey({ key: private_key, format: 'jwk' });
    const pem = createPublicKey(privateKey).export({ format: 'pem', type: 'spki' });
    const agent = Object.assign(new Agent(authority, { id }), { digest, privateKey, pem });
    agent.pat = await agent.token();
    expect([(await agent.call(SEARCH)).allowed, (await agent.call(SEARCH)).allowed]).toEqual([true, false]);

    const file = join(store.folder, 'export.jsonl');
    writeFileSync(file, await authority.must('GET', '/v1/ledger/export'));
    const key = await authority.must('GET', '/v1/ledger/key');
    const [verified, checked] = await Promise.all([
      authority.command('verify', file, '--key', key, '--since', fixture('ledger.jsonl'), ...archive),
      authority.command('check', ...archive),
    ]);
    expect(verified).toMatchObject({ code: 0, since: facts.size });
    expect(checked).toMatchObject({ code: 0, differences: [] });
  }

  test('its export verifies and replays', async () => {
    const { size, root, records } = facts;
    const result = await onStore({}, 'verify', fixture('ledger.jsonl'), '--key', facts.verifier_key, ...archive);
    expect(result).toMatchObject({ code: 0, size, root, records });
  });

  test('its backup is restored, and migrated by a later release', async () => {
    await newStore(POSTGRES);
    const preload = join(store.folder, 'next.mjs');
    writeFileSync(preload, NEXT_MIGRATION);
    const later = { NODE_OPTIONS: `--import=${pathToFileURL(preload).href}` };
    expect(await onStore({ ...store.env, ...later }, 'restore', fixture('store.backup'))).toMatchObject({ code: 0 });
    await expectToCarryOn(later);
    expect(await authority.sql('SELECT * FROM seen')).toEqual([{ count: facts.size }]);
  });

  (POSTGRES ? test.skip : test)('its embedded store opens', async () => {
    await newStore(null);
    rmSync(store.env.PAT_DATA_DIR, { recursive: true });
    mkdirSync(store.env.PAT_DATA_DIR);
    execFileSync('tar', ['-xf', '-', '-C', store.env.PAT_DATA_DIR], { input: unpacked('embedded.tar.br') });
    await expectToCarryOn();
  });

  (POSTGRES ? test : test.skip)('its PostgreSQL database opens', async () => {
    await newStore(POSTGRES);
    // Lines that are for psql, and time-outs that an older server may not know.
    const dump = unpacked('postgres.sql.br')
      .toString()
      .replace(/^(\\(un)?restrict |SET \w+_timeout ).*$/gm, '');
    await sql(store.env.DATABASE_URL, dump);
    await expectToCarryOn();
  });
});
