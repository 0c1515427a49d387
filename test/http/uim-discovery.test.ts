import { createPublicKey } from 'node:crypto';
import { jwtVerify } from 'jose';
import { REFUSALS } from '../../src/lib/refusal.js';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { exampleBackend } from '../support/backend.js';
import { atMost, DETAILS, policyOf, priced, refusal, SEARCH } from '../support/policies.js';

const [BOOK, HIDDEN] = ['travel.example:book:v1', 'travel.example:cancel:v1'];
let authority, backend;
const get = (path, headers = {}) => authority.request('GET', path, undefined, undefined, headers);
const found = async (query) => (await get(`/uim/intents/search?${query}`)).body.intents.map((one) => one.intent_uid);

const terms = (price) =>
  policyOf({
    permission: [
      { action: 'execute', target: SEARCH, constraint: [atMost(100, 'hour')] },
      { action: 'execute', target: DETAILS, duty: [priced(price)] },
      { action: 'execute', target: BOOK, constraint: [atMost(5, 'day')] },
      { action: 'execute', target: BOOK, duty: [priced('2')] },
      { action: 'execute', target: HIDDEN, assignee: 'https://example.com/partner', duty: [priced('9')] },
    ],
  });

beforeAll(async () => {
  authority = await Authority.start();
  backend = await exampleBackend(authority);
  await authority.addIntent(SEARCH, {
    intent_name: 'SearchProperty',
    description: 'Finds homes to rent.',
    tags: ['Real estate', 'search'],
    input_parameters: { location: { type: 'string', required: true }, max_price: { type: 'integer' } },
    upstream: `${backend.url}/search`,
  });
  await authority.addIntent(DETAILS, {
    description: 'Describes one of the properties that a search found.',
    tags: ['real estate'],
    input_parameters: { id: { type: 'string', required: true } },
    endpoint: { url: 'https://api.example.com/homes/{id}', method: 'GET' },
    upstream: `${backend.url}/properties/{id}`,
  });
  await authority.addIntent(BOOK, { description: 'Books a flight.', endpoint: undefined });
  await authority.addIntent(HIDDEN, { description: 'Cancels a flight.' });
  await authority.publish('default', terms('0.01'));
});
afterAll(async () => {
  backend.stop();
  await authority.stop();
});

test('an agent discovers, signs, calls the example backend and is billed', async () => {
  const { body: description } = await get('/agents.json');
  const agent = await Agent.registered(authority, {}, { alg: 'RS256' });
  const policy = await (await fetch(description['uim-policy-file'])).json();
  agent.pat = (await agent.present(await agent.sign(policy))).body['uim-pat'];
  await jwtVerify(agent.pat, createPublicKey(Buffer.from(description['uim-public-key'], 'base64url')));

  const path = description['uim-api-execute'].replace(authority.url, '');
  const run = (intent_uid, parameters) => authority.request('POST', path, { intent_uid, parameters }, agent.pat);
  const { body: homes } = await run(SEARCH, { location: 'New York', max_price: '3000' });
  expect(homes).toMatchObject({ total_results: 1, properties: [{ property_id: '123' }] });
  expect((await run(DETAILS, { id: '123' })).body.property_details.name).toBe('Corner loft');
  const { totals } = await authority.must('GET', `/v1/statements?agent_id=${agent.id}`);
  expect(totals).toMatchObject([{ amount: '0.01', currency: 'USD' }]);

  const direct = await fetch(`${backend.url}/properties/123`, { headers: { 'x-pat-assertion': agent.pat } });
  expect(direct.status).toBe(401);
});

test('agents.json quotes the default policy for a stranger, and follows each change', async () => {
  const quotes = ({ body }) => body.intents.map((one) => [one.intent_uid, one.rate_limit, one.price, one.price_varies]);
  const first = await get('/agents.json');
  expect(quotes(first)).toEqual([
    [DETAILS, undefined, '0.01 USD', undefined],
    [SEARCH, '100/hour', undefined, undefined],
    [BOOK, undefined, '2 USD', true],
    [HIDDEN, undefined, undefined, undefined],
  ]);
  const unlessSame = { 'if-none-match': first.headers.get('etag') };
  expect((await get('/agents.json', unlessSame)).status).toBe(304);

  await authority.publish('default', terms('0.02'));
  expect(quotes(await get('/agents.json', unlessSame))[0][2]).toBe('0.02 USD');
  const service = {
    'service-info': { name: 'Homes', description: 'Homes.', service_url: 'https://homes.example' },
    'uim-license': 'https://homes.example/license',
    'uim-compliance': { standards: ['GDPR'] },
  };
  await authority.must('PUT', '/v1/service', service);
  expect((await get('/agents.json')).body).toMatchObject(service);
  const { zone } = await authority.must('GET', '/v1/service/dns');
  expect(zone).toContain(`_uim.homes.example. IN TXT "uim-agents=${authority.url}/agents.json"\n`);
  expect(zone).toContain('\nhomes.example. IN TXT "uim-license=https://homes.example/license"\n');
});

test.each(['/agents.json', '/api/intents/search', `/api/intents/${DETAILS}`])('%s hides the upstream', async (path) => {
  const { text } = await get(path);
  expect(text).toContain('https://api.example.com/homes/%7Bid%7D');
  expect(text).not.toContain(backend.url);
});

test.each([
  ['query=properties', [SEARCH, DETAILS]],
  ['query=SearchProperty', [SEARCH]],
  ['query=flights+-cancel', [BOOK]],
  ["query='%3B+!(%26+%5C", []],
  ['description=searching', [DETAILS]],
  ['intent_name=PROPERTY', [SEARCH]],
  ['intent_name=%25', []],
  [`uid=${BOOK}`, [BOOK]],
  ['namespace=Travel.example', [BOOK, HIDDEN]],
  ['tags=REAL+ESTATE', [DETAILS, SEARCH]],
  ['tags=real+estate,+search,', [SEARCH]],
  ['service_name=home&query=&tags=search', [SEARCH]],
  ['service_name=other', []],
])('search with %s', async (query, uids) => {
  expect(await found(query)).toEqual(uids);
});

test('search is paged, in the body and in headers', async () => {
  const { body, headers } = await get('/uim/intents/search?page=2&page_size=3');
  expect(body.pagination).toEqual({ total_results: 4, total_pages: 2, current_page: 2, page_size: 3 });
  expect(body.intents).toMatchObject([{ intent_uid: HIDDEN }]);
  const names = ['x-total-count', 'x-total-pages', 'x-current-page', 'x-page-size'];
  expect(names.map((name) => headers.get(name))).toEqual(['4', '2', '2', '3']);
  expect((await get('/uim/intents/search?page=9')).body).toMatchObject({
    intents: [],
    pagination: { total_results: 4 },
  });
  expect(refusal(await get('/uim/intents/search?page_size=101'))).toEqual([400, 'UIM-VAL-002']);
});

test('search and agents.json follow an edit and a removal', async () => {
  const uid = 'example.com:passing:v1';
  await authority.addIntent(uid, { description: 'Sells bicycles.' });
  await authority.addIntent(uid, { description: 'Sells boats.' });
  expect([await found('query=bicycle'), await found('query=boat')]).toEqual([[], [uid]]);
  expect((await get('/agents.json')).text).toContain(uid);
  await authority.must('DELETE', `/v1/intents/${uid}`);
  expect((await get('/uim/intents/search?query=boat')).body.pagination.total_results).toBe(0);
  expect((await get('/agents.json')).text).not.toContain(uid);
  expect(refusal(await get(`/uim/intents/${uid}`))).toEqual([404, 'UIM-INT-001']);
});

test('a refusal echoes the request id and links to a page, which every code has', async () => {
  const { body, headers } = await authority.request('POST', '/uim/execute', {}, undefined, { 'uim-request-id': 'r-1' });
  expect([headers.get('uim-request-id'), body.error.help_url]).toEqual([
    'r-1',
    `${authority.url}/uim/errors/UIM-AUT-003`,
  ]);
  for (const { uim, title } of Object.values(REFUSALS)) expect((await get(`/uim/errors/${uim}`)).text).toContain(title);
  expect(refusal(await get('/uim/errors/constructor'))).toEqual([404, 'UIM-RES-001']);
});
