import { sign } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { decodeJwt } from 'jose';
import { Agent, digestOf } from '../support/agent.js';
import { ADMIN_KEY, Authority } from '../support/authority.js';
import { forgerFor } from '../support/export.js';
import { atMost, DETAILS, permitting, policyOf, priced, SEARCH, where } from '../support/policies.js';
import { run } from '../support/program.js';

const TERMS = policyOf({
  permission: [
    { action: 'execute', target: SEARCH, constraint: [atMost(4)], duty: [priced('0.01')] },
    {
      action: 'execute',
      target: DETAILS,
      constraint: [where('meteredTime', 'lteq', 'PT1H')],
      duty: [
        {
          action: 'attribute',
          constraint: [where('elapsedTime', 'lteq', 'PT1S')],
          consequence: [{ action: 'inform' }],
        },
      ],
    },
  ],
});

let authority, agent, key, forge, lines, earlier, secrets, log, files;
const records = () => lines.slice(0, -1).map((line) => JSON.parse(line));
const find = (test) => records().findIndex(test);
const firstCharge = () => find(({ charges }) => charges);

function saved(content) {
  const file = join(authority.store.folder, `file-${++files}`);
  writeFileSync(file, Array.isArray(content) ? `${content.join('\n')}\n` : content);
  return file;
}

async function verify(content, ...options) {
  const { code, stdout } = await run(['verify', saved(content), '--key', key, '--json', '--threads', '2', ...options]);
  return { code, ...JSON.parse(stdout) };
}

/** One of every kind of record. */
beforeAll(async () => {
  files = 0;
  authority = await Authority.start();
  await authority.must('PUT', '/v1/service', {
    'service-info': { name: 'Shop', description: 'A shop.', service_url: 'https://example.com' },
  });
  await Promise.all([authority.addIntent(SEARCH), authority.addIntent(DETAILS)]);
  const apiKey = await authority.must('POST', '/v1/api-keys', { name: 'Gateway', role: 'enforcer' });
  agent = await Agent.under(authority, TERMS, {}, { purpose: 'résumé ✓' });
  const other = Object.assign(await Agent.registered(authority, { policies: [agent.policyName] }, { alg: 'RS256' }), {
    digest: agent.digest,
  });
  const detached = sign(
    'sha256',
    Buffer.from((await other.fetchPolicy('/api/policy')).text),
    other.privateKey,
  ).toString('hex');
  other.pat = (await other.present(detached)).body['uim-pat'];

  const { record } = await agent.call(SEARCH, {
    context: { note: 'a "line"\nand \u2028 another' },
    idempotency_key: 'first',
  });
  await authority.must('POST', '/v1/outcomes', { record, outcome: 'failed' });
  await agent.call(SEARCH, { signature: await agent.signRequest('{}'), body_digest: digestOf('{}') });
  earlier = await authority.must('GET', '/v1/ledger/checkpoint');
  const renewed = (await authority.request('POST', '/pat/renew', undefined, agent.pat)).body['uim-pat'];
  for (let call = 0; call < 3; call++) await authority.authorize(renewed, SEARCH);
  const issued = (await authority.must('POST', `${agent.path}/tokens`, { scope: [`${SEARCH}:execute`] }))['uim-pat'];
  await authority.must('POST', `${agent.path}/payments`, { amount: '0.02', currency: 'USD', reference: 'invoice-1' });

  const metered = await other.call(DETAILS);
  await authority.must('POST', '/v1/outcomes', { record: metered.record, outcome: 'succeeded', metered_ms: 500 });
  await setTimeout(1100);
  await other.call(DETAILS);
  await authority.request(
    'POST',
    `/pat/duties/${metered.duties[0].id}`,
    { evidence: { url: 'https://example.com' } },
    other.pat,
  );
  await authority.revoke({ jti: decodeJwt(renewed).jti });
  await agent.call(SEARCH);
  await authority.revoke({ key_thumbprint: other.record.key_thumbprint });
  await authority.revoke({ policy: agent.policyName, version: 1 });
  await authority.must('DELETE', `/v1/api-keys/${apiKey.id}`);
  await authority.publish('later', permitting());

  secrets = [ADMIN_KEY, apiKey.key, ...[agent.pat, other.pat, renewed, issued].map((token) => token.split('.')[2])];
  key = await authority.must('GET', '/v1/ledger/key');
  lines = (await authority.must('GET', '/v1/ledger/export')).trimEnd().split('\n');
  const { stdout, stderr } = authority.process.output;
  log = stdout + stderr;
  forge = await forgerFor(authority);
});
afterAll(() => authority.stop());

describe('an export', () => {
  test('verifies and replays with only the key, and continues an earlier checkpoint', async () => {
    const result = await verify(lines, '--since', saved(earlier));
    expect(result).toMatchObject({
      code: 0,
      ok: true,
      size: lines.length - 1,
      records: { agreement: 2, decision: 8, outcome: 2, payment: 1, token: 4 },
    });
    expect(result.records.duty).toBeGreaterThanOrEqual(1);
  });

  test.each(['1', '5'])('gives the same result on %s threads', async (threads) => {
    expect(await verify(lines, '--threads', threads)).toEqual(await verify(lines));
  });

  test('is exactly what the documented format gives', () => {
    expect(forge(records())).toEqual(lines);
  });

  test('verifies with a byte-order mark, CRLF and blank lines at its end', async () => {
    expect((await verify(`\ufeff${lines.join('\r\n')}\r\n\r\n`)).ok).toBe(true);
  });

  test('is written whole by the export command', async () => {
    const file = join(authority.store.folder, 'ledger.jsonl');
    expect(await authority.command('export', file)).toMatchObject({ code: 0, size: lines.length - 1 });
    expect(readFileSync(file, 'utf8')).toBe(`${lines.join('\n')}\n`);
  });

  test('holds no token or API key, and nor do reports or the log', async () => {
    const report = await authority.admin('GET', `/v1/reports/adherence?agent_id=${agent.id}`);
    for (const secret of secrets) expect(lines.join() + report.text + log).not.toContain(secret);
  });

  test('holds no signature that buys a token', async () => {
    const signatures = records().filter(({ signature }) => signature?.jws || signature?.detached);
    expect(signatures).toHaveLength(3);
    for (const { agent_id, signature } of signatures) {
      const agent_public_key = records().find(
        (record) => record.kind === 'agent' && record.agent_id === agent_id,
      ).public_key;
      const reply = await authority.request('POST', '/pat/issue', {
        agent_id,
        agent_public_key,
        signed_policy: signature.jws ?? signature.detached,
      });
      expect([401, 403]).toContain(reply.status);
    }
  });
});

describe('tampering is found, with the first bad record', () => {
  const edited = (place, from, to) => lines.with(place, lines[place].replace(from, to));

  test.each([
    ['an edited charge', () => [edited(firstCharge(), '0.01', '0.02'), firstCharge()]],
    ['an edit that changes no verdict', () => [edited(firstCharge(), 'another', 'one more'), firstCharge()]],
    ['an edited link', () => [edited(7, /"prev":"[^"]+"/, '"prev":"AAAAAAAA"'), 7]],
    ['a line that is no record', () => [lines.with(5, 'null'), 5]],
    ['a dropped record', () => [lines.toSpliced(9, 1), 9]],
    ['two records swapped', () => [lines.with(9, lines[10]).with(10, lines[9]), 9]],
    ['a repeated record', () => [lines.toSpliced(9, 0, lines[9]), 10]],
    [
      'an appended record',
      () => [[...forge([...records(), records().at(-1)]).slice(0, -1), lines.at(-1)], lines.length - 1],
    ],
    ['a tail cut before the checkpoint', () => [lines.toSpliced(-3, 2), lines.length - 3]],
    ['an edited last record', () => [edited(lines.length - 2, 'later', 'other'), null]],
    ['an edited checkpoint', () => [edited(lines.length - 1, `\\n${lines.length - 1}\\n`, '\\n9\\n'), null]],
  ])('%s', async (_, tamper) => {
    const [content, record] = tamper();
    expect(await verify(content)).toMatchObject({ code: 1, finding: 'altered', record });
  });

  test.each([0, 0.5, 0.999])('a download cut off at %d of its length', async (share) => {
    const whole = lines.join('\n');
    expect(await verify(whole.slice(0, whole.length * share))).toMatchObject({ code: 1, finding: 'incomplete' });
  });

  test('a whole rewrite or a shorter log, signed with the real key, given an earlier checkpoint', async () => {
    const rewritten = forge(
      records().map((record) => (record.kind === 'api_key' ? { ...record, name: 'Another' } : record)),
    );
    expect((await verify(rewritten)).ok).toBe(true);
    expect(await verify(rewritten, '--since', saved(earlier))).toMatchObject({
      code: 1,
      finding: 'altered',
      message: expect.stringContaining('rewritten'),
    });
    expect(await verify(forge(records().slice(0, 8)), '--since', saved(lines))).toMatchObject({
      code: 1,
      finding: 'altered',
    });
  });
});

describe('a record that does not follow, in a log that is correctly hashed and signed', () => {
  const signedByAnother = () => new Agent(authority).sign(TERMS);

  test.each([
    [
      'an agreement signed by another key',
      ({ kind }) => kind === 'agreement',
      async () => ({ signature: { jws: await signedByAnother() } }),
      /does not verify/,
    ],
    [
      'an agreement over other terms',
      ({ kind }) => kind === 'agreement',
      async () => ({ signature: { jws: await agent.sign(permitting()) } }),
      /not that policy/,
    ],
    [
      'a policy whose text was swapped',
      ({ kind }) => kind === 'policy',
      () => ({ text: JSON.stringify(permitting()) }),
      /digest/,
    ],
    [
      'a call allowed past its limit',
      ({ code }) => code === 'UIM-AUZ-005',
      () => ({ allowed: true, code: undefined }),
      /UIM-AUZ-005/,
    ],
    [
      'a call allowed after its revocation',
      ({ code }) => code === 'UIM-AUT-001',
      () => ({ allowed: true, code: undefined }),
      /UIM-AUT-001/,
    ],
    [
      'a call denied for no cause',
      ({ allowed }) => allowed,
      () => ({ allowed: false, code: 'UIM-POL-002' }),
      /allowed/,
    ],
    [
      'a charge above the price',
      ({ charges }) => charges,
      () => ({ charges: [{ amount: '0.02', currency: 'USD' }] }),
      /charges/,
    ],
    ['a call that was not counted', ({ counters }) => counters, () => ({ counters: undefined }), /counters/],
    [
      'a signed call with another body',
      ({ signature }) => signature?.result,
      () => ({ body_digest: digestOf('other') }),
      /signature/,
    ],
    ['a credit that was withheld', ({ credits }) => credits, () => ({ credits: undefined }), /content/],
    ['a time in another zone', ({ kind }) => kind === 'payment', () => ({ time: '2999-01-01T00:00:00+0900' }), /UTC/],
    ['a token whose scope was emptied', ({ kind }) => kind === 'token', () => ({ scope: [] }), /scope/],
    ['a payment by an unknown key', ({ kind }) => kind === 'payment', () => ({ by: 'nobody' }), /API key/],
    ['a token under no agreement', ({ kind }) => kind === 'token', () => ({ agreement: 0 }), /agreement/],
    ['a time that goes back', ({ kind }) => kind === 'payment', () => ({ time: '2001-01-01T00:00:00.000Z' }), /time/],
  ])('%s', async (_, which, change, message) => {
    const record = find(which);
    const forged = forge(records().with(record, { ...records()[record], ...(await change()) }));
    expect(await verify(forged)).toMatchObject({
      code: 1,
      finding: 'decided_wrongly',
      record,
      message: expect.stringMatching(message),
    });
  });

  test('an agreement brought back after its revocation', async () => {
    const agreement = records().find(({ kind }) => kind === 'agreement');
    const forged = forge([...records(), { ...agreement, time: records().at(-1).time }]);
    expect(await verify(forged)).toMatchObject({
      finding: 'decided_wrongly',
      message: expect.stringContaining('repeats'),
    });
  });

  test('a call credited twice', async () => {
    const credit = find(({ credits }) => credits);
    expect(await verify(forge(records().toSpliced(credit, 0, records()[credit])))).toMatchObject({
      finding: 'decided_wrongly',
      record: credit + 1,
    });
  });
});

test('a receipt verifies its own record, and no other', async () => {
  const receipt = saved(await authority.must('GET', '/v1/records/9/proof'));
  expect(await verify((await authority.admin('GET', '/v1/records/9')).text, '--receipt', receipt)).toMatchObject({
    code: 0,
    index: 9,
  });
  expect(await verify(lines[8], '--receipt', receipt)).toMatchObject({ code: 1, finding: 'altered' });
});

test('a missing file or a bad key is one line, and no finding', async () => {
  for (const args of [
    ['nowhere.jsonl', '--key', key],
    [saved(lines), '--key', 'nonsense'],
  ]) {
    const { code, stdout, stderr } = await run(['verify', ...args]);
    expect([code, stdout, stderr.trim().split('\n').length]).toEqual([1, '', 1]);
  }
});

describe('the live database', () => {
  test('refuses to change or delete a record', async () => {
    const statements = [
      "UPDATE records SET money = NULL WHERE kind = 'decision'",
      "UPDATE records SET body = NULL, leaf = sha256(decode('00', 'hex') || convert_to(body, 'UTF8')) WHERE kind = 'decision'",
      'DELETE FROM records WHERE index = 3',
      'TRUNCATE records',
      'DELETE FROM tree_nodes',
    ];
    const attempts = statements.map(
      (statement) =>
        `DO $do$ BEGIN ${statement}; RAISE 'allowed'; EXCEPTION WHEN OTHERS THEN IF SQLERRM NOT LIKE '%append-only%' THEN RAISE; END IF; END $do$`,
    );
    await expect(authority.sql(attempts.join(';'))).resolves.toBeUndefined();
  });

  test('matches its ledger, until a counter, a balance, a revocation or a key is edited in SQL', async () => {
    expect(await authority.command('check')).toMatchObject({ code: 0, differences: [] });
    await authority.sql(`
      UPDATE usage_counters SET value = 0 WHERE agent_id = '${agent.id}';
      UPDATE balances SET owed = owed + 0.000000000000000000001;
      UPDATE issued_tokens SET revoked_record = 0;
      UPDATE agent_keys SET jwk = '{}' WHERE agent_id = '${agent.id}';
      INSERT INTO api_keys VALUES ('sha256:0', 'back-door', 'x', 'admin', 0, 0)`);
    const { code, differences } = await authority.command('check', '--key', key);
    expect([code, differences.map(({ table }) => table).sort()]).toEqual([
      1,
      ['agent_keys', 'api_keys', 'balances', 'issued_tokens', 'usage_counters'],
    ]);
  });
});
