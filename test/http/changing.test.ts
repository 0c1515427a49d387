import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { faultyProxy } from '../client/faulty-proxy.js';
import { Agent, BILLING } from '../support/agent.js';
import { ADMIN_KEY } from '../support/authority.js';
import { permitting, priced, refusal, SEARCH } from '../support/policies.js';
import { run } from '../support/program.js';
import { killAll, startReplicas } from '../support/replicas.js';
import { makeStore, POSTGRES } from '../support/store.js';

const STALE = [412, 'precondition_failed'];
const LIMIT = { amount: '5', currency: 'USD' };
const OPEN = { PAT_ENROLMENT: 'open' };

const serviceOf = (description) => ({
  'service-info': { name: 'Shop', description, service_url: 'https://example.com' },
});
const newUid = () => `example.com:${randomUUID()}:v1`;

// Only one process can open the embedded store, so there both writers use one server.
let store, replicas, authority, other;
beforeAll(async () => {
  store = await makeStore();
  replicas = await startReplicas(store, POSTGRES ? [OPEN, OPEN] : [OPEN]);
  [authority, other = authority] = replicas;
  await authority.addIntent(SEARCH);
  await authority.publish('default', permitting());
});
afterAll(async () => {
  await killAll(replicas ?? []);
  await store.remove();
});

const tagIn = ({ headers }) => headers.get('etag');
const tagOf = async (path) => tagIn(await authority.admin('GET', path));
const ifMatch = (tag) => ({ 'if-match': tag });
const ONLY_IF_NEW = { 'if-none-match': '*' };
const ledgerSize = async () => (await authority.all('/v1/records')).length;

/** Each gives a path that is new, if it can be, and the body of its edit number `n`. */
const RESOURCES = {
  'the service': () => ['/v1/service', (n) => serviceOf(`Edit ${n}.`)],
  'an intent': () => [
    `/v1/intents/${newUid()}`,
    (n) => ({
      intent_name: 'a',
      description: `Edit ${n}.`,
      endpoint: 'https://api.example.com/a',
      input_parameters: { city: { type: 'object', properties: { z: {}, a: {} } } },
    }),
  ],
  'an agent': () => {
    const { path, pem } = new Agent(authority);
    return [path, (n) => ({ public_key: pem, billing: BILLING, credit_limit: LIMIT, attributes: { z: n, a: 1 } })];
  },
};

test.each(Object.keys(RESOURCES))('%s, while missing, meets If-None-Match: * and no If-Match', async (name) => {
  const [path, edit] = RESOURCES[name]();
  for (const tag of ['*', '"gone"'])
    expect(refusal(await authority.admin('PUT', path, edit(0), ifMatch(tag)))).toEqual(STALE);
  const replies = await Promise.all([authority, other].map((to, n) => to.admin('PUT', path, edit(n), ONLY_IF_NEW)));
  expect(replies.map(({ status }) => status).sort()).toEqual([name === 'the service' ? 200 : 201, 412]);
});

describe.each(Object.keys(RESOURCES))('%s', (name) => {
  let path, edit, tag;
  beforeEach(async () => {
    [path, edit] = RESOURCES[name]();
    tag = tagIn(await authority.admin('PUT', path, edit(0)));
  });
  const put = (n, headers) => authority.admin('PUT', path, edit(n), headers);

  test('takes back what its GET gave, on any replica, and records nothing', async () => {
    const size = await ledgerSize();
    const read = await other.admin('GET', path);
    expect([tag, tagIn(read)]).toEqual([expect.stringMatching(/^"[\w-]+"$/), tag]);
    for (const headers of [{}, ifMatch(tag)]) {
      const reply = await other.admin('PUT', path, read.text, headers);
      expect([reply.status, tagIn(reply), reply.body]).toEqual([200, tag, read.body]);
    }
    expect(await ledgerSize()).toBe(size);
  });

  test('refuses a stale tag, and keeps the change that came first', async () => {
    const first = await put(1, ifMatch(tag));
    const second = await put(2, ifMatch(tag));
    expect([first.status, ...refusal(second)]).toEqual([200, ...STALE]);
    expect(second.body.detail).toMatch(/changed since you read it/);
    expect(await authority.must('GET', path)).toEqual(first.body);
  });

  test('lets exactly one of many writers with the same tag win', async () => {
    for (let round = 1; round <= 5; round++) {
      const headers = ifMatch(await tagOf(path));
      const replies = await Promise.all(
        Array.from({ length: 8 }, (_, n) =>
          (n % 2 ? other : authority).admin('PUT', path, edit(10 * round + n), headers),
        ),
      );
      expect(replies.map(({ status }) => status).sort()).toEqual([200, ...Array(7).fill(412)]);
      expect(await tagOf(path)).toBe(tagIn(replies.find(({ status }) => status === 200)));
    }
  });

  test('reads conditions as RFC 9110 does', async () => {
    for (const header of ['*', `"a,b", W/"c",${tag}`]) expect((await put(0, ifMatch(header))).status).toBe(200);
    for (const header of ['', tag.slice(1, -1), '"a,*,b"', `W/${tag}`])
      expect([header, ...refusal(await put(1, ifMatch(header)))]).toEqual([header, ...STALE]);
    expect((await put(1, ifMatch(`W/${tag}`))).body.detail).toMatch(/proxy/);
    expect(refusal(await put(1, { 'if-none-match': `W/${tag}` }))).toEqual(STALE);
    expect(refusal(await put(1, { 'if-none-match': 'unquoted' }))).toEqual([400, 'malformed']);

    const get = (headers) => authority.admin('GET', path, undefined, headers);
    const unchanged = await get({ 'if-none-match': `W/${tag}` });
    expect([unchanged.status, unchanged.text, tagIn(unchanged)]).toEqual([304, '', tag]);
    expect([(await get({ 'if-none-match': '"old"' })).status, (await get(ifMatch('"old"'))).status]).toEqual([
      200, 412,
    ]);
  });
});

describe('intents', () => {
  const BARE = { intent_name: 'a', description: 'Does a.' };
  async function stored(more = {}) {
    const path = `/v1/intents/${newUid()}`;
    return [path, tagIn(await authority.admin('PUT', path, { ...BARE, ...more }))];
  }

  test('a stale DELETE removes nothing, and a stale PUT brings nothing back', async () => {
    const [path, old] = await stored();
    const tag = tagIn(await other.admin('PUT', path, { ...BARE, tool: 'a' }));
    const remove = (sent) => authority.admin('DELETE', path, undefined, ifMatch(sent));
    expect([(await remove(old)).status, (await remove(tag)).status, (await remove(tag)).status]).toEqual([
      412, 204, 412,
    ]);
    const reply = await other.admin('PUT', path, BARE, ifMatch(tag));
    expect([reply.status, reply.body.detail]).toEqual([412, expect.stringContaining('removed')]);
    expect((await authority.admin('GET', path)).status).toBe(404);
  });

  test('an imported one takes back its GET, and an import that changes it changes its tag', async () => {
    const document = readFileSync('test/cli/samples/pets.yaml', 'utf8');
    const importing = (server) =>
      authority.must('POST', `/v1/intents/import?namespace=pets&server=${server}`, document);
    const paths = (await importing('https://a.example.com')).created.map(
      ({ intent_uid }) => `/v1/intents/${intent_uid}`,
    );
    const [size, tag] = [await ledgerSize(), await tagOf(paths[0])];
    for (const path of paths) await authority.must('PUT', path, await authority.must('GET', path));
    expect(await ledgerSize()).toBe(size);
    await importing('https://b.example.com');
    expect(await tagOf(paths[0])).not.toBe(tag);
  });

  test('settings that go by omission are named', async () => {
    const [path] = await stored({ endpoint: 'https://example.com/a', tool: 'a', upstream: 'https://in.example.com' });
    expect((await authority.must('PUT', path, BARE)).warnings.join()).toMatch(/endpoint.*tool.*upstream/);
  });
});

describe('agents', () => {
  const TERMS = {
    status: 'suspended',
    policies: ['strict'],
    groups: ['https://example.com/barred'],
    attributes: { spatial: 'DE' },
    billing: BILLING,
    credit_limit: LIMIT,
  };

  test('a PUT keeps a credit limit that it leaves out, with a new key too, and `null` removes it', async () => {
    const { path } = await Agent.registered(authority, TERMS);
    const public_key = new Agent(authority).pem;
    expect(await authority.must('PUT', path, { public_key })).toMatchObject({ credit_limit: LIMIT, groups: [] });
    expect(await authority.must('PUT', path, { public_key, credit_limit: null })).toMatchObject({ credit_limit: null });
  });

  test('a credit limit still stops calls after a PUT that does not name it', async () => {
    const agent = await Agent.under(authority, permitting({ duty: [priced('5')] }), { credit_limit: LIMIT });
    await authority.must('PUT', agent.path, { public_key: agent.pem, billing: agent.record.billing });
    expect([(await agent.call(SEARCH)).allowed, (await agent.call(SEARCH)).code]).toEqual([true, 'UIM-AUZ-007']);
  });

  test('its tag follows its status and its key, and not its traffic', async () => {
    const agent = await Agent.under(authority, permitting({ duty: [priced('1')] }));
    const tags = [await tagOf(agent.path)];
    expect((await agent.call(SEARCH)).allowed).toBe(true);
    await authority.must('POST', `${agent.path}/payments`, { ...LIMIT, reference: randomUUID() });
    await authority.must('POST', `${agent.path}/tokens`, {});
    expect(await tagOf(agent.path)).toBe(tags[0]);

    for (const change of [{ status: 'suspended' }, { public_key: new Agent(authority).pem }])
      tags.push(tagIn(await authority.admin('PATCH', agent.path, change, ifMatch(tags.at(-1)))));
    await authority.revoke({ key_thumbprint: (await authority.must('GET', agent.path)).key_thumbprint });
    tags.push(await tagOf(agent.path));
    expect(new Set(tags.filter(Boolean)).size).toBe(4);
    expect(refusal(await other.admin('PATCH', agent.path, { status: 'active' }, ifMatch(tags[0])))).toEqual(STALE);
    const revoked = await authority.must('GET', agent.path);
    expect(await authority.must('PUT', agent.path, { ...revoked, key_revoked: false })).toEqual(revoked);
  });

  test("another agent's body is refused", async () => {
    const { record } = await Agent.registered(authority);
    const { status, body } = await authority.admin('PUT', '/v1/agents/somebody-else', record);
    expect([status, body.errors[0].pointer]).toEqual([400, '/id']);
  });

  /** It enrolled itself, and now waits because the policy names it. */
  async function waitingAgent() {
    await authority.publish('default', permitting());
    const agent = new Agent(authority, { id: `https://agents.example/${randomUUID()}` });
    await agent.token();
    await authority.publish('default', permitting({ assignee: agent.id }));
    expect(refusal(await agent.apply())).toEqual([403, 'UIM-POL-010']);
    const read = await authority.admin('GET', agent.path);
    return { agent, read, approval: `/v1/enrolments/${read.body.key_thumbprint}/approval` };
  }

  test('sending its GET back does not approve one that enrolled itself; approval takes its tag', async () => {
    const { agent, read, approval } = await waitingAgent();
    expect(tagIn(await authority.admin('PUT', agent.path, read.body))).toBe(tagIn(read));
    expect(refusal(await authority.admin('POST', approval, {}, ifMatch('"old"')))).toEqual(STALE);
    expect(refusal(await agent.apply())).toEqual([403, 'UIM-POL-010']);
    const approved = await authority.admin('POST', approval, {}, ifMatch(tagIn(read)));
    expect([approved.body.self_enrolled, tagIn(approved)]).toEqual([false, await tagOf(agent.path)]);
    expect((await agent.apply()).status).toBe(200);
  });

  test('a PATCH ends its request, so that no late approval undoes it', async () => {
    const { agent, approval } = await waitingAgent();
    await authority.must('PATCH', agent.path, { credit_limit: LIMIT });
    expect((await authority.admin('POST', approval, { credit_limit: null })).status).toBe(404);
  });
});

describe('the command line', () => {
  let proxy;
  beforeAll(async () => (proxy = await faultyProxy(authority.url)));
  afterAll(() => proxy.stop());
  const command = (...args) => run(args, { PAT_URL: proxy.url, PAT_API_KEY: ADMIN_KEY });

  test.each([
    ['the service', () => ['service', 'set', '--name', 'Mine']],
    ['an intent', (path) => ['intent', 'set', path.split('/').at(-1), '--tool', 'Mine']],
  ])('does not undo a change to %s that comes between its read and its write', async (name, argsFor) => {
    const [path, edit] = RESOURCES[name]();
    await authority.must('PUT', path, edit(0));
    proxy.once(path.replaceAll(':', '%3A'), () => authority.must('PUT', path, edit(1)));
    const { code, stderr } = await command(...argsFor(path));
    expect([code, stderr]).toEqual([1, expect.stringContaining('changed since you read it')]);
    expect((await command(...argsFor(path))).code).toBe(0);
    const { text } = await authority.admin('GET', path);
    expect([text.includes('Edit 1.'), text.includes('Mine')]).toEqual([true, true]);
  });

  test('does not replace an agent that is added between its look and its write', async () => {
    const [mine, theirs] = [new Agent(authority, { id: 'raced' }), new Agent(authority, { id: 'raced' })];
    const file = join(store.folder, 'raced.pub');
    writeFileSync(file, mine.pem);
    proxy.once(mine.path, () => authority.must('PUT', mine.path, { public_key: theirs.pem }));
    const { code, stderr } = await command('agent', 'add', 'raced', '--public-key', file);
    expect([code, stderr]).toEqual([1, expect.stringContaining('exists already')]);
  });
});

test('the OpenAPI document shows the conditions, the tag and 412', async () => {
  const { paths } = (await authority.request('GET', '/openapi.json')).body;
  for (const path of ['/v1/service', '/v1/intents/{uid}', '/v1/agents/{id}']) {
    for (const [method, { parameters, responses }] of Object.entries(paths[path])) {
      expect(parameters.map(({ name }) => name)).toEqual(expect.arrayContaining(['If-Match', 'If-None-Match']));
      expect(responses).toHaveProperty('412');
      if (method !== 'delete') expect(responses[200].headers).toHaveProperty('ETag');
    }
  }
});

test('the ledger of all this verifies', async () => {
  expect(await authority.verify()).toMatchObject({ code: 0 });
});
