import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { verifyCheckpoint } from '../../src/lib/merkle/checkpoint.js';
import { parseVerifierKey } from '../../src/lib/merkle/note.js';
import { verifyReceipt } from '../../src/lib/merkle/receipt.js';
import { verifyConsistency } from '../merkle/verify-consistency.js';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { atMost, DETAILS, permitting, policyOf, priced, refusal, SEARCH, where } from '../support/policies.js';
import { makeStore } from '../support/store.js';

const DAY = 86_400_000;

async function start(store = undefined) {
  const authority = await Authority.start({ PAT_TOKEN_TTL: '86400' }, store);
  await Promise.all([authority.addIntent(SEARCH), authority.addIntent(DETAILS)]);
  return authority;
}

async function calls(agent, count, intent = SEARCH, more = {}) {
  const answers = [];
  while (answers.length < count) answers.push(await agent.call(intent, more));
  return answers;
}

async function now() {
  await setTimeout(5);
  return new Date().toISOString();
}

describe('on one server', () => {
  let authority, key;
  beforeAll(async () => {
    authority = await start();
    key = parseVerifierKey(await authority.must('GET', '/v1/ledger/key'));
  });
  afterAll(() => authority.stop());

  test('during appends, each proof matches the checkpoint that comes with it', async () => {
    const agent = await Agent.under(authority, permitting());
    let appending = true;
    const load = Promise.all(
      Array.from({ length: 8 }, async () => {
        for (let call = 0; appending && call < 5000; call++) await agent.call(SEARCH);
      }),
    );
    let earlier = verifyCheckpoint(await authority.must('GET', '/v1/ledger/checkpoint'), key);
    const first = earlier.size;
    for (let round = 0; round < 40; round++) {
      const index = round % 2 ? earlier.size - 1 : (round * 7) % earlier.size;
      const record = (await authority.admin('GET', `/v1/records/${index}`)).text;
      expect(verifyReceipt(await authority.must('GET', `/v1/records/${index}/proof`), record, key).index).toBe(index);
      const { proof, checkpoint } = await authority.must('GET', `/v1/ledger/consistency?from=${earlier.size}`);
      const later = verifyCheckpoint(checkpoint, key);
      expect(
        verifyConsistency(
          earlier,
          later,
          proof.map((hash) => Buffer.from(hash, 'base64')),
        ),
      ).toBe(true);
      earlier = later;
    }
    appending = false;
    await load;
    expect(earlier.size).toBeGreaterThan(first + 40);
  });

  test.each([
    ['/v1/records/999999999/proof', 404],
    ['/v1/ledger/checkpoint?size=999999999', 400],
    ['/v1/ledger/consistency?from=3&to=2', 400],
    ['/v1/ledger/consistency?from=0', 400],
    ['/v1/reports/adherence?agent_id=nobody', 404],
  ])('%s answers %i', async (path, status) => {
    expect((await authority.admin('GET', path)).status).toBe(status);
  });

  test("an agent gets its own records and receipts, and no one else's", async () => {
    const [agent, other] = [await Agent.under(authority, permitting()), await Agent.under(authority, permitting())];
    const { record } = await agent.call(SEARCH);
    const get = (holder, path) => authority.request('GET', `/pat/${path}`, undefined, holder.pat);
    const [text, receipt, verifier] = await Promise.all(
      [`records/${record}`, `records/${record}/proof`, 'ledger/key'].map((path) => get(agent, path)),
    );
    expect(verifyReceipt(receipt.text, text.text, parseVerifierKey(verifier.text)).index).toBe(record);
    const [registration] = await authority.all(`/v1/records?agent_id=${other.id}&kind=agent`);
    for (const path of [
      `records/${record}`,
      `records/${record}/proof`,
      'records/0/proof',
      `records/${registration.index}`,
    ]) {
      expect(refusal(await get(other, path))).toEqual([404, 'UIM-RES-001']);
    }
  });

  test('an adherence report gives the terms, calls, limits, charges, duties and channels of a period', async () => {
    const permission = [
      { action: 'execute', target: SEARCH, constraint: [atMost(3)], duty: [priced('0.5')] },
      { action: 'execute', target: DETAILS, duty: [{ action: 'attribute' }, { action: 'obtainConsent' }] },
    ];
    const { digest } = await authority.publish('default', policyOf({ permission }));
    const agent = await Agent.registered(authority, {}, { id: '@report' });
    agent.pat = await agent.token();
    await agent.call(SEARCH);
    const from = await now();
    await calls(agent, 4, SEARCH, { trust: { channel: 'mtls', principal: 'spiffe://example.com/a' } });
    const { duties } = await agent.call(DETAILS);
    await authority.request(
      'POST',
      `/pat/duties/${duties.find(({ action }) => action === 'attribute').id}`,
      {},
      agent.pat,
    );

    const path = `/v1/reports/adherence?agent_id=%40report&from=${from}`;
    expect(await authority.must('GET', path)).toMatchObject({
      terms: [{ policy: 'default', version: 1, digest, key_thumbprint: agent.record.key_thumbprint }],
      calls: { allowed: 2, denied: 3 },
      denials: [
        { code: 'UIM-AUZ-005', count: 2 },
        { code: 'UIM-POL-002', count: 1 },
      ],
      limits_reached: [{ code: 'UIM-AUZ-005', pointer: '/permission/0/constraint/0', count: 2 }],
      charges: [{ amount: '1', currency: 'USD' }],
      duties: {
        open: [{ action: 'obtainConsent' }],
        met: [{ action: 'attribute', evidence: 'declared' }],
        overdue: [],
      },
      trust_channels: [
        { channel: 'credentialed', known: 'verified', calls: 5 },
        { channel: 'mtls', known: 'attested', calls: 4 },
      ],
    });
    expect(await authority.must('GET', `/v1/reports/adherence?agent_id=%40report&to=${from}`)).toMatchObject({
      calls: { allowed: 1, denied: 0 },
      duties: { met: [] },
    });
    expect((await authority.admin('GET', path, undefined, { accept: 'text/csv' })).text).toContain(
      "\r\n'@report,calls,allowed,,2,\r\n",
    );
    const csv = await authority.admin('GET', '/v1/records?agent_id=%40report&attested=mtls', undefined, {
      accept: 'text/csv',
    });
    expect(csv.text.trimEnd().split('\r\n').slice(1)).toEqual(
      Array(4).fill(expect.stringContaining(",decision,'@report,")),
    );
  });

  describe('a draft', () => {
    const terms = (limit, price, more = {}) =>
      permitting({ target: SEARCH, constraint: [atMost(limit)], duty: [priced(price)], ...more });
    const replay = (agent, policy, period = {}) =>
      authority.admin('POST', `/v1/policies/${agent.policyName}/replay`, { policy, ...period });
    let agent, middle;
    beforeAll(async () => {
      agent = await Agent.under(authority, terms(5, '1'));
      const [{ record }] = await calls(agent, 2);
      await authority.must('POST', '/v1/outcomes', { record, outcome: 'failed' });
      middle = await now();
      await calls(agent, 5);
      await agent.call(DETAILS);
    });

    test.each([
      ['the same terms', () => terms(5, '1'), { changed: 0, examples: [] }, '4'],
      ['a lower limit', () => terms(3, '1'), { changed: 2, newly_denied: 2 }, '2'],
      ['a higher limit and price', () => terms(6, '2'), { changed: 6, newly_allowed: 1, charged_otherwise: 5 }, '10'],
      ['another intent', () => terms(5, '1', { target: [SEARCH, DETAILS] }), { changed: 1, newly_allowed: 1 }, '5'],
      [
        'a fact that no call had',
        () => terms(5, '1', { constraint: [where('purpose', 'eq', 'x')] }),
        { newly_denied: 5 },
        '0',
      ],
    ])('with %s', async (_, draft, expected, total) => {
      const totals = [{ currency: 'USD', recorded: '4', draft: total, difference: String(total - 4) }];
      expect((await replay(agent, draft())).body).toMatchObject({ replayed: 8, totals, ...expected });
    });

    test('starts from the counts as they stood, gives examples, and changes nothing', async () => {
      const before = await authority.must('GET', '/v1/ledger/checkpoint');
      const { body } = await replay(agent, terms(3, '1'), { from: middle });
      expect(body).toMatchObject({ replayed: 6, newly_denied: 2 });
      expect(body.examples[0]).toMatchObject({
        agent_id: agent.id,
        recorded: { allowed: true },
        draft: { allowed: false, code: 'UIM-AUZ-005' },
      });
      expect(await authority.must('GET', '/v1/ledger/checkpoint')).toBe(before);
    });

    test('with a fault is refused, with its place in the body', async () => {
      const reply = await replay(agent, permitting({ action: 'exeute' }));
      expect([reply.status, reply.body.errors[0].pointer]).toEqual([422, '/policy/permission/0/action']);
    });
  });

  test('pruning spares an allowed call whose outcome can still be reported', async () => {
    const agent = await Agent.under(authority, permitting({ target: SEARCH, duty: [priced('1')] }));
    const [allowed, denied] = [await agent.call(SEARCH), await agent.call(DETAILS)];
    expect(
      (await authority.command('prune', join(authority.store.folder, 'recent.jsonl'), '--before', await now())).code,
    ).toBe(0);
    expect(refusal(await authority.admin('GET', `/v1/records/${denied.record}`))).toEqual([410, 'pruned']);
    expect(
      (await authority.must('POST', '/v1/outcomes', { record: allowed.record, outcome: 'failed' })).credits,
    ).toHaveLength(1);
  });
});

describe('as days pass', () => {
  let authority;
  beforeEach(async () => (authority = await start(await makeStore(null))));
  afterEach(() => authority.stop());

  const file = (name) => join(authority.store.folder, name);
  const daysOn = (days) => authority.restart({ TEST_CLOCK_SHIFT: String(days * DAY) });
  const inDays = (days) => new Date(Date.now() + days * DAY).toISOString();

  test('pruning keeps proofs, statements and drafts whole, and the archives and an export replay in full', async () => {
    const terms = (limit) => permitting({ constraint: [atMost(limit)], duty: [priced('0.1')] });
    const agent = await Agent.under(authority, terms(100), { credit_limit: { amount: '4.4', currency: 'USD' } });
    const key = await authority.must('GET', '/v1/ledger/key');
    const [{ record }] = await calls(agent, 20, SEARCH, { context: { note: 'private' } });
    await authority.must('POST', '/v1/outcomes', { record, outcome: 'failed' });
    const body = (await authority.admin('GET', `/v1/records/${record}`)).text;
    for (const [day, count] of [
      [2, 20],
      [4, 10],
    ]) {
      await daysOn(day);
      agent.pat = await agent.token();
      await calls(agent, count);
    }
    const period = { from: inDays(3), to: inDays(5) };
    const views = () =>
      Promise.all([
        authority.must('GET', `/v1/statements?agent_id=${agent.id}`),
        authority.must('GET', `/v1/reports/adherence?agent_id=${agent.id}`),
        ...[100, 42].map((limit) =>
          authority.must('POST', `/v1/policies/${agent.policyName}/replay`, { policy: terms(limit), ...period }),
        ),
      ]);

    const before = await views();
    expect(before.slice(2)).toMatchObject([{ replayed: 10, changed: 0 }, { newly_denied: 3 }]);

    expect(await authority.command('prune', file('first'), '--before', inDays(1))).toMatchObject({
      code: 0,
      pruned: 19,
    });
    expect(await authority.command('prune', file('first'), '--before', inDays(3))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('exists'),
    });
    expect(await authority.command('prune', file('second'), '--before', inDays(3))).toMatchObject({
      code: 1,
      finding: 'incomplete',
    });
    expect(existsSync(file('second'))).toBe(false);
    expect(
      await authority.command('prune', file('second'), '--before', inDays(3), '--archive', file('first')),
    ).toMatchObject({ code: 0, pruned: 20 });

    expect(await views()).toEqual(before);
    expect(
      verifyReceipt(await authority.must('GET', `/v1/records/${record}/proof`), body, parseVerifierKey(key)).index,
    ).toBe(record);
    expect((await authority.all(`/v1/records?agent_id=${agent.id}&allowed=true`))[0]).toMatchObject({
      index: record,
      pruned: true,
      charges: [{ amount: '0.1' }],
    });
    const early = await authority.admin('POST', `/v1/policies/${agent.policyName}/replay`, {
      policy: terms(1),
      from: '2020-01-01',
    });
    expect(refusal(early)).toEqual([410, 'pruned']);

    await authority.command('export', file('now'));
    expect(readFileSync(file('now'), 'utf8')).not.toContain('private');
    const verify = (...archives) =>
      authority.command('verify', file('now'), '--key', key, ...archives.flatMap((name) => ['--archive', file(name)]));
    expect(await verify('second', 'first')).toMatchObject({ code: 0, records: { decision: 50 } });
    expect(await verify('second')).toMatchObject({ code: 1, finding: 'incomplete', record });
    expect((await authority.command('check', '--archive', file('first'), '--archive', file('second'))).code).toBe(0);
    writeFileSync(file('edited'), readFileSync(file('first'), 'utf8').replace('private', 'public'));
    expect(await verify('edited', 'second')).toMatchObject({ code: 1, finding: 'altered', record });
    const foreign = await authority.admin('POST', '/v1/ledger/prunings', {
      before: 60,
      root: `${'A'.repeat(43)}=`,
      keep: [],
    });
    expect([foreign.status, foreign.body.errors[0].pointer]).toEqual([409, '/root']);
  }, 240_000);

  test('each table that traffic fills is swept, and no record, quota or payment with it', async () => {
    await authority.publish('default', permitting());
    await new Agent(authority).apply();
    const agent = await Agent.under(authority, permitting({ constraint: [atMost(9, 'month'), atMost(1)] }));
    await agent.call(SEARCH, { idempotency_key: 'once' });
    await authority.must('POST', `${agent.path}/payments`, { amount: '1', currency: 'USD', reference: 'kept' });
    const tables = ['dedup_keys', 'usage_counters', 'issued_tokens', 'enrolment_requests', 'records'];
    const count = async () =>
      (await authority.sql(`SELECT ${tables.map((table) => `(SELECT count(*)::int FROM ${table}) AS ${table}`)}`))[0];
    const before = await count();
    expect(before).toMatchObject({ dedup_keys: 3, usage_counters: 2, issued_tokens: 1, enrolment_requests: 1 });

    await daysOn(32);
    expect(await authority.all('/v1/tokens')).toEqual([]);
    const swept = {
      dedup_keys: 1,
      usage_counters: 1,
      issued_tokens: 0,
      enrolment_requests: 0,
      records: before.records,
    };
    let left = await count();
    // A look stops the embedded server, which cuts its sweep short, so each wait is longer.
    for (let tries = 1; tries <= 6 && !isDeepStrictEqual(left, swept); tries++)
      left = await setTimeout(500 * tries).then(count);
    expect(left).toEqual(swept);
    expect((await authority.authorize(await agent.token(), SEARCH)).code).toBe('UIM-AUZ-005');
    expect((await authority.command('check')).code).toBe(0);
  });
});
