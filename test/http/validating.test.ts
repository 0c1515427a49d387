import { Authority } from '../support/authority.js';
import { SEARCH } from '../support/policies.js';

let authority;
beforeAll(async () => {
  authority = await Authority.start();
});
afterAll(() => authority.stop());

const INTENT = { intent_name: 'search', description: 'Finds things.' };
const putIntent = (members) => authority.admin('PUT', `/v1/intents/${SEARCH}`, { ...INTENT, ...members });
const pointersIn = ({ body }) => body.errors.map(({ pointer }) => pointer);

// A request to a route with a compiled schema, and two to routes with a DTO class.
const authorize = (members) => ['POST', '/v1/authorize', { intent_uid: SEARCH, ...members }];
const revoke = (members) => ['POST', '/v1/revocations', { jti: 'a', reason: 'Lost.', ...members }];
const register = (members) => ['PUT', '/v1/agents/a', { public_key: 'a', ...members }];
const withBody = ([method, path], body) => [method, path, JSON.stringify(body)];

describe('a mistake gets the same error from a compiled schema and from a DTO class', () => {
  const mistakes = [
    {
      mistake: 'a missing member',
      code: 'missing_member',
      rule: 'is required',
      compiled: ['/intent_uid', authorize({ intent_uid: undefined })],
      dto: ['/reason', revoke({ reason: undefined })],
    },
    {
      mistake: 'a missing nested member',
      code: 'missing_member',
      rule: 'is required',
      compiled: ['/trust/channel', authorize({ trust: {} })],
      dto: ['/billing/id', register({ billing: { method: 'invoice' } })],
    },
    {
      mistake: 'an unknown member',
      rule: 'is not known here; the nearest is `dry_run`',
      compiled: ['/dryrun', authorize({ dryrun: true })],
      dto: ['/dryrun', revoke({ dryrun: true })],
    },
    ...['yes', null, [true], { constructor: 1 }].map((value) => ({
      mistake: `${JSON.stringify(value)} for a boolean`,
      rule: 'must be true or false',
      compiled: ['/dry_run', authorize({ dry_run: value })],
      dto: ['/dry_run', revoke({ dry_run: value })],
    })),
    {
      mistake: 'a number for a text',
      rule: 'must be text',
      compiled: ['/audience', authorize({ audience: 7 })],
      dto: ['/jti', revoke({ jti: 7 })],
    },
    {
      mistake: 'a list for an object',
      rule: 'must be a JSON object',
      compiled: ['/trust', authorize({ trust: [] })],
      dto: ['/billing', register({ billing: [] })],
    },
    {
      mistake: 'a text too long',
      rule: 'must be at most 256 characters long',
      compiled: ['/idempotency_key', authorize({ idempotency_key: 'a'.repeat(257) })],
      dto: ['/jti', revoke({ jti: 'a'.repeat(257) })],
    },
    {
      mistake: 'an empty text',
      rule: 'must not be blank',
      compiled: ['/idempotency_key', authorize({ idempotency_key: '' })],
      dto: ['/reason', revoke({ reason: '' })],
    },
    ...[0, 2e9, 1.5].map((value) => ({
      mistake: `the number ${value}`,
      rule: 'must be a whole number from 1 to \\d+',
      compiled: ['/idempotency_ttl', authorize({ idempotency_ttl: value })],
      dto: ['/version', revoke({ version: value })],
    })),
    ...['pigeon', 7].map((value) => ({
      mistake: `${value} outside an enum`,
      rule: 'must be one of [\\w-]+(, [\\w-]+)+',
      compiled: ['/trust/channel', authorize({ trust: { channel: value } })],
      dto: ['/status', register({ status: value })],
    })),
    ...[[], 'text', 7, null].map((body) => ({
      mistake: `the body ${JSON.stringify(body)}`,
      rule: 'must be a JSON object',
      compiled: ['', withBody(authorize({}), body)],
      dto: ['', withBody(revoke({}), body)],
    })),
  ];

  test.each(mistakes)('$mistake', async ({ code = 'invalid_request', rule, compiled, dto }) => {
    for (const [pointer, request] of [compiled, dto]) {
      const subject = pointer ? `\`${pointer.slice(1)}\`` : 'The body';
      const message = expect.stringMatching(new RegExp(`^${subject} ${rule}\\.$`));
      expect(await authority.admin(...request)).toMatchObject({
        status: 400,
        body: { code, detail: message, errors: [{ pointer, message }] },
      });
    }
  });

  test('a schema that a worker checks gives the hint too', async () => {
    const { body } = await authority.admin('POST', '/v1/trials', { policy: {}, intent_uid: SEARCH, cals: 1 });
    expect(body.detail).toBe('`cals` is not known here; the nearest is `calls`.');
  });
});

describe('a DTO class', () => {
  test('lists every fault, down to the item of a list', async () => {
    const answer = await putIntent({
      tags: ['fine', 7, 'a'.repeat(101)],
      input_parameters: [{ name: 'q', type: 'text', requierd: true }],
      output_parameters: [{ name: 'r', type: 'string' }, []],
    });
    expect(pointersIn(answer).sort()).toEqual([
      '/input_parameters/0/requierd',
      '/input_parameters/0/type',
      '/output_parameters/1',
      '/tags/1',
      '/tags/2',
    ]);
  });

  test.each(['constructor', 'toString', 'hasOwnProperty', 'a/b'])('refuses a member named %s', async (name) => {
    const answer = await putIntent({ [name]: { constructor: 1 }, endpoint: { url: 'https://example.com', [name]: 1 } });
    const pointer = `/${name.replace('/', '~1')}`;
    expect(pointersIn(answer)).toEqual([pointer, `/endpoint${pointer}`]);
  });

  test('passes free-form JSON on untouched, and adds no members', async () => {
    const odd = { constructor: 'a', toString: { prototype: [{ constructor: null }] } };
    const input_parameters = [{ name: 'q', type: 'object', default: odd }];
    const { body } = await putIntent({ input_parameters });
    expect(JSON.stringify(body)).toContain(JSON.stringify(input_parameters));
  });

  test('lists at most 100 faults of a large body', async () => {
    const members = Object.fromEntries(Array.from({ length: 20_000 }, (_, index) => [`m${index}`, 0]));
    expect(pointersIn(await putIntent(members))).toHaveLength(100);
    expect(pointersIn(await putIntent({ input_parameters: Array(50_000).fill({}) }))).toEqual(['/input_parameters']);
  });

  test('finds the wrong item among two million', async () => {
    const keep = [...Array(1_999_999).fill(1), -1];
    const answer = await authority.admin('POST', '/v1/ledger/prunings', {
      before: 1,
      root: `${'A'.repeat(43)}=`,
      keep,
    });
    expect(pointersIn(answer)).toEqual(['/keep/1999999']);
  });
});
