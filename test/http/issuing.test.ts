import { createHmac, generateKeyPairSync, sign } from 'node:crypto';
import { createRemoteJWKSet, decodeJwt, jwtVerify } from 'jose';
import { Agent, BILLING } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { atMost, DETAILS, permitting, priced, refusal, SEARCH, where } from '../support/policies.js';
import { seconds } from '../support/time.js';

const TERMS = permitting(
  { constraint: [atMost(1000, 'hour'), atMost(100_000, 'day')], duty: [priced(0.00001)] },
  { 'dct:title': 'Café terms' },
);
const base64url = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');

let authority, published;
beforeAll(async () => {
  authority = await Authority.start();
  await authority.addIntent(SEARCH);
  await authority.addIntent(DETAILS);
  published = await authority.publish('default', JSON.stringify(TERMS, null, 2));
});
afterAll(() => authority.stop());

describe('a signed policy', () => {
  test('buys a token that verifies with the key set, and whose claims come from the policy and the agent', async () => {
    const agent = await Agent.registered(authority);
    const reply = await agent.apply();
    const keys = createRemoteJWKSet(new URL('/.well-known/jwks.json', authority.url));
    const { payload, protectedHeader } = await jwtVerify(reply.body['uim-pat'], keys, { issuer: authority.url });
    expect(protectedHeader.alg).toBe('ES256');
    expect(payload).toMatchObject({
      sub: agent.id,
      scope: [`${DETAILS}:execute`, `${SEARCH}:execute`],
      pol: published.uri,
      lmt: { rate: 1000, period: 3600 },
      bil: BILLING,
      exp: payload.iat + 3600,
    });
    expect(Date.parse(reply.body.expires_at)).toBe(payload.exp * 1000);
    expect(reply.headers.get('cache-control')).toBe('no-store');
    expect(await (await fetch(payload.pol)).text()).toBe(JSON.stringify(TERMS, null, 2));
  });

  test('is kept whole the first time, and by digest after that', async () => {
    const agent = await Agent.registered(authority);
    const [first, second] = [
      await agent.sign((await agent.fetchPolicy()).body),
      await agent.sign((await agent.fetchPolicy()).body),
    ];
    expect([(await agent.present(first)).status, (await agent.present(second)).status]).toEqual([200, 200]);
    const records = await authority.all(`/v1/records?agent_id=${agent.id}`);
    expect(records.map(({ kind }) => kind)).toEqual(['agent', 'agreement', 'token', 'token']);
    expect(records[1].signature).toEqual({ jws: first });
    expect(JSON.stringify(records)).not.toContain(second);
  });

  test.each([
    ['an empty document', () => ({}), 403, 'UIM-POL-003'],
    ['an edited policy', (served) => ({ ...served, permission: [{ action: 'execute' }] }), 403, 'UIM-POL-003'],
    ['a policy with a member added', (served) => ({ ...served, conflict: 'perm' }), 403, 'UIM-POL-003'],
    ['no nonce', ({ nonce, ...policy }) => policy, 401, 'UIM-AUT-009'],
    ['a made-up nonce', (served) => ({ ...served, nonce: 'A'.repeat(40) }), 401, 'UIM-AUT-009'],
    ['an exp that has passed', (served) => ({ ...served, exp: seconds(-1) }), 401, 'UIM-AUT-009'],
    ['an exp an hour away', () => ({ ...TERMS, aud: authority.url, exp: seconds(3600) }), 401, 'UIM-AUT-009'],
    ['an exp with no aud', () => ({ ...TERMS, exp: seconds(60) }), 401, 'UIM-AUT-009'],
    ['another audience', (served) => ({ ...served, aud: 'https://other.example' }), 401, 'UIM-AUT-009'],
    ['an iat in the future', (served) => ({ ...served, iat: seconds(120) }), 401, 'UIM-AUT-009'],
    ['another subject', (served) => ({ ...served, sub: 'someone-else' }), 401, 'UIM-AUT-004'],
    ['a purpose with a NUL', (served) => ({ ...served, purpose: 'a\0b' }), 400, 'UIM-VAL-002'],
  ])('buys nothing with %s', async (_, edit, ...expected) => {
    const agent = await Agent.registered(authority);
    expect(refusal(await agent.present(await agent.sign(edit((await agent.fetchPolicy()).body))))).toEqual(expected);
    expect((await authority.all(`/v1/records?agent_id=${agent.id}`)).map(({ kind }) => kind)).toEqual(['agent']);
  });

  test('may be fresh by aud and exp instead of a nonce, with a clock five seconds ahead', async () => {
    const agent = await Agent.registered(authority);
    const signed = await agent.sign({ ...TERMS, aud: authority.url, iat: seconds(5), exp: seconds(305) });
    expect((await agent.present(signed)).status).toBe(200);
  });

  test('buys one token, however often and in whatever spelling it is sent; signing again buys another', async () => {
    const agent = await Agent.registered(authority);
    const served = (await agent.fetchPolicy()).body;
    const signed = await agent.sign(served);
    const replies = await Promise.all(Array.from({ length: 20 }, () => agent.present(signed)));
    expect(replies.filter(({ status }) => status === 200)).toHaveLength(1);
    // ECDSA gives another signature over the same input each time.
    expect(refusal(await agent.present(await agent.sign(served)))).toEqual([401, 'UIM-AUT-009']);
    expect((await agent.apply()).status).toBe(200);
  });

  test('buys nothing once its version is replaced, except during a grace period', async () => {
    const agent = await Agent.under(authority, permitting());
    const next = await authority.publish(agent.policyName, permitting({ constraint: [atMost(1)] }), '?grace=P7D');
    expect(next).toMatchObject({ version: 2, agents_to_sign_again: 1 });
    expect((await agent.apply()).status).toBe(200);
    await authority.publish(agent.policyName, permitting({ constraint: [atMost(2)] }));
    await authority.must('PATCH', `/v1/policies/${agent.policyName}/versions/1`, { ends_at: '2000-01-01' });
    expect(refusal(await agent.apply())).toEqual([403, 'UIM-POL-003']);
    agent.digest = next.digest;
    expect(refusal(await agent.apply())).toEqual([403, 'UIM-POL-003']);
    // The token that it already holds stays under the terms that it signed.
    for (let call = 0; call < 3; call++) expect((await agent.call(SEARCH)).allowed).toBe(true);
  });

  test("buys nothing under a policy that is not on the agent's record", async () => {
    const agent = await Agent.registered(authority);
    agent.digest = (await authority.publish('partners', permitting())).digest;
    expect(refusal(await agent.apply())).toEqual([403, 'UIM-POL-003']);
  });
});

describe('keys', () => {
  const spellings = {
    PEM: ({ pem }) => pem,
    'PEM with CRLF': ({ pem }) => pem.replaceAll('\n', '\r\n'),
    'base64 of PEM': ({ pem }) => Buffer.from(pem).toString('base64'),
    'base64url of PEM': ({ pem }) => Buffer.from(pem).toString('base64url'),
    'base64 DER': ({ publicKey }) => publicKey.export({ format: 'der', type: 'spki' }).toString('base64'),
    JWK: ({ publicKey }) => publicKey.export({ format: 'jwk' }),
    'JWK as text': ({ publicKey }) => JSON.stringify(publicKey.export({ format: 'jwk' })),
  };

  test.each(['RS256', 'ES256', 'EdDSA'])('every spelling of an %s key is the same key', async (alg) => {
    const agent = await Agent.registered(authority, {}, { alg });
    for (const [name, spell] of Object.entries(spellings)) {
      expect([name, (await agent.apply({}, { agent_public_key: spell(agent) })).status]).toEqual([name, 200]);
    }
  });

  test('an id takes no other key, and a key no other id', async () => {
    const agent = await Agent.registered(authority);
    expect(refusal(await new Agent(authority, { id: agent.id }).apply())).toEqual([401, 'UIM-AUT-004']);
    expect(refusal(await agent.apply({}, { agent_id: 'another-id' }))).toEqual([401, 'UIM-AUT-004']);
    expect(refusal(await authority.admin('PUT', '/v1/agents/another-id', { public_key: agent.pem }))).toEqual([
      409,
      'conflict',
    ]);
  });

  test('a signature by another key, by HMAC or by none never passes', async () => {
    const agent = await Agent.registered(authority);
    const served = (await agent.fetchPolicy()).body;
    const hmacInput = `${base64url({ alg: 'HS256' })}.${base64url(served)}`;
    for (const forged of [
      await new Agent(authority).sign(served),
      `${base64url({ alg: 'none' })}.${base64url(served)}.`,
      `${base64url({ alg: 'ES256' })}.${base64url(served)}.`,
      `${hmacInput}.${createHmac('sha256', agent.pem).update(hmacInput).digest('base64url')}`,
      'not a signature!',
    ]) {
      expect(refusal(await agent.present(forged))).toEqual([401, 'UIM-AUT-004']);
    }
  });

  test.each(['RS256', 'ES256', 'EdDSA'])('a private %s key is refused in every form, and kept nowhere', async (alg) => {
    const agent = new Agent(authority, { alg });
    const pem = agent.privateKey.export({ format: 'pem', type: 'pkcs8' });
    const der = agent.privateKey.export({ format: 'der', type: 'pkcs8' }).toString('base64');
    for (const key of [pem, Buffer.from(pem).toString('base64'), der, agent.privateKey.export({ format: 'jwk' })]) {
      expect((await agent.apply({}, { agent_public_key: key })).body.error.message).toMatch(/private key/);
      expect((await authority.admin('PUT', agent.path, { public_key: key })).body.detail).toMatch(/private key/);
    }
    expect((await authority.admin('GET', agent.path)).status).toBe(404);
    expect(await authority.all('/v1/enrolments')).not.toContainEqual(expect.objectContaining({ agent_id: agent.id }));
  });

  test.each([
    ['rsa', { modulusLength: 1024 }, /1024 bits/],
    ['ec', { namedCurve: 'secp384r1' }, /secp384r1/],
  ])('a weak or unsupported %s key is refused by name', async (type, options, message) => {
    const public_key = generateKeyPairSync(type, options).publicKey.export({ format: 'pem', type: 'spki' });
    expect((await authority.admin('PUT', '/v1/agents/weak', { public_key })).body.detail).toMatch(message);
  });
});

describe('a detached signature', () => {
  const pythonStyle = (text) =>
    JSON.stringify(JSON.parse(text), null, 1)
      .replace(/,\n */g, ', ')
      .replace(/\n */g, '')
      .replace('é', '\\u00e9')
      .replace('0.00001', '1e-05');
  const detach = (agent, text, encoding) =>
    sign(agent.alg === 'EdDSA' ? null : 'sha256', Buffer.from(text), agent.privateKey).toString(encoding);

  test.each([
    ['served', 'hex', 'RS256', (text) => text],
    ['compact', 'base64', 'ES256', (text) => JSON.stringify(JSON.parse(text))],
    ['Python-style', 'hex', 'EdDSA', pythonStyle],
  ])('over the %s bytes in %s buys one token, and those bytes are kept', async (_, encoding, alg, spell) => {
    const agent = await Agent.registered(authority, {}, { alg });
    const text = spell((await agent.fetchPolicy('/api/policy')).text);
    const signature = detach(agent, text, encoding);
    expect((await agent.present(signature)).status).toBe(200);
    expect(refusal(await agent.present(signature))).toEqual([401, 'UIM-AUT-009']);
    const [agreement] = await authority.all(`/v1/records?agent_id=${agent.id}&kind=agreement`);
    expect(agreement.signature.text).toBe(text);
  });

  test('is told why it fails: no nonce, or a nonce that cannot be rebuilt', async () => {
    const agent = await Agent.registered(authority);
    expect(refusal(await agent.present(detach(agent, JSON.stringify(TERMS), 'hex')))).toEqual([401, 'UIM-AUT-009']);
    const reply = await agent.present(detach(agent, (await agent.fetchPolicy()).text, 'hex'));
    expect([...refusal(reply), reply.body.error.message]).toEqual([
      401,
      'UIM-AUT-004',
      expect.stringContaining('/api/policy'),
    ]);
  });
});

describe('enrolment', () => {
  test('an unknown agent waits outside the ledger, reserves no id, and gets in once its key is approved', async () => {
    const agent = new Agent(authority);
    const rival = new Agent(authority, { id: agent.id });
    const rivalThumbprint = (await rival.apply()).body.error.details.key_thumbprint;
    const pending = await agent.apply();
    expect(refusal(pending)).toEqual([403, 'UIM-POL-010']);
    expect(await authority.all(`/v1/records?agent_id=${agent.id}`)).toEqual([]);

    await authority.must('POST', `/v1/enrolments/${pending.body.error.details.key_thumbprint}/approval`);
    expect((await agent.apply()).status).toBe(200);
    expect(refusal(await authority.admin('POST', `/v1/enrolments/${rivalThumbprint}/approval`))).toEqual([
      409,
      'conflict',
    ]);
    expect((await authority.admin('DELETE', `/v1/enrolments/${rivalThumbprint}`)).status).toBe(204);
    expect(await authority.all('/v1/enrolments')).toEqual([]);
  });

  test('a suspended agent gets no token and no call, until it is made active; registering it again does not do that', async () => {
    const agent = await Agent.under(authority, permitting());
    await authority.must('PATCH', agent.path, { status: 'suspended' });
    await authority.must('PUT', agent.path, { public_key: agent.pem, policies: [agent.policyName] });
    expect(refusal(await agent.apply())).toEqual([401, 'UIM-AUT-007']);
    expect(await agent.call(SEARCH)).toMatchObject({ allowed: false, status: 401, code: 'UIM-AUT-007' });
    await authority.must('PATCH', agent.path, { status: 'active' });
    expect((await agent.call(SEARCH)).allowed).toBe(true);
  });
});

describe('scope and lifetime', () => {
  test('a scope that was asked for is never widened, by renewal either', async () => {
    const agent = await Agent.registered(authority);
    const token = await agent.token({}, { scope: [`${SEARCH}:execute`] });
    const renewed = (await authority.request('POST', '/pat/renew', undefined, token)).body['uim-pat'];
    expect(decodeJwt(renewed).scope).toEqual([`${SEARCH}:execute`]);
    expect(await authority.authorize(renewed, DETAILS)).toMatchObject({ status: 403, code: 'UIM-AUZ-002' });
  });

  test('a scope that the policy does not permit is refused, and the signature is not spent', async () => {
    const agent = await Agent.under(authority, permitting({ target: SEARCH }));
    const signed = await agent.sign((await agent.fetchPolicy()).body);
    expect(refusal(await agent.present(signed, { scope: [`${DETAILS}:execute`] }))).toEqual([403, 'UIM-AUZ-002']);
    expect((await agent.present(signed)).status).toBe(200);
  });

  test("a token never outlives the policy's end date", async () => {
    const end = seconds(600);
    const agent = await Agent.under(
      authority,
      permitting({ constraint: [where('dateTime', 'lt', new Date(end * 1000).toISOString())] }),
    );
    expect(decodeJwt(agent.pat).exp).toBe(end);
  });

  test('a catalog too large to list gives the full scope, within 4 KB, and the policy still decides', async () => {
    const uids = Array.from({ length: 120 }, (_, number) => `example.com:bulk-${number}:v1`);
    await Promise.all(uids.map((uid) => authority.addIntent(uid, { part_of: ['https://example.com/bulk'] })));
    const agent = await Agent.under(authority, permitting({ target: 'https://example.com/bulk' }));
    expect(decodeJwt(agent.pat).scope).toEqual(['*:execute']);
    expect(agent.pat.length).toBeLessThan(4096);
    expect([(await agent.call(uids[7])).allowed, (await agent.call(SEARCH)).code]).toEqual([true, 'UIM-POL-002']);
  });
});
