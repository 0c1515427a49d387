import { randomUUID } from 'node:crypto';
import { decodeJwt, SignJWT } from 'jose';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { recordingBackend } from '../support/backend.js';
import { permitting, priced, SEARCH } from '../support/policies.js';
import { intentRequest, send } from '../support/uai.js';

/** Routes that take a body and store nothing. */
const ASKING = /\/(evaluate|evaluations?|validate|review|trials|replay)$/;
/** Second names of a route below, the same check as another gateway's, and what needs a restored store. */
const ELSEWHERE = /^\/api\/|^\/gateways\/(?!nginx)|\/resumption$/;

let authority, backend;
beforeAll(async () => {
  // The embedded store always has one connection.
  [authority, backend] = [await Authority.start({ PAT_DATABASE_POOL: '1' }), await recordingBackend()];
  await authority.addIntent(SEARCH, { endpoint: { url: `${backend.url}/search`, method: 'GET' } });
  await authority.publish('default', permitting());
});
afterAll(async () => {
  backend.stop();
  await authority.stop();
});

const customer = (duty = priced('1')) => Agent.under(authority, permitting({ duty: [duty] }));
const owing = async () => {
  const agent = await customer({ action: 'attribute' });
  return { agent, id: (await agent.call(SEARCH)).duties[0].id };
};
const pending = async () => (await new Agent(authority).apply()).body.error.details.key_thumbprint;
const newKey = async () => (await authority.must('POST', '/v1/api-keys', { name: 'A test', role: 'enforcer' })).key;

/** Each gives the reply to the last request of its story. */
const WRITES = [
  () =>
    authority.admin('PUT', '/v1/service', {
      'service-info': { name: 'Shop', description: 'A shop.', service_url: 'https://example.com' },
    }),
  async () => {
    const uid = `example.com:${randomUUID()}:v1`;
    await authority.addIntent(uid);
    return authority.admin('DELETE', `/v1/intents/${uid}`);
  },
  () =>
    authority.admin('POST', '/v1/intents/import', {
      openapi: '3.1.0',
      servers: [{ url: 'https://pets.example.com' }],
      paths: { '/pets': { get: { operationId: 'pets', summary: 'Lists pets.' } } },
    }),
  async () => {
    const { policyName } = await customer();
    await authority.publish(policyName, permitting(), '?grace=P7D');
    return authority.admin('PATCH', `/v1/policies/${policyName}/versions/1`, { ends_at: new Date().toISOString() });
  },
  async () =>
    authority.admin('POST', '/v1/authorize/batch', { calls: [{ token: (await customer()).pat, intent_uid: SEARCH }] }),
  async () => authority.admin('PATCH', (await customer()).path, { groups: ['urn:example:staff'] }),
  async () => authority.admin('POST', `/v1/enrolments/${await pending()}/approval`),
  async () => authority.admin('DELETE', `/v1/enrolments/${await pending()}`),
  async () => authority.admin('POST', `${(await customer()).path}/tokens`),
  async () =>
    authority.admin('POST', `${(await customer()).path}/payments`, { amount: '1', currency: 'USD', reference: 'a' }),
  async () =>
    authority.admin('POST', '/v1/outcomes', {
      record: (await (await customer()).call(SEARCH)).record,
      outcome: 'failed',
    }),
  async () => authority.admin('POST', '/v1/revocations', { agent_id: (await customer()).id, reason: 'A test.' }),
  async () => authority.admin('POST', `/v1/duties/${(await owing()).id}/fulfilments`, {}),
  () => owing().then(({ agent, id }) => authority.request('POST', `/pat/duties/${id}`, {}, agent.pat)),
  async () => authority.request('POST', '/pat/renew', undefined, (await customer()).pat),
  async () => authority.request('POST', '/uim/execute', { intent_uid: SEARCH, parameters: {} }, (await customer()).pat),
  ...['sync', 'async'].map((mode) => async () => {
    const agent = await customer();
    return send(agent, intentRequest(agent.id, SEARCH, { delivery: { mode } }));
  }),
  async () => {
    const agent = await customer();
    const token = (await agent.oauthToken()).body.access_token;
    expect((await authority.form('/oauth/introspect', { token, ...(await agent.assertion()) })).body.active).toBe(true);
    return authority.form('/oauth/revoke', { token, ...(await agent.assertion()) });
  },
  async () =>
    authority.request('POST', '/gateways/nginx', undefined, (await customer()).pat, {
      'x-pat-key': await newKey(),
      'x-original-method': 'GET',
      'x-original-host': new URL(backend.url).host,
      'x-original-uri': '/search',
    }),
  async () => {
    const { id } = (await authority.request('GET', '/v1/api-keys/current', undefined, await newKey())).body;
    return authority.admin('DELETE', `/v1/api-keys/${id}`);
  },
  async () => authority.admin('DELETE', `/v1/signing-keys/${(await authority.must('POST', '/v1/signing-keys')).kid}`),
  async () => {
    const [, , root] = (await authority.must('GET', '/v1/ledger/checkpoint?size=3')).split('\n');
    return authority.admin('POST', '/v1/ledger/prunings', { before: 3, root, keep: [] });
  },
];

test('every route that writes runs beside all the others on one connection', async () => {
  const sent = [];
  const request = authority.request.bind(authority);
  authority.request = (method, path, ...rest) => sent.push(`${method} ${path}`) && request(method, path, ...rest);
  for (let round = 0; round < 3; round++) {
    const replies = await Promise.all(WRITES.map((write) => write()));
    expect(replies.filter(({ status }) => status >= 300).map(({ text }) => text)).toEqual([]);
  }

  const { paths } = await authority.must('GET', '/openapi.json');
  const writing = Object.entries(paths)
    .filter(([path]) => !ASKING.test(path) && !ELSEWHERE.test(path))
    .flatMap(([path, methods]) =>
      (path.startsWith('/gateways') ? ['post'] : Object.keys(methods))
        .filter((method) => method !== 'get')
        .map((method) => `${method} ${path}`),
    );
  const wasSent = (route) =>
    sent.some((line) => new RegExp(`^${route.replaceAll(/{\w+}/g, '[^/]+')}$`, 'i').test(line));
  expect(writing.filter((route) => !wasSent(route))).toEqual([]);
});

test('a token with no `kid`, or an assertion with no `sub` or `jti`, matches no row', async () => {
  const agent = await customer();
  const token = await new SignJWT(decodeJwt(agent.pat))
    .setProtectedHeader({ alg: 'ES256', typ: 'JWT' })
    .sign(agent.privateKey);
  expect((await authority.authorize(token, SEARCH)).code).toBe('UIM-AUT-001');
  for (const claim of ['sub', 'jti'])
    expect((await agent.oauthToken({}, { [claim]: undefined })).body.error).toBe('invalid_client');
});
