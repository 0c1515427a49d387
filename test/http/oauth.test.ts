import { webcrypto } from 'node:crypto';
import { decodeJwt } from 'jose';
import * as client from 'openid-client';
import { Agent, digestOf } from '../support/agent.js';
import { ADMIN_KEY, Authority } from '../support/authority.js';
import { DETAILS, permitting, SEARCH } from '../support/policies.js';
import { seconds } from '../support/time.js';

const RESOURCE = 'https://api.example.com/search';
let authority, enforcer;

beforeAll(async () => {
  authority = await Authority.start();
  await authority.addIntent(SEARCH);
  await authority.addIntent(DETAILS);
  enforcer = await authority.must('POST', '/v1/api-keys', { name: 'Resource server', role: 'enforcer' });
});
afterAll(() => authority.stop());

const signedUp = () => Agent.under(authority, permitting());
const errorOf = ({ status, body }) => [status, body.error];
const isActive = async (token) => (await authority.form('/oauth/introspect', { token }, enforcer.key)).body.active;
const discover = (id, authentication) =>
  client.discovery(new URL(authority.url), id, undefined, authentication, {
    algorithm: 'oauth2',
    execute: [client.allowInsecureRequests],
  });

test.each([
  ['ES256', { name: 'ECDSA', namedCurve: 'P-256' }],
  ['RS256', { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' }],
  ['EdDSA', { name: 'Ed25519' }],
])('openid-client gets, introspects and revokes a token, with an %s key', async (alg, algorithm) => {
  await authority.publish('default', permitting());
  const agent = await Agent.registered(authority, {}, { alg });
  const signed = await agent.token();
  const der = agent.privateKey.export({ format: 'der', type: 'pkcs8' });
  const key = await webcrypto.subtle.importKey('pkcs8', der, algorithm, false, ['sign']);
  const server = await discover(agent.id, client.PrivateKeyJwt(key));

  const { access_token, scope, expires_in } = await client.clientCredentialsGrant(server, { resource: RESOURCE });
  expect([scope, expires_in]).toEqual([`${DETAILS}:execute ${SEARCH}:execute`, 3600]);
  const claims = decodeJwt(access_token);
  expect(claims).toEqual({ ...decodeJwt(signed), ...{ aud: RESOURCE, jti: claims.jti }, ...timesOf(claims) });
  expect((await authority.authorize(access_token, SEARCH, { audience: RESOURCE })).allowed).toBe(true);

  const { bil: _, ...told } = claims;
  const active = { ...told, active: true, client_id: agent.id, token_type: 'Bearer', scope };
  expect(await client.tokenIntrospection(server, access_token)).toEqual(active);
  await client.tokenRevocation(server, access_token);
  expect(await client.tokenIntrospection(server, access_token)).toEqual({ active: false });
  expect((await authority.authorize(access_token, SEARCH, { audience: RESOURCE })).code).toBe('UIM-AUT-001');
  expect(await isActive(signed)).toBe(true);
});

const timesOf = ({ iat }) => ({ iat, nbf: iat, exp: iat + 3600 });

test('a resource server introspects with its API key as a client secret, until that is revoked', async () => {
  const { pat } = await signedUp();
  const { id, key } = await authority.must('POST', '/v1/api-keys', { name: 'Other', role: 'enforcer' });
  const servers = await Promise.all(
    [client.ClientSecretBasic(key), client.ClientSecretPost(key)].map((way) => discover(id, way)),
  );
  for (const server of servers) expect((await client.tokenIntrospection(server, pat)).active).toBe(true);
  await authority.must('DELETE', `/v1/api-keys/${id}`);
  for (const server of servers)
    await expect(client.tokenIntrospection(server, pat)).rejects.toMatchObject({ status: 401 });
});

test('an assertion works once, at any endpoint and however it is raced', async () => {
  const agent = await signedUp();
  const assertion = await agent.assertion();
  const replies = await Promise.all(Array.from({ length: 10 }, () => agent.oauthToken(assertion)));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, ...Array(9).fill(401)]);

  const other = await agent.assertion();
  expect((await authority.form('/oauth/introspect', { token: agent.pat, ...other })).body.active).toBe(true);
  expect(errorOf(await agent.oauthToken(other))).toEqual([401, 'invalid_client']);
});

test('no signature that the ledger keeps passes for an assertion', async () => {
  const agent = await Agent.under(authority, permitting());
  const claims = {
    iss: agent.id,
    sub: agent.id,
    aud: authority.url,
    exp: seconds(60),
    jti: 'a',
  };
  const kept = [
    await agent.signRequest('', claims),
    await agent.sign({ ...(await agent.fetchPolicy()).body, ...claims }),
  ];
  expect((await agent.call(SEARCH, { signature: kept[0], body_digest: digestOf('') })).allowed).toBe(true);
  for (const client_assertion of kept) {
    expect(errorOf(await agent.oauthToken({ client_assertion }))).toEqual([401, 'invalid_client']);
  }
});

test.each([
  [{}, { aud: 'https://other.example.com' }, 401, 'invalid_client', /aud/],
  [{}, { exp: seconds(-1) }, 401, 'invalid_client', /exp/],
  [{}, { exp: seconds(7200) }, 401, 'invalid_client', /within an hour/],
  [{}, { exp: undefined }, 401, 'invalid_client', /within an hour/],
  [{}, { jti: undefined }, 401, 'invalid_client', /jti/],
  [{}, { iss: 'another' }, 401, 'invalid_client', /iss/],
  [{ client_id: 'nobody' }, {}, 401, 'invalid_client', /registered key/],
  [{ client_assertion: 'a.b.c' }, {}, 401, 'invalid_client', /not JSON/],
  [{ client_assertion_type: '' }, {}, 401, 'invalid_client', /private_key_jwt/],
  [{ grant_type: 'password' }, {}, 400, 'unsupported_grant_type', /client_credentials/],
  [{ grant_type: '' }, {}, 400, 'invalid_request', /grant_type/],
  [{ scope: 'read' }, {}, 400, 'invalid_scope', /:execute/],
  [{ scope: 'example.com:"é":v1:execute' }, {}, 400, 'invalid_scope', /^[ !#-[\]-~]+$/],
  [{ resource: 'https://other.example.com' }, {}, 400, 'invalid_target', /service's URL/],
  [{ resource: `${RESOURCE}#a` }, {}, 400, 'invalid_target', /fragment/],
  [{ policy: '\0' }, {}, 400, 'invalid_request', /NUL/],
])('a token request with %j and the claims %j is refused', async (parameters, claims, status, error, description) => {
  const reply = await (await signedUp()).oauthToken(parameters, claims);
  expect([...errorOf(reply), reply.body.error_description]).toEqual([
    status,
    error,
    expect.stringMatching(description),
  ]);
});

test('only a standing agreement to the current version buys a token', async () => {
  const status = async (agent) => errorOf(await agent.oauthToken());
  expect(await status(await Agent.registered(authority))).toEqual([400, 'unauthorized_client']);
  const [outdated, revoked, suspended, rekeyed] = await Promise.all(Array.from({ length: 4 }, signedUp));
  await authority.publish(outdated.policyName, permitting({ target: SEARCH }));
  await authority.revoke({ agent_id: revoked.id });
  await authority.must('PATCH', suspended.path, { status: 'suspended' });
  await authority.must('PATCH', rekeyed.path, { public_key: new Agent(authority).pem });
  const asked = await authority.form('/oauth/introspect', { token: 'a', ...(await suspended.assertion()) });
  expect(errorOf(asked)).toEqual([401, 'invalid_client']);
  expect(await Promise.all([outdated, revoked, suspended, rekeyed].map(status))).toEqual([
    [400, 'unauthorized_client'],
    [400, 'unauthorized_client'],
    [401, 'invalid_client'],
    [401, 'invalid_client'],
  ]);
});

test('a scope that was asked for is kept, and the token is not renewed', async () => {
  const reply = await (await signedUp()).oauthToken({ scope: `${SEARCH}:execute` });
  const token = reply.body.access_token;
  expect(reply.headers.get('cache-control')).toBe('no-store');
  expect((await authority.authorize(token, DETAILS)).code).toBe('UIM-AUZ-002');
  expect((await authority.request('POST', '/pat/renew', undefined, token)).status).toBe(401);
});

test('a client sees and revokes only its own tokens, and an API key only what its role allows', async () => {
  const [agent, other] = [await signedUp(), await signedUp()];
  const token = agent.pat;
  expect((await authority.form('/oauth/introspect', { token, ...(await other.assertion()) })).body).toEqual({
    active: false,
  });
  const refused = [400, 'unauthorized_client'];
  expect(errorOf(await authority.form('/oauth/revoke', { token, ...(await other.assertion()) }))).toEqual(refused);
  expect(errorOf(await authority.form('/oauth/revoke', { token }, enforcer.key))).toEqual(refused);
  expect(errorOf(await authority.form('/oauth/revoke', { token }, token))).toEqual([401, 'invalid_client']);
  expect(await isActive(token)).toBe(true);

  for (const presented of [token, token, 'unknown']) {
    expect((await authority.form('/oauth/revoke', { token: presented }, ADMIN_KEY)).status).toBe(200);
  }
  expect(await isActive(token)).toBe(false);
  expect(await authority.all(`/v1/records?kind=revocation&agent_id=${agent.id}`)).toHaveLength(1);
});

test('the ledger of all this verifies', async () => {
  expect(await authority.verify()).toMatchObject({ code: 0 });
});
