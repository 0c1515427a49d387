import { decodeJwt } from 'jose';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { atMost, permitting, refusal, SEARCH } from '../support/policies.js';

const REVOKED = { allowed: false, status: 401, code: 'UIM-AUT-001' };

let authority;
beforeAll(async () => {
  authority = await Authority.start();
  await authority.addIntent(SEARCH);
});
afterAll(() => authority.stop());

const renew = (token) => authority.request('POST', '/pat/renew', undefined, token);
const renewed = async (token) => (await renew(token)).body['uim-pat'];
const issueFor = (agent, body = {}) => authority.admin('POST', `${agent.path}/tokens`, body);

test.each([
  ['token', (agent) => ({ jti: decodeJwt(agent.pat).jti }), 200],
  ['agent', (agent) => ({ agent_id: agent.id }), 409],
  ['policy', (agent) => ({ policy: agent.policyName }), 409],
  ['version', (agent) => ({ policy: agent.policyName, version: 1 }), 409],
])('revoking by %s holds from the next call, and the agent can sign again', async (_, subject, adminIssueStatus) => {
  const [agent, bystander] = [await Agent.under(authority, permitting()), await Agent.under(authority, permitting())];
  expect((await agent.call(SEARCH)).allowed).toBe(true);
  expect(await authority.revoke({ ...subject(agent), dry_run: true })).toEqual({ record: null, tokens: 1 });
  expect((await agent.call(SEARCH)).allowed).toBe(true);

  const { record } = await authority.revoke(subject(agent));
  expect(await agent.call(SEARCH)).toMatchObject(REVOKED);
  expect(refusal(await renew(agent.pat))).toEqual([401, 'UIM-AUT-001']);
  expect(refusal(await authority.request('GET', '/pat/usage', undefined, agent.pat))).toEqual([401, 'UIM-AUT-001']);
  expect(await authority.all(`/v1/tokens?agent_id=${agent.id}`)).toMatchObject([
    { status: 'revoked', revoked_by_record: record },
  ]);
  expect((await authority.revoke({ ...subject(agent), dry_run: true })).tokens).toBe(0);
  expect((await bystander.call(SEARCH)).allowed).toBe(true);

  expect((await issueFor(agent)).status).toBe(adminIssueStatus);
  expect((await authority.authorize(await agent.token(), SEARCH)).allowed).toBe(true);
});

test('a revoked key never signs again, and its agent goes on with a new one', async () => {
  const agent = await Agent.under(authority, permitting());
  await authority.revoke({ key_thumbprint: agent.record.key_thumbprint });
  expect(await agent.call(SEARCH)).toMatchObject(REVOKED);
  expect(refusal(await agent.apply())).toEqual([401, 'UIM-AUT-004']);

  const successor = Object.assign(new Agent(authority, { id: agent.id }), { digest: agent.digest });
  await authority.must('PATCH', agent.path, { public_key: successor.pem });
  expect((await successor.apply()).status).toBe(200);
  expect((await authority.admin('PATCH', agent.path, { public_key: agent.pem })).status).toBe(409);
});

test("replacing an agent's key ends what the old one bought, even if it comes back", async () => {
  const agent = await Agent.under(authority, permitting());
  await authority.must('PATCH', agent.path, { public_key: new Agent(authority).pem });
  await authority.must('PATCH', agent.path, { public_key: agent.pem });
  expect(await agent.call(SEARCH)).toMatchObject(REVOKED);
});

test("revoking one version leaves another's tokens alone", async () => {
  const agent = await Agent.under(authority, permitting());
  agent.digest = (await authority.publish(agent.policyName, permitting({ constraint: [atMost(9)] }))).digest;
  const current = await agent.token();
  await authority.revoke({ policy: agent.policyName, version: 1 });
  expect([(await agent.call(SEARCH)).allowed, (await authority.authorize(current, SEARCH)).allowed]).toEqual([
    false,
    true,
  ]);
});

test('a revoked token stays refused in another valid spelling', async () => {
  const agent = await Agent.under(authority, permitting());
  const [header, payload, signature] = agent.pat.split('.');
  const bytes = Buffer.from(signature, 'base64url');
  const P256_ORDER = 0xffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551n;
  bytes.write((P256_ORDER - BigInt(`0x${bytes.toString('hex', 32)}`)).toString(16).padStart(64, '0'), 32, 'hex');
  const twin = `${header}.${payload}.${bytes.toString('base64url')}`;
  expect((await authority.authorize(twin, SEARCH)).allowed).toBe(true);
  await authority.revoke({ jti: decodeJwt(agent.pat).jti });
  expect(await authority.authorize(twin, SEARCH)).toMatchObject(REVOKED);
});

test('revoking any token of a chain ends the chain, and no other token of the agent', async () => {
  const agent = await Agent.under(authority, permitting());
  const separate = await agent.token();
  const second = await renewed(agent.pat);
  const third = await renewed(second);
  expect((await authority.authorize(third, SEARCH)).allowed).toBe(true);
  expect((await authority.revoke({ jti: decodeJwt(second).jti })).tokens).toBe(3);
  for (const token of [agent.pat, second, third])
    expect(await authority.authorize(token, SEARCH)).toMatchObject(REVOKED);
  expect((await authority.authorize(separate, SEARCH)).allowed).toBe(true);
});

test('renewing a token twice revokes its chain', async () => {
  const agent = await Agent.under(authority, permitting());
  const successor = await renewed(agent.pat);
  expect(refusal(await renew(agent.pat))).toEqual([401, 'UIM-AUT-001']);
  expect(await authority.authorize(successor, SEARCH)).toMatchObject(REVOKED);
});

test('a new version stops renewals and tokens from an administrator until it is signed', async () => {
  const agent = await Agent.under(authority, permitting());
  const { iat, exp } = decodeJwt((await issueFor(agent, { ttl: 60 })).body['uim-pat']);
  expect(exp - iat).toBe(60);
  await authority.publish(agent.policyName, permitting({ constraint: [atMost(9)] }));
  expect(refusal(await renew(agent.pat))).toEqual([403, 'UIM-POL-003']);
  expect(refusal(await issueFor(agent))).toEqual([409, 'agreement_required']);
});

test.each([
  [{}, 400],
  [{ jti: 'a', agent_id: 'b' }, 400],
  [{ agent_id: 'a', version: 1 }, 400],
  [{ jti: null }, 400],
  [{ jti: '' }, 404],
  [{ agent_id: 'nobody' }, 404],
  [{ key_thumbprint: 'none' }, 404],
  [{ policy: 'none' }, 404],
])('a revocation of %j is refused with %i', async (subject, status) => {
  expect((await authority.admin('POST', '/v1/revocations', { ...subject, reason: 'A test.' })).status).toBe(status);
});

test("an agent's tokens can be paged newest first", async () => {
  const agent = await Agent.under(authority, permitting());
  await Promise.all([agent.token(), agent.token()]);
  const path = `/v1/tokens?agent_id=${agent.id}`;
  const first = await authority.must('GET', `${path}&order=desc&limit=2`);
  const rest = await authority.must('GET', `${path}&order=desc&after=${first.next}`);
  expect([...first.items, ...rest.items]).toEqual((await authority.all(path)).reverse());
});
