// Usage: bash scripts/with-postgres.sh npx tsx scripts/write-store-fixture.ts
// Writes test/fixtures/stores/VERSION, which each later release must open. Run it last before a release, and never after.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { brotliCompressSync, constants } from 'node:zlib';
import { RECORD_KINDS } from '../src/domain/records/registry.js';
import build from '../test/support/build.js';
import clean from '../test/support/clean.js';

// The helpers look for the program when they load.
await build();
const { Agent, digestOf } = await import('../test/support/agent.js');
const { Authority } = await import('../test/support/authority.js');
const { atMost, DETAILS, policyOf, priced, SEARCH, where } = await import('../test/support/policies.js');
const { masterKeyOf, onStore } = await import('../test/support/recovery.js');
const { makeStore, POSTGRES } = await import('../test/support/store.js');

const TERMS = policyOf({
  permission: [
    { action: 'execute', target: SEARCH, constraint: [atMost(3)], duty: [priced('0.01')] },
    {
      action: 'execute',
      target: DETAILS,
      duty: [{ action: 'attribute', constraint: [where('elapsedTime', 'lteq', 'PT1H')] }],
    },
  ],
});

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
const folder = resolve('test/fixtures/stores', version);
const built = (path) => import(pathToFileURL(`${process.env.TEST_BUILD}/src/${path}.js`).href);

async function succeed(command) {
  const result = await command;
  assert.equal(result.code, 0, JSON.stringify(result));
  return result;
}

function compressed(name, program, args) {
  const params = { [constants.BROTLI_PARAM_LGWIN]: 24, [constants.BROTLI_PARAM_QUALITY]: 10 };
  writeFileSync(
    join(folder, name),
    brotliCompressSync(execFileSync(program, args, { maxBuffer: Infinity }), { params }),
  );
}

const NEW_SEGMENT = 'SELECT pg_walfile_name(pg_switch_wal() + 16 * 1024 * 1024) AS segment';

/** Without what a store that was shut down never reads again: earlier WAL, and the two template databases. */
function packEmbedded(dataDir, segment) {
  const spent = readdirSync(join(dataDir, 'database/pg_wal')).filter(
    (name) => /^[0-9A-F]{24}$/.test(name) && name !== segment,
  );
  const excluded = [...spent, 'base/1/*', 'base/4/*'].map((pattern) => `--exclude=${pattern}`);
  compressed('embedded.tar.br', 'tar', ['-cf', '-', '--owner=0', '--group=0', ...excluded, '-C', dataDir, 'database']);
}

/** It takes 6,000 denials in a minute to get a tally, which is too many to keep. */
async function appendTally({ env }, agent_id) {
  await import('reflect-metadata');
  const settings = new (await built('platform/config/settings')).Settings(env);
  const database = await (
    await built('store/database/database')
  ).openDatabase(settings, (await built('store/entities/index')).ENTITIES);
  const ledger = new (await built('store/ledger/ledger')).Ledger(
    new (await built('store/ledger/postgres-store')).PostgresStore(database.dataSource),
  );
  const minute = `${new Date().toISOString().slice(0, 16)}:00Z`;
  await ledger.run((tx) => tx.append({ kind: 'tally', agent_id, minute, denials: { 'UIM-AUT-001': 2 } }));
  await ledger.onApplicationShutdown();
  await database.close();
}

/** Makes a record of every kind, and leaves the agent one call of its quota. */
async function tellStory(authority) {
  const info = { name: 'Shop', description: 'A shop.', service_url: 'https://example.com' };
  await authority.must('PUT', '/v1/service', { 'service-info': info });
  for (const uid of [SEARCH, DETAILS]) await authority.addIntent(uid);
  await authority.must('POST', '/v1/api-keys', { name: 'Gateway', role: 'enforcer' });
  const agent = await Agent.under(authority, TERMS, {}, { purpose: 'résumé' });

  const { record } = await agent.call(SEARCH, { idempotency_key: 'first' });
  await authority.must('POST', '/v1/outcomes', { record, outcome: 'failed' });
  await agent.call(SEARCH, { signature: await agent.signRequest('{}'), body_digest: digestOf('{}') });
  await authority.must('POST', `${agent.path}/payments`, { amount: '0.005', currency: 'USD', reference: 'invoice-1' });
  const [duty] = (await agent.call(DETAILS)).duties;
  await authority.request('POST', `/pat/duties/${duty.id}`, { evidence: { url: 'https://example.com' } }, agent.pat);
  await authority.request('POST', '/pat/renew', undefined, agent.pat);
  const { access_token: token } = (await agent.oauthToken()).body;
  await authority.form('/oauth/revoke', { token, ...(await agent.assertion()) });
  await authority.authorize(token, SEARCH);
  const { kid } = await authority.must('POST', '/v1/signing-keys', { notice: 0 });
  await authority.must('DELETE', `/v1/signing-keys/${kid}`);
  const before = new Date(Date.now() + 1000).toISOString();
  assert((await succeed(authority.command('prune', join(folder, 'archive.jsonl'), '--before', before))).pruned > 0);

  await authority.halt();
  await appendTally(authority, agent.id);
  await succeed(onStore(authority.env, 'restore', '--in-place'));
  await authority.launch();
  await authority.must('POST', '/v1/resumption');
  await agent.token();
  return agent;
}

assert(POSTGRES, 'Run this under scripts/with-postgres.sh.');
assert(!existsSync(folder), `${folder} is what a release stored. Raise the version in package.json first.`);
mkdirSync(folder, { recursive: true });
const [authority, postgres] = [await Authority.start({}, await makeStore(null)), await makeStore()];
try {
  const { id, digest, privateKey } = await tellStory(authority);
  const [ledger, backup] = [join(folder, 'ledger.jsonl'), join(folder, 'store.backup')];
  await succeed(authority.command('export', ledger));
  const verifier_key = await authority.must('GET', '/v1/ledger/key');
  const { records, size, root } = await succeed(
    authority.command('verify', ledger, '--key', verifier_key, '--archive', join(folder, 'archive.jsonl')),
  );
  // A store that this release made has never been upgraded.
  assert.deepEqual(
    [...Object.keys(records), 'upgrade'].sort(),
    RECORD_KINDS.toSorted(),
    'The story must make a record of each kind.',
  );
  const facts = {
    about: 'These keys were made for this fixture, and protect nothing.',
    master_key: masterKeyOf(authority),
    verifier_key,
    size,
    root,
    records,
    agent: { id, digest, private_key: privateKey.export({ format: 'jwk' }) },
    totals: (await authority.must('GET', `/v1/statements?agent_id=${id}`)).totals,
  };
  writeFileSync(join(folder, 'facts.json'), `${JSON.stringify(facts, null, 2)}\n`);

  const [{ segment }] = await authority.sql(NEW_SEGMENT);
  await authority.halt();
  await succeed(onStore(authority.env, 'backup', backup));
  packEmbedded(authority.env.PAT_DATA_DIR, segment);
  await succeed(onStore({ ...postgres.env, PAT_MASTER_KEY: facts.master_key }, 'restore', backup));
  compressed('postgres.sql.br', 'pg_dump', ['--inserts', '--no-owner', '--no-privileges', postgres.env.DATABASE_URL]);
} finally {
  await authority.stop();
  await postgres.remove();
  await clean();
}
console.log(`Wrote ${folder}.`);
