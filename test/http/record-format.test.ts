import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { forgerFor } from '../support/export.js';
import { atMost, permitting, priced, SEARCH, where } from '../support/policies.js';
import { WITHOUT_NODE_LISTS } from '../support/program.js';
import { onStore } from '../support/recovery.js';

const NEWER = { code: 1, finding: 'incomplete', message: expect.stringContaining('a newer program is needed') };
const EVERY_DAY = where('dayOfWeek', 'isAnyOf', [1, 2, 3, 4, 5, 6, 7], { timeZone: 'Asia/Kathmandu' });

let authority, key, forge, records, keyed, zoned;
let files = 0;

async function verify(lines, env = {}) {
  const file = join(authority.store.folder, `export-${++files}`);
  writeFileSync(file, `${lines.join('\n')}\n`);
  return onStore(env, 'verify', file, '--key', key, '--threads', '2');
}

/** The ledger with more entries at its end, signed again by its operator. */
const followedBy = (...entries) =>
  forge([...records, ...entries.map((entry) => ({ index: 0, time: records.at(-1).time, prev: '', ...entry }))]);

beforeAll(async () => {
  authority = await Authority.start();
  await authority.addIntent(SEARCH);
  const terms = permitting({ constraint: [EVERY_DAY], duty: [priced('1', { unit: 'OMR' })] });
  const agent = await Agent.under(authority, terms);
  const answers = [await agent.call(SEARCH, { idempotency_key: 'once' }), await agent.call(SEARCH)];
  forge = await forgerFor(authority);
  key = (await authority.must('GET', '/v1/ledger/key')).trim();
  records = await authority.all('/v1/records');
  [keyed, zoned] = answers.map(({ record }) => records[record]);
});

afterAll(() => authority.stop());

describe('a signed log of a later release', () => {
  test.each([
    ['a later format', { kind: 'upgrade', format: 3, semantics: 2 }],
    ['a later semantics', { kind: 'upgrade', format: 2, semantics: 3 }],
    ['a kind that is not known', { kind: 'adjustment', agent_id: 'someone', amount: '1' }],
  ])('with %s needs a newer program', async (_, entry) => {
    expect(await verify(followedBy(entry))).toMatchObject({ ...NEWER, record: records.length });
  });

  test('whose records start otherwise is not called altered, unless they are not the signed ones', async () => {
    const lines = forge([...records, { format: 3, kind: 'decision' }]);
    expect(await verify(lines)).toMatchObject({ ...NEWER, record: records.length });
    expect(await verify(lines.with(-2, '{"format":4}'))).toMatchObject({ finding: 'altered', record: records.length });
  });

  test('whose tree cannot be rebuilt after its upgrade needs a newer program too', async () => {
    const lines = followedBy({ kind: 'upgrade', format: 3, semantics: 2 }, zoned);
    expect(await verify(lines.with(-2, '{"block":"of several records"}'))).toMatchObject(NEWER);
  });
});

test.each([
  ['an idempotency key that is charged twice', () => keyed, /idempotency key was in use/],
  ['a decision under an earlier semantics', () => ({ ...zoned, semantics: 1 }), /semantics is 1/],
  ['an upgrade to an earlier format', () => ({ kind: 'upgrade', format: 1, semantics: 1 }), /does not move to a later/],
  [
    'a payment of a negative amount',
    () => ({ kind: 'payment', agent_id: zoned.agent_id, amount: '-5', currency: 'USD', reference: 'r' }),
    /amount must match/,
  ],
  ['an intent that nobody asked for', () => ({ kind: 'intent', intent_uid: SEARCH, intent: null }), /names no API key/],
  ['a tally for no agent', () => ({ kind: 'tally', agent_id: 'nobody', minute: '', denials: {} }), /never registered/],
  [
    'a signing key under another name',
    () => ({ ...records.find(({ kind }) => kind === 'signing_key'), kid: 'other' }),
    /`kid`/,
  ],
  [
    'the withdrawal of no key',
    () => ({ kind: 'key_withdrawal', by: 'PAT_ADMIN_KEY', kid: 'none' }),
    /withdraws no token key/,
  ],
  [
    'the revocation of no API key',
    () => ({ kind: 'api_key', id: 'a', name: 'a', role: 'admin', digest: 'a', revoked: true }),
    /not in use/,
  ],
  ['pruning of later records', () => ({ kind: 'prune', by: 'PAT_ADMIN_KEY', before: 1000, root: '' }), /came after it/],
])('%s is found', async (_, entry, message) => {
  const { index, time, prev, ...forged } = entry();
  expect(await verify(followedBy(forged))).toMatchObject({
    finding: 'decided_wrongly',
    record: records.length,
    message: expect.stringMatching(message),
  });
});

test("a decision holds the offset of each zone that it read, and replays by that and not by Node's lists", async () => {
  expect(zoned.zone_offsets).toEqual({ 'Asia/Kathmandu': 345 });
  expect(await verify(followedBy(), WITHOUT_NODE_LISTS)).toMatchObject({ code: 0 });
  const { index, time, prev, ...unknown } = { ...zoned, zone_offsets: { 'Asia/Kathmandu': null } };
  expect(await verify(followedBy(unknown))).toMatchObject({ finding: 'decided_wrongly', record: records.length });
});

test('a repeat gets the first answer from its record, which holds no copy of that answer', async () => {
  const owed = { action: 'attribute', constraint: [where('elapsedTime', 'lteq', 'P1D')] };
  const agent = await Agent.under(authority, permitting({ constraint: [atMost(2)], duty: [priced('1'), owed] }));
  const call = (idempotency_key) => agent.call(SEARCH, { idempotency_key });
  const [allowed, , denied] = [await call('a'), await call('b'), await call('c')];
  expect([allowed, denied]).toMatchObject([
    { limits: [{ remaining: 1 }], duties: [{ action: 'attribute' }] },
    { status: 429 },
  ]);
  expect(Object.keys((await authority.must('GET', `/v1/records/${allowed.record}`)).repeat)).toEqual([
    'id',
    'digest',
    'until',
  ]);

  const archive = join(authority.store.folder, 'archive');
  expect(await authority.command('prune', archive, '--before', '2999-01-01')).toMatchObject({ code: 0 });
  await authority.restart();
  expect([await call('a'), await call('c')]).toEqual([allowed, denied].map((first) => ({ ...first, replayed: true })));
});

test('a search can give each record in a few words', async () => {
  const { items } = await authority.must('GET', `/v1/records?summary=true&after=${zoned.index - 2}&limit=1`);
  expect(items).toEqual([{ ...keyed, summary: `${SEARCH} allowed` }]);
});
