import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { jest } from '@jest/globals';
import { policyCommand } from '../../src/cli/policy/policy-command.js';
import { scratchFolder } from '../support/scratch.js';

const PAY_PER_CALL = 'policies/pay-per-call.json';
const SEARCH = { intent_uid: 'example.com:search:v1' };
const CALL = { call: 'search', expect: { allowed: true } };

const folder = scratchFolder();

function saved(name, content) {
  const file = join(folder, name);
  const isRaw = typeof content === 'string' || Buffer.isBuffer(content);
  writeFileSync(file, isRaw ? content : JSON.stringify(content, null, 2));
  return file;
}

const policy = (rules) => ({ '@context': 'http://www.w3.org/ns/odrl.jsonld', uid: 'urn:x:policy', ...rules });

async function run(...args) {
  const log = jest.spyOn(console, 'log').mockImplementation(() => undefined);
  try {
    await policyCommand().parseAsync(args, { from: 'user' });
    const text = log.mock.calls.join('\n');
    return { code: process.exitCode ?? 0, text, ...(args.includes('--json') && JSON.parse(text)) };
  } finally {
    process.exitCode = 0;
    log.mockRestore();
  }
}

const casesOf = (steps, more = {}) => ({
  intents: [SEARCH],
  agent: { billing: true },
  cases: [{ name: 'one', steps }],
  ...more,
});

async function tested(cases, terms: unknown = readFileSync(PAY_PER_CALL)) {
  saved('terms.cases.json', cases);
  const { code, policies } = await run('test', saved('terms.json', terms), '--json');
  return { code, faults: policies[0].faults, failure: policies[0].cases[0]?.failure };
}

describe('the starter policies', () => {
  const files = readdirSync('policies').map((name) => join('policies', name));

  test('pass their cases', async () => {
    const { code, failed, policies } = await run('test', ...files, '--json');
    expect({ code, failed }).toEqual({ code: 0, failed: 0 });
    expect(policies.filter(({ cases }) => cases.length >= 3)).toHaveLength(8);
  });

  test.each(files.filter((file) => !file.includes('.cases')))(
    '%s publishes with no intents and no warning',
    async (file) => {
      expect(await run('check', file, '--intents', saved('none.json', []), '--json')).toMatchObject({
        code: 0,
        faults: [],
        warnings: [],
      });
    },
  );
});

describe("through the server's own commands", () => {
  test('an attempt at an intent that is always prohibited makes the remedy owed', async () => {
    const order = { intent_uid: 'example.com:order:v1' };
    const terms = policy({
      conflict: 'prohibit',
      permission: { action: 'execute' },
      prohibition: { action: 'execute', target: order.intent_uid, remedy: { action: 'inform' } },
    });
    const denied = { code: 'UIM-POL-002', owes: ['inform'] };
    const steps = [CALL, { call: 'order', expect: denied }, { ...CALL, expect: denied }, { declare: 'inform' }, CALL];
    expect(await tested(casesOf(steps, { intents: [SEARCH, order] }), terms)).toEqual({ code: 0, faults: [] });
  });

  test('a million charges of 0.0001 total exactly 100', async () => {
    const terms = policy({ permission: { action: 'execute', duty: { action: 'pay', amount: 0.0001, unit: 'USD' } } });
    const steps = [{ call: 'search', repeat: 1_000_000, expect: { allowed: true, balance: '100 USD' } }];
    expect(await tested(casesOf(steps), terms)).toEqual({ code: 0, faults: [] });
  });
});

describe('policy check', () => {
  test('says what a policy means', async () => {
    const { code, text } = await run('check', PAY_PER_CALL);
    expect(code).toBe(0);
    expect(text).toContain('5 times a minute and 1,000 times a day, at 0.01 USD a call.');
  });

  test('places every fault', async () => {
    const file = saved(
      'faulty.json',
      policy({ permission: [{ action: 'execute', constrant: [] }, { action: 'exeute' }] }),
    );
    const { code, text } = await run('check', file);
    expect(code).toBe(1);
    expect(text).toMatch(/faulty\.json:7:7: fault: .*constrant.*\n {2}at \/permission\/0\/constrant\n {2}.*constraint/);
    expect(text).toContain('faulty.json:10:7: fault: ');
  });

  test('finds what live calls cannot keep to, with no intents', async () => {
    const constraint = [{ leftOperand: 'trustChannel', operator: 'eq', rightOperand: 'pigeon' }];
    const file = saved('live.json', policy({ permission: [{ action: 'execute', constraint }] }));
    const faults = [{ pointer: '/permission/0/constraint/0', line: 8 }];
    expect(await run('check', file, '--json')).toMatchObject({ code: 1, ok: false, faults, summary: [] });
  });

  test('checks targets against a list or an agents.json, under the issuer', async () => {
    const prohibition = [{ action: 'execute', target: 'https://api.example.com/uim/execute/search' }];
    const file = saved('targets.json', policy({ prohibition }));
    const whole = { ...SEARCH, description: 'Finds', endpoint: { url: 'https://example.com/s', method: 'GET' } };
    expect((await run('check', file)).code).toBe(0);
    for (const intents of [
      saved('list.json', [SEARCH]),
      saved('agents.json', { 'service-info': {}, intents: [whole] }),
    ]) {
      expect((await run('check', file, '--intents', intents)).text).toMatch(/fault: .*matches no intent/);
      expect((await run('check', file, '--intents', intents, '--issuer', 'https://api.example.com/')).code).toBe(0);
    }
  });

  test('takes a parent from a file', async () => {
    const child = saved('child.json', policy({ inheritFrom: 'urn:pat-authority:policy:pay-per-call' }));
    expect((await run('check', child)).code).toBe(1);
    const { code, summary } = await run('check', child, '--parent', PAY_PER_CALL, '--json');
    expect(code).toBe(0);
    expect(summary[0]).toContain('0.01 USD');
  });

  test.each([
    [join(folder, 'absent.json'), 'no such file'],
    [folder, 'directory'],
    [saved('utf16.json', Buffer.from('\uFEFF{}', 'utf16le')), 'not UTF-8'],
  ])('names the cause when %s cannot be read', async (file, cause) => {
    const faults = [{ file, message: expect.stringContaining(cause) }];
    expect(await run('check', file, '--json')).toMatchObject({ code: 1, faults });
  });
});

describe('policy test', () => {
  test.each([
    [{ ...CALL, repeat: 6 }, 'allowed', 'call 6 of 6 to be allowed, but it was denied with UIM-AUZ-004'],
    [{ ...CALL, expect: { allowed: false } }, 'allowed', 'to be denied, but it was allowed'],
    [{ ...CALL, expect: { code: 'UIM-POL-002' } }, 'code', 'denied with UIM-POL-002, but it was allowed'],
    [{ ...CALL, expect: { allowed: true, charges: [] } }, 'charges', 'to be nothing, but it is 0.01 USD'],
    [{ ...CALL, expect: { allowed: true, balance: '0.01 EUR' } }, 'balance', '0.01 EUR, but it is 0 EUR'],
    [{ expect: { owes: ['attribution'] } }, 'owes', 'to be attribute, but it is nothing'],
    [{ expect: { violated: ['delete'] } }, 'violated', 'to be delete, but it is nothing'],
  ])('fails %j', async (step, member, words) => {
    const failure = { pointer: `/cases/0/steps/0/expect/${member}`, message: expect.stringContaining(words) };
    expect(await tested(casesOf([step]))).toMatchObject({ code: 1, failure: { ...failure, line: expect.any(Number) } });
  });

  test('fails a step that goes back in time, or fulfils what is not owed', async () => {
    expect((await tested(casesOf([{ ...CALL, at: '2020-01-01T00:00:00Z' }]))).failure.message).toContain(
      'cannot go back',
    );
    expect((await tested(casesOf([CALL, { declare: 'attribute' }]))).failure.message).toContain('does not owe');
  });

  test.each([
    [{ call: 'search', expect: { allowed: true, chargse: [] } }, '/expect/chargse'],
    [{ call: 'search', expects: { allowed: true } }, '/expects'],
    [{ call: 'search' }, ''],
    [{ call: 'search', expect: { charges: [] } }, '/expect'],
    [{ call: 'search', expect: { allowed: 'true' } }, '/expect/allowed'],
    [{ call: 'search', expect: { allowed: true, code: 'UIM-POL-002' } }, '/expect/code'],
    [{ ...CALL, call: 'serach' }, '/call'],
    [{ ...CALL, pay: '1 USD' }, '/pay'],
    [{ ...CALL, repeat: 0 }, '/repeat'],
    [{ ...CALL, at: '2027-02-30T00:00:00Z' }, '/at'],
    [{ ...CALL, at: '01/02/2027' }, '/at'],
    [{ pay: '1 USD', expect: { allowed: true } }, '/expect'],
    [{ pay: '1 USD', repeat: 2 }, '/repeat'],
    [{ expect: {} }, '/expect'],
  ])('refuses the step %j', async (step, pointer) => {
    const faults = [{ pointer: `/cases/0/steps/1${pointer}`, line: expect.any(Number) }];
    expect(await tested(casesOf([CALL, step]))).toMatchObject({ code: 1, faults });
  });

  test.each([
    [casesOf([], { cases: [] }), '/cases'],
    [casesOf([], { cases: undefined }), '/cases'],
    [casesOf([{ after: 'P1D' }]), '/cases/0/steps'],
    [casesOf([CALL], { intents: [{ ...SEARCH, action: 'juggle' }] }), '/intents/0/action'],
    [JSON.stringify(casesOf([CALL])).replace('"allowed":', '"allowed":false,$&'), '/cases/0/steps/0/expect/allowed'],
    ['null', ''],
  ])('refuses the file %j', async (cases, pointer) => {
    expect(await tested(cases)).toMatchObject({ code: 1, faults: [{ pointer, line: expect.any(Number) }] });
  });

  test('fails when there is nothing to run', async () => {
    expect(await run('test', saved('bare.json', readFileSync(PAY_PER_CALL)))).toMatchObject({
      code: 1,
      text: expect.stringContaining('bare.cases.json'),
    });
    expect((await run('test', 'policies/pay-per-call.cases.json')).code).toBe(1);
  });

  test('reads cases with a byte-order mark, CRLF and a time as people type it', async () => {
    const text = JSON.stringify(casesOf([{ ...CALL, at: '2027-02-01 09:00+0100' }]), null, '\t').replaceAll(
      '\n',
      '\r\n',
    );
    expect((await tested(`\uFEFF${text}`)).code).toBe(0);
  });

  test('gives a call its context, channel and metered time, and ends with the policy', async () => {
    const constraint = [
      { leftOperand: 'spatial', operator: 'eq', rightOperand: 'DE' },
      { leftOperand: 'trustChannel', operator: 'eq', rightOperand: 'mtls' },
      { leftOperand: 'meteredTime', operator: 'lteq', rightOperand: 'PT1S' },
      { leftOperand: 'dateTime', operator: 'lteq', rightOperand: '2027-06-30' },
    ];
    const good = { ...CALL, context: { spatial: 'DE' }, channel: 'mtls' };
    const steps = [
      { ...good, context: {}, expect: { code: 'UIM-POL-002' } },
      { ...good, channel: 'public-web', expect: { code: 'UIM-POL-002' } },
      { ...good, repeat: 2, metered_ms: 500 },
      { ...good, expect: { code: 'UIM-AUZ-005' } },
      { ...good, at: '2027-07-01T00:00:00Z', expect: { code: 'UIM-POL-004' } },
    ];
    expect(await tested(casesOf(steps), policy({ permission: [{ action: 'execute', constraint }] }))).toEqual({
      code: 0,
      faults: [],
    });
  });
});
