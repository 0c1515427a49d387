import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, constants } from 'node:zlib';
import Big from 'big.js';
import { ADMIN_KEY, Authority } from '../../test/support/authority.js';
import { recordingBackend } from '../../test/support/backend.js';
import { masterKeyOf } from '../../test/support/recovery.js';
import { makeStore } from '../../test/support/store.js';
import { eventually, until } from '../../test/support/time.js';
import { send } from '../../test/support/uai.js';
import { FIRST_ISSUER, intentsFor, REPORT, SEARCH } from './catalog.js';
import { CONDITION_PLANS } from './condition-plans.js';
import { assertCoverage } from './coverage.js';
import { Customer } from './customer.js';
import { EPISODES, messageOf, plain, succeed } from './episodes.js';
import { LIMIT_PLANS } from './limit-plans.js';
import { Timeline } from './timeline.js';
import { planTraffic, publish } from './traffic.js';

const RECEIPT_KINDS = ['agreement', 'decision', 'payment', 'restore'];

const compressed = (text) => brotliCompressSync(text, { params: { [constants.BROTLI_PARAM_LGWIN]: 24 } });
const recordsIn = (text) =>
  text
    .trimEnd()
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

async function setUp(world, backend) {
  const { authority, timeline } = world;
  const info = { name: 'Shop', description: 'A shop.', service_url: 'https://example.com' };
  await authority.must('PUT', '/v1/service', { 'service-info': info });
  for (const [uid, more] of Object.entries(intentsFor(backend))) await authority.addIntent(uid, more);
  await publish(world, 'plain', plain('0.01'));
  for (const [name, plan] of Object.entries({ ...LIMIT_PLANS, ...CONDITION_PLANS }))
    await planTraffic(world, name, plan);
  for (const [time, episode] of Object.entries(EPISODES)) timeline.at(time, () => episode(world));
}

/** Leaves what is kept outside the ledger, or only for a while, and tells a test how to find it in the backup. */
async function leaveWorkUnderWay(world, backend) {
  const { authority } = world;
  const slow = 'example.com:slow:v1';
  await authority.addIntent(slow, { upstream: `${backend.url}/never` });
  const customer = await Customer.enrol(world, 'busy', 'plain');
  const request = { intent_uid: SEARCH, idempotency_key: 'live' };
  const { record } = await customer.expect(null, SEARCH, request);

  const start = async (intent) => {
    const message = messageOf(customer, intent, { delivery: { mode: 'async' } });
    return { path: new URL((await send(customer, message)).headers.get('location')).pathname, message };
  };
  const stateOf = async ({ path }) => (await authority.request('GET', path, undefined, customer.pat)).body.body.state;
  const ended = await start(REPORT);
  await until(async () => (await stateOf(ended)) === 'completed');
  // A task stays queued only once every slot holds one that the backend does not answer.
  let queued;
  for (let running = 0; !queued; running++) {
    assert(running < 500, 'No task stays queued.');
    const task = await start(slow);
    if (!(await eventually(async () => (await stateOf(task)) === 'running', 3))) queued = task;
  }
  assert.equal(await stateOf(queued), 'queued');

  const { id, policy, digest, privateKey, pat } = customer;
  return {
    agent: { id, policy, digest, private_key: privateKey.export({ format: 'jwk' }) },
    token: pat,
    repeat: { request, record },
    tasks: { ended, queued },
  };
}

function moneyIn(records) {
  const totals = {};
  const add = (column, { amount, currency }) => {
    const total = (totals[currency] ??= { charged: '0', credited: '0', paid: '0' });
    total[column] = new Big(total[column]).plus(amount).toFixed();
  };
  for (const record of records) {
    for (const charge of record.charges ?? []) add('charged', charge);
    for (const credit of record.credits ?? []) add('credited', credit);
    if (record.kind === 'payment') add('paid', record);
  }
  return totals;
}

/** For the first record, and the last of a few kinds. */
async function receiptsFor(authority, records) {
  const chosen = RECEIPT_KINDS.map((kind) => records.findLast((record) => record.kind === kind));
  const files = {};
  for (const { index } of [records[0], ...chosen]) {
    files[`receipts/${index}.json`] = (await authority.admin('GET', `/v1/records/${index}`)).text;
    files[`receipts/${index}.tlog-proof`] = await authority.must('GET', `/v1/records/${index}/proof`);
  }
  return files;
}

async function makeFixture(world, backend) {
  const { authority, timeline } = world;
  const [ledgerFile, archiveFile, backupFile] = ['ledger.jsonl', 'archive.jsonl', 'store.backup'].map((name) =>
    join(authority.store.folder, name),
  );
  const files = { 'before-restore.key': await authority.must('GET', '/v1/ledger/key') };
  const keepCheckpoint = (name) => async () => (files[name] = await authority.must('GET', '/v1/ledger/checkpoint'));
  await setUp(world, backend);
  // Early, since a pruned decision leaves a hash that cannot be compressed.
  timeline.at('2024-01-05T00:00:00Z', () => succeed(authority.command('prune', archiveFile, '--before', '2023-12-30')));
  timeline.at('2024-02-15T00:00:00Z', keepCheckpoint('before-restore.checkpoint'));
  timeline.at('2024-04-01T12:00:00Z', keepCheckpoint('after-restore.checkpoint'));
  await timeline.run();

  const underWay = await leaveWorkUnderWay(world, backend);
  const backup = await succeed(authority.command('backup', backupFile));
  await succeed(authority.command('export', ledgerFile));
  const key = await authority.must('GET', '/v1/ledger/key');
  const verified = await succeed(authority.command('verify', ledgerFile, '--key', key, '--archive', archiveFile));
  assert.equal(backup.size, verified.size, 'The backup and the export must hold the same records.');
  await succeed(authority.command('check', '--archive', archiveFile));

  const [ledger, archive] = [ledgerFile, archiveFile].map((file) => readFileSync(file, 'utf8'));
  const archived = recordsIn(archive);
  const records = recordsIn(ledger).map((line) => archived[line.index] ?? line);
  assertCoverage(records);
  return {
    facts: {
      semantics: records.findLast(({ kind }) => kind === 'decision').semantics,
      origin: verified.origin,
      size: verified.size,
      root: verified.root,
      records: verified.records,
      money: moneyIn(records),
      backup: {
        about: 'These keys were made for this fixture, and protect nothing. What is live is so at `taken_at`.',
        taken_at: backup.taken_at,
        issuer: world.issuer,
        master_key: masterKeyOf(authority),
        admin_key: ADMIN_KEY,
        ...underWay,
      },
    },
    files: {
      ...files,
      ...(await receiptsFor(authority, records)),
      'ledger.key': key,
      'ledger.jsonl.br': compressed(ledger),
      'archive.jsonl.br': compressed(archive),
      'store.backup': readFileSync(backupFile),
    },
  };
}

/** Runs a server through the whole story, and gives the fixture's facts and its files by name. */
export async function tellStory() {
  // Only the embedded store reads the same clock as the server.
  const store = await makeStore(null);
  const clock = join(store.folder, 'clock');
  const timeline = new Timeline(clock);
  const backend = await recordingBackend({ '/never': () => undefined });
  const env = {
    NODE_OPTIONS: `--import=${new URL('preload.js', import.meta.url)}`,
    TEST_CLOCK_FILE: clock,
    PAT_ISSUER: FIRST_ISSUER,
    // Half of a chain's life, so that a token can be renewed.
    PAT_TOKEN_TTL: '43200',
    PAT_BACKEND_TIMEOUT: '300',
  };
  let authority;
  try {
    authority = await Authority.start(env, store);
    return await makeFixture({ authority, timeline, issuer: FIRST_ISSUER, digests: {}, customers: {} }, backend);
  } finally {
    await (authority?.stop() ?? store.remove());
    backend.stop();
  }
}
