import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { recordingBackend } from '../support/backend.js';
import { certificateFor } from '../support/certificate.js';
import { permitting, refusal, where } from '../support/policies.js';
import { makeStore } from '../support/store.js';
import { requestOverTls } from '../support/tls.js';
import { intentRequest, seal, send, signatureOf } from '../support/uai.js';
import { decisionsOf, intentAt } from '../uai/service.js';

let authority, backend, intent, agent, identity;

const declaring = (channel, trust = {}) => intentRequest(agent.id, intent, { trust: { channel, ...trust } });
const keyOf = async (role) => ({
  'x-pat-key': (await authority.must('POST', '/v1/api-keys', { name: role, role })).key,
});

/** Each sets up a channel's proof, as made by `prover`, and gives the headers to send. */
const PROOFS = {
  'private-api': (prover) => keyOf(prover === agent ? 'enforcer' : 'auditor'),
  'signed-envelope': signatureOf,
  async mtls(prover) {
    identity = await certificateFor(prover);
    return {};
  },
};

beforeAll(async () => {
  const store = await makeStore();
  const { cert, key } = await certificateFor(generateKeyPairSync('ec', { namedCurve: 'P-256' }));
  const pem = join(store.folder, 'server.pem');
  writeFileSync(pem, `${cert}\n${key}`);
  authority = await Authority.start({ PAT_TLS_CERT: pem, PAT_TLS_KEY: pem, PAT_ISSUER: '' }, store);
  authority.url = `https://127.0.0.1:${authority.env.PORT}`;
  authority.request = requestOverTls(authority.env.PORT, () => ({ ca: cert, ...identity }));
  await authority.restart({ PAT_ISSUER: authority.url });
  backend = await recordingBackend();
  intent = await intentAt(authority, backend.url);
});
beforeEach(async () => {
  identity = {};
  agent = await Agent.under(authority, permitting());
});
afterAll(async () => {
  backend.stop();
  await authority.stop();
});

describe.each(Object.keys(PROOFS))('%s', (channel) => {
  test("is refused when claimed, or with another's proof, and auditors can tell that from the proven call", async () => {
    const message = declaring(channel);
    expect(refusal(await send(agent, message))).toEqual([403, 'insufficient_trust']);
    const borrowed = await PROOFS[channel](await Agent.registered(authority), message);
    expect(refusal(await send(agent, message, borrowed))).toEqual([403, 'insufficient_trust']);
    expect((await send(agent, message, await PROOFS[channel](agent, message))).status).toBe(200);
    identity = {};
    await send(agent, declaring('credentialed'));

    const verdicts = async (filter) => (await decisionsOf(agent, filter)).map(({ allowed }) => allowed);
    // A key with the wrong role is refused before any decision.
    expect(await verdicts(`&declared=${channel}`)).toEqual(
      channel === 'private-api' ? [false, true] : [false, false, true],
    );
    expect(await verdicts(`&verified=${channel}`)).toEqual([true]);
    expect(await verdicts(`&attested=${channel}`)).toEqual([]);
    expect(await verdicts('&declared=credentialed&verified=credentialed&integrity=verified')).toEqual([true]);
  });

  test('meets a policy that demands it only when proven, whatever is declared', async () => {
    agent = await Agent.under(authority, permitting({ constraint: [where('trustChannel', 'eq', channel)] }));
    const message = declaring('credentialed');
    expect(refusal(await send(agent, message))).toEqual([403, 'policy_denied']);
    expect((await send(agent, message, await PROOFS[channel](agent, message))).status).toBe(200);
  });
});

test('public-web runs nothing, and nobody can speak for another principal', async () => {
  for (const message of [declaring('public-web'), declaring('credentialed', { principal: 'someone' })])
    expect(refusal(await send(agent, message))).toEqual([403, 'insufficient_trust']);
  expect((await decisionsOf(agent)).map(({ trust }) => trust)).toMatchObject([
    { declared: 'public-web', verified: ['credentialed'] },
    { declared_principal: 'someone', principal: agent.id },
  ]);
});

test('an unknown API key proves nothing', async () => {
  expect(refusal(await send(agent, declaring('private-api'), { 'x-pat-key': 'x' }))).toEqual([401, 'auth_required']);
});

test('a signed message that is changed and sealed again is a mismatch, and the real one still runs', async () => {
  const message = declaring('signed-envelope');
  const signature = await signatureOf(agent, message);
  const changed = seal({ ...message, body: { ...message.body, parameters: { city: 'Rome' } } });
  expect(refusal(await send(agent, changed, signature))).toEqual([400, 'invalid_message']);
  expect(await decisionsOf(agent, '&integrity=mismatch')).toHaveLength(1);
  expect((await send(agent, message, signature)).status).toBe(200);
});

test("an enforcer's word is found as attested, not as verified, and a bare token as unverifiable", async () => {
  await agent.call(intent, { trust: { channel: 'mtls' } });
  await agent.call(intent);
  const count = async (filter) => (await decisionsOf(agent, filter)).length;
  const filters = ['&attested=mtls', '&verified=mtls', '&verified=credentialed', '&integrity=unverifiable'];
  expect(await Promise.all(filters.map(count))).toEqual([1, 0, 2, 2]);
  const signed = await authority.all(`/v1/records?agent_id=${agent.id}&verified=signed-envelope`);
  expect(signed.map(({ kind }) => kind)).toEqual(['agreement', 'token']);
});
