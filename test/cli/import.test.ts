import { readFileSync } from 'node:fs';
import { convert } from '../../src/domain/catalog/import/convert.js';
import { Authority } from '../support/authority.js';
import { permitting, refusal } from '../support/policies.js';

const PETS = readFileSync('test/cli/samples/pets.yaml', 'utf8');

const api = (paths, more = {}) =>
  JSON.stringify({ openapi: '3.1.0', servers: [{ url: 'https://api.example.com' }], paths, ...more });
const taking = (schema, type = 'application/json') => ({ requestBody: { content: { [type]: { schema } } } });
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const only = (operation, method = 'post', more = {}) => convert(api({ '/a': { [method]: operation } }, more)).drafts[0];
const uids = (items) => items.map(({ intent_uid }) => intent_uid);

describe('the converter', () => {
  test('follows servers, variables, references and cycles', () => {
    const { drafts, skipped } = convert(PETS);
    const [list, add, remove] = drafts.map(({ body }) => body);
    expect(list).toMatchObject({
      intent_uid: 'eu.example.com:listPets:v1',
      endpoint: { method: 'GET', url: 'https://eu.example.com/v2/pets' },
      input_parameters: [{ name: 'limit', type: 'integer', minimum: 1, maximum: 100, default: 20 }],
      output_parameters: [{ name: 'result', items: { properties: { mother: { type: 'object' } } } }],
    });
    expect(add.endpoint.url).toBe('https://eu.example.com/v2/pets?shop={shop}');
    expect(add.input_parameters).toMatchObject([
      { name: 'shop', required: true },
      { name: 'name', required: true, maxLength: 40 },
      { name: 'born', format: 'date', default: '2020-01-31' },
      { name: 'mother', type: 'object' },
    ]);
    expect(remove.intent_name).toBe('delete-pets-by-id');
    expect(remove.input_parameters).toEqual([{ name: 'id', type: 'integer', required: true }]);
    expect(drafts[0].warnings).toEqual([expect.stringContaining('`X-Trace` is left out')]);
    expect(skipped).toEqual([{ source: 'HEAD /pets', reason: expect.stringContaining('GET, POST') }]);
  });

  test('names operations that clash by their routes, in any order', () => {
    const paths = Object.entries({ '/a': { get: { operationId: 'x' } }, '/b': { get: { operationId: 'x' } } });
    const names = (entries) => convert(api(Object.fromEntries(entries))).drafts.map(({ body }) => body.intent_name);
    expect(new Set(names(paths)).size).toBe(2);
    expect(names(paths.toReversed())).toEqual(names(paths).toReversed());
  });

  test.each([
    ['/api', 'https://a.example.com', 'https://a.example.com/api/a'],
    ['/api', 'https://a.example.com/v2/', 'https://a.example.com/v2/a'],
    ['https://{unset}/v1', 'https://a.example.com', 'https://a.example.com/a'],
  ])('places the server %s at %s', (url, server, expected) => {
    expect(convert(api({ '/a': { get: {} } }, { servers: [{ url }] }), { server }).drafts[0].body.endpoint.url).toBe(
      expected,
    );
  });

  test('reads the ways of 3.1, and allows the members of every choice', () => {
    const oneOf = ['cat', 'dog'].map((kind) => ({
      required: [kind],
      properties: { kind: { const: kind }, [kind]: {} },
    }));
    const properties = { a: { anyOf: [{ type: 'integer' }, { type: 'null' }] }, b: { type: ['string', 'null'] } };
    expect(only(taking({ oneOf, properties, required: ['b'] })).body.input_parameters).toEqual([
      ...['kind', 'cat', 'dog'].map((name) => ({ name, type: 'any' })),
      { name: 'a', type: 'integer' },
      { name: 'b', type: 'any', required: true },
    ]);
  });

  test.each([
    ['post', taking({ type: 'array' }), 'not an object'],
    ['post', taking({}, 'multipart/form-data'), 'Only JSON and forms'],
    ['get', taking({ properties: { a: {} } }), 'without one'],
    ['post', { parameters: [{ name: 'a', in: 'query' }] }, 'only a required one'],
    [
      'post',
      { parameters: [{ name: 'a', in: 'query', required: true }], ...taking({ properties: { a: {} } }) },
      'same name',
    ],
    ['post', taking({ properties: { a: { pattern: '(?=a)' } } }), 'look-around'],
    ['post', taking({ properties: { a: { type: 'integer', default: 'x' } } }), 'The `default` of `a`'],
    ['post', taking({ properties: { a: { multipleOf: 2 } } }), 'must check `multipleOf`'],
    ['post', taking({ properties: { a: { $ref: 'other.yaml#/A' } } }), 'another file'],
    ['patch', taking({ properties: { a: { default: 1 } } }), 'A PATCH sends only'],
    ['get', { parameters: [{ name: 'a', in: 'query', explode: false, schema: { type: 'array' } }] }, 'each item'],
    ['get', { description: 'a'.repeat(5000) }, 'is cut'],
  ])('says what it leaves out of %s %#', (method, operation, warning) => {
    const { body, warnings } = only(operation, method);
    expect(warnings).toEqual([expect.stringContaining(warning)]);
    expect(JSON.stringify(body)).not.toMatch(/"(?:default|pattern)"/);
  });

  test.each([
    ['https://example.com/a.yaml', 'another file'],
    ['#/components/constructor', 'names nothing'],
    ['#/components/loop', 'never leads'],
  ])('skips an operation whose parameter is at %s', ($ref, reason) => {
    const components = { loop: { $ref: '#/components/loop' } };
    const { drafts, skipped } = convert(api({ '/a': { get: { parameters: [{ $ref }] }, put: {} } }, { components }));
    expect(skipped).toEqual([{ source: 'GET /a', reason: expect.stringContaining(reason) }]);
    expect(drafts).toHaveLength(1);
  });

  const laughs = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`);
  const many = (count, value) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`/p${n}`, value]));
  const wide = { properties: many(200, { description: 'a'.repeat(4000) }) };

  test.each([
    ['an alias bomb', ['a0: &a0 [x]', ...laughs].join('\n'), 'aliases repeat too much'],
    ['an alias inside itself', 'a: &a [*a]', /alias/],
    [
      'a reference bomb',
      api(many(4000, { post: taking(ref('A')) }), { components: { schemas: { A: wide } } }),
      'grows too large',
    ],
    ['too many operations', api(many(5001, { get: {} })), 'more than 5000'],
    ['a repeated key', '{"openapi": "3.0.0",\n"paths": {}, "paths": {}}', 'line 2'],
    ['a comment in JSON', '{"openapi": "3.0.0", // ours\n"paths": {}}', 'JSON has no comments'],
    ['Swagger', 'swagger: "2.0"', 'Convert it'],
    ['another document', '[1]', 'neither'],
    ['nothing', '', 'empty'],
  ])('refuses %s', (_, text, message) => {
    expect(() => convert(text)).toThrow(message);
  });
});

describe('POST /v1/intents/import', () => {
  let authority;
  beforeAll(async () => (authority = await Authority.start()));
  afterAll(() => authority.stop());

  const send = (text, query = '') => authority.admin('POST', `/v1/intents/import?${query}`, text);
  const stored = (uid) => authority.must('GET', `/v1/intents/${uid}`);
  const LIST = 'eu.example.com:listPets:v1';

  test('a dry run says what an import then does', async () => {
    const dry = await send(PETS, 'dry_run=true');
    expect(await authority.all('/v1/intents')).toEqual([]);
    expect((await send(PETS)).body).toEqual({ ...dry.body, dry_run: false });
    expect(uids(await authority.all('/v1/intents'))).toEqual(uids(dry.body.created).sort());
    expect(dry.body.created).toHaveLength(3);
  });

  test('importing again keeps what the owner set, and records only changes', async () => {
    const set = { action: 'read', part_of: ['urn:pets'], tool: 'pets', upstream: 'https://inside.example.com/pets' };
    await authority.must('PUT', `/v1/intents/${LIST}`, { ...(await stored(LIST)), ...set });
    const records = await authority.all('/v1/records');
    expect((await send(PETS)).body.unchanged).toHaveLength(3);
    expect(uids((await send(PETS.replace('List the', 'Show the'))).body.changed)).toEqual([LIST]);
    expect(await stored(LIST)).toMatchObject({ ...set, description: "Show the café's pets" });
    expect(await authority.all('/v1/records')).toHaveLength(records.length + 1);
  });

  test('a renamed operation does not get a second intent on its route', async () => {
    const { body } = await send(PETS.replace('addPet', 'createPet'));
    expect(body.created).toEqual([]);
    expect(body.skipped).toContainEqual({ source: 'POST /pets', reason: expect.stringContaining(':addPet:') });
  });

  test('nothing is stored if a prohibition would lose its target', async () => {
    const prohibition = [{ action: 'use', target: 'https://eu.example.com/v2/pets' }];
    await authority.publish('default', permitting({}, { prohibition }));
    const before = await authority.all('/v1/intents');
    const reply = await send(PETS, 'namespace=eu.example.com&server=https://new.example.com');
    expect(refusal(reply)).toEqual([409, 'conflict']);
    expect(await authority.all('/v1/intents')).toEqual(before);
  });

  test("the service's own agents.json changes nothing", async () => {
    await authority.addIntent('example.com:tool:v1', { endpoint: undefined });
    const { body } = await send((await authority.request('GET', '/agents.json')).text);
    expect(body).toMatchObject({ format: 'agents.json', created: [], changed: [], skipped: [] });
    expect(body.unchanged).toHaveLength(4);
  });

  test('an agents.json is checked intent by intent', async () => {
    const good = { intent_uid: 'a.example:find:v2', intent_name: 'Find', description: 'Finds.', endpoint: '/find' };
    const intents = [
      { ...good, price: '1 USD', input_parameters: { q: { type: 'string' } } },
      good,
      { ...good, intent_uid: 'a.example:b:v1', action: 'dance' },
      { ...good, intent_uid: 'a.example:c:v1', description: 'a\0b' },
      7,
    ];
    const { body } = await send({ intents }, 'namespace=b.example&server=https://b.example.com');
    expect(body.created).toMatchObject([
      {
        intent_uid: 'b.example:find:v2',
        endpoint: { url: 'https://b.example.com/find' },
        warnings: [expect.stringContaining('`price`')],
      },
    ]);
    expect(body.skipped.map(({ reason }) => reason)).toEqual(
      ['same UID', 'dance', 'NUL', 'is required'].map((text) => expect.stringContaining(text)),
    );
  });

  test('refuses a document with no server, and all but an admin', async () => {
    const { status, body } = await send(api({ '/a': { get: {} } }, { servers: [] }));
    expect([status, body.detail]).toEqual([400, expect.stringContaining('Give `server`')]);
    const { key } = await authority.must('POST', '/v1/api-keys', { name: 'reader', role: 'auditor' });
    expect((await authority.request('POST', '/v1/intents/import', PETS, key)).status).toBe(403);
  });

  test('the ledger still replays', async () => {
    expect(await authority.command('check')).toMatchObject({ code: 0, ok: true });
  });
});
