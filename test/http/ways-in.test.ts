// A bad token must be refused wherever a token is taken. A check that is missing on one path is a classic fault.
import { setTimeout } from 'node:timers/promises';
import { decodeJwt } from 'jose';
import { enforcerKey, GUARDED, guardedServers } from '../client/guarded-servers.js';
import { described, send as sendRaw } from '../gateways/shop.js';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { recordingBackend } from '../support/backend.js';
import { atMost, DETAILS, permitting, refusal, SEARCH } from '../support/policies.js';
import { intentRequest, keyless, send } from '../support/uai.js';

let authority, backend, guards, key;
const tokens = {};

const signedUp = () => Agent.under(authority, permitting({ constraint: [atMost(100, 'year')] }));

beforeAll(async () => {
  [authority, backend] = await Promise.all([Authority.start(), recordingBackend()]);
  await authority.addIntent(SEARCH, { endpoint: { url: `${backend.url}/search`, method: 'POST' } });
  await authority.addIntent(DETAILS);
  guards = await guardedServers(authority, SEARCH);
  key = await enforcerKey(authority);

  const agent = await signedUp();
  tokens.good = agent.pat;
  tokens.expired = (await authority.must('POST', `${agent.path}/tokens`, { ttl: 1 }))['uim-pat'];
  tokens.revoked = await agent.token();
  await authority.revoke({ jti: decodeJwt(tokens.revoked).jti });
  tokens['out of scope'] = await agent.token({}, { scope: [`${DETAILS}:execute`] });
  tokens['for another audience'] = (
    await agent.oauthToken({ resource: 'https://api.example.com/details' })
  ).body.access_token;
  const spender = await Agent.under(authority, permitting({ constraint: [atMost(1, 'year')] }));
  await spender.call(SEARCH);
  tokens['over its limit'] = spender.pat;
  await setTimeout(1000);
});
afterAll(async () => {
  guards.stop();
  backend.stop();
  await authority.stop();
});

const REFUSED = {
  expired: [401, 'UIM-AUT-002'],
  revoked: [401, 'UIM-AUT-001'],
  'out of scope': [403, 'UIM-AUZ-002'],
  'for another audience': [401, 'UIM-AUT-001'],
  'over its limit': [429, 'UIM-AUZ-004'],
};

const execute = (path) => async (token) =>
  refusal(await authority.request('POST', path, { intent_uid: SEARCH, parameters: {} }, token));

const message = (form) => async (pat) => {
  const reply = await send({ authority, pat }, form(intentRequest(decodeJwt(pat).sub, SEARCH)));
  return [reply.status];
};

const gateway = (path, headersOf) => async (token) => {
  const headers = { 'x-pat-key': key, authorization: `Bearer ${token}`, ...headersOf(new URL(backend.url).host) };
  const reply = await sendRaw(authority.url, path, { method: 'POST', headers });
  return [Number(reply.headers['x-pat-status'] ?? reply.status), reply.body?.error?.code];
};
const describedIn = (prefix) => (host) => described(prefix, 'POST', host, '/search');

/** Each gives the status that the agent sees, and the UIM code where the protocol has one. */
const CALLS = {
  async '/v1/authorize'(token) {
    const { status, code } = await authority.authorize(token, SEARCH);
    return [status, code];
  },
  '/uim/execute': execute('/uim/execute'),
  '/api/intents/execute': execute('/api/intents/execute'),
  '/uai/v1/messages': message((keyed) => keyed),
  '/uai/v1/messages, keyless': message(keyless),
  '/gateways/nginx': gateway('/gateways/nginx', describedIn('x-original')),
  '/gateways/forward-auth': gateway('/gateways/forward-auth', describedIn('x-forwarded')),
  '/gateways/envoy': gateway('/gateways/envoy/search', (host) => ({ host })),
  ...Object.fromEntries(
    GUARDED.map((name) => [`the guard in ${name}`, async (token) => refusal(await guards.servers[name].call(token))]),
  ),
};

const callsRun = async () => backend.seen.length + (await guards.ran()).length;

describe.each(Object.entries(CALLS))('%s', (_, call) => {
  test('allows a good token', async () => expect((await call(tokens.good))[0]).toBe(200));

  test.each(Object.entries(REFUSED))('refuses a token that is %s', async (fault, expected) => {
    const before = await callsRun();
    const told = await call(tokens[fault]);
    expect(told).toEqual(expected.slice(0, told.length));
    expect(await callsRun()).toBe(before);
  });
});

// Scope and limits are about calls, so only the other three faults count on the routes that make none.
test.each(['expired', 'revoked', 'for another audience'])(
  'every other route for agents refuses a token that is %s',
  async (fault) => {
    const { paths } = await authority.must('GET', '/openapi.json');
    const routes = Object.entries(paths)
      .filter(([path]) => !(path in CALLS))
      .flatMap(([path, methods]) => Object.entries(methods).map(([method, operation]) => ({ path, method, operation })))
      .filter(({ operation }) => operation['x-callers'].includes('agent'));
    expect(routes.length).toBeGreaterThan(5);
    for (const { path, method } of routes) {
      const id = path.includes('tasks') ? '00000000-0000-4000-8000-000000000000' : '1';
      const statusWith = async (token) =>
        (await authority.request(method.toUpperCase(), path.replace(/\{\w+\}/, id), undefined, token)).status;
      expect([path, await statusWith(tokens[fault])]).toEqual([path, 401]);
    }
  },
);

test('introspection calls an expired or revoked token inactive, and shows the scope and audience of the rest', async () => {
  const told = async (fault) => (await authority.form('/oauth/introspect', { token: tokens[fault] }, key)).body;
  expect([await told('expired'), await told('revoked')]).toEqual([{ active: false }, { active: false }]);
  expect((await told('out of scope')).scope).toBe(`${DETAILS}:execute`);
  expect((await told('for another audience')).aud).toBe('https://api.example.com/details');
});
