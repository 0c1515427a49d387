// What chance would seldom or never bring about.
import assert from 'node:assert/strict';
import { Agent, digestOf } from '../../test/support/agent.js';
import { atMost, priced } from '../../test/support/policies.js';
import { onStore } from '../../test/support/recovery.js';
import { seconds } from '../../test/support/time.js';
import { intentRequest, keyless, send, signatureOf } from '../../test/support/uai.js';
import { DETAILS, on, ORDER, REPORT, SEARCH, SECOND_ISSUER } from './catalog.js';
import { Customer } from './customer.js';
import { DAY, HOUR, MINUTE } from './timeline.js';
import { publish } from './traffic.js';

const REVOKED = 'UIM-AUT-001';
const DENIED = 'UIM-POL-002';

export const plain = (price) => ({ permission: [on(undefined, [atMost(500, 'day')], { duty: [priced(price)] })] });

export const messageOf = ({ id }, intent, changes = {}) =>
  intentRequest(id, intent, { provenance: { issued_at: new Date(Date.now()).toISOString() }, ...changes });

export async function succeed(command) {
  const result = await command;
  assert.equal(result.code, 0, JSON.stringify(result));
  return result;
}

async function agreeInEachWay(world) {
  for (const alg of ['ES256', 'EdDSA', 'RS256']) {
    const [whole, detached] = [
      await Customer.enrol(world, `jws-${alg}`, 'plain', { alg }),
      await Customer.enrol(world, `detached-${alg}`, 'plain', { alg }),
    ];
    assert(whole.keep(await whole.apply({ purpose: 'résumé' })) && detached.keep(await detached.applyDetached()));
    // A later signature is kept only by its digest.
    assert(whole.keep(await whole.apply({ nonce: undefined, aud: world.issuer, exp: seconds(60) })));
    for (const customer of [whole, detached]) await customer.expect(null, SEARCH);
  }
}

async function signCalls({ customers, timeline }) {
  for (const customer of ['channels-1', 'channels-2', 'channels-3'].map((id) => customers[id])) {
    const signed = async (claims) => ({
      signature: await customer.signRequest('{}', claims),
      body_digest: digestOf('{}'),
    });
    const good = await signed();
    await customer.expect(null, SEARCH, good);
    await customer.expect(DENIED, SEARCH, good);
    await customer.expect(null, ORDER, await signed({ iat: seconds(-300) }));
    await customer.expect(DENIED, SEARCH, await signed({ iat: seconds(-301) }));
    await customer.expect('UIM-VAL-003', SEARCH, await signed({ digest: digestOf('[]') }));
    const again = await signed({ jti: 'again' });
    await customer.expect(null, SEARCH, again);
    timeline.at(timeline.now + 4 * MINUTE, () => customer.expect(DENIED, SEARCH, again));
    timeline.at(timeline.now + HOUR, async () => customer.expect(null, SEARCH, await signed({ jti: 'again' })));
  }
}

async function sendMessages({ authority, customers }) {
  const customer = customers['channels-1'];
  await customer.ensureToken();
  const expect = async (status, message, headers = {}) => {
    const reply = await send(customer, message, headers);
    assert.equal(reply.status, status, reply.text);
  };
  const declaring = (channel) =>
    messageOf(customer, REPORT, { trust: { channel, signature_ref: 'urn:example:signature' } });
  const signed = declaring('signed-envelope');
  const enforcer = await authority.must('POST', '/v1/api-keys', { name: 'Relay', role: 'enforcer' });
  await expect(200, messageOf(customer, REPORT));
  await expect(200, keyless(messageOf(customer, REPORT)));
  await expect(200, signed, await signatureOf(customer, signed));
  await expect(200, declaring('private-api'), { 'x-pat-key': enforcer.key });
  await expect(403, declaring('mtls'));
  await expect(403, messageOf(customer, REPORT, { trust: { principal: 'another' } }));
  await expect(400, { ...messageOf(customer, REPORT), message_id: 'altered' });
  await authority.request('POST', '/v1/authorize', { token: customer.pat, intent_uid: ORDER }, enforcer.key);
  await authority.must('DELETE', `/v1/api-keys/${enforcer.id}`);
}

async function repeatKeys(world) {
  const { timeline } = world;
  const customer = await Customer.enrol(world, 'repeating', 'plain');
  for (const [idempotency_key, idempotency_ttl, life] of [
    ['brief', 60, MINUTE],
    ['usual', undefined, DAY],
  ]) {
    const call = async (isRepeat, intent = SEARCH) => {
      const { replayed = false } = await customer.expect(null, intent, { idempotency_key, idempotency_ttl });
      assert.equal(replayed, isRepeat);
    };
    await call(false);
    timeline.at(timeline.now + life, () => call(true));
    timeline.at(timeline.now + life + 1, () => call(false, DETAILS));
  }
  await customer.expect('UIM-INT-001', 'example.com:missing:v1', { idempotency_key: 'denied' });
  const { record } = await customer.expect(null, ORDER);
  timeline.at(timeline.now + DAY, () => world.authority.must('POST', '/v1/outcomes', { record, outcome: 'failed' }));
}

async function narrowTokens(world) {
  const { authority, timeline } = world;
  const customer = await Customer.enrol(world, 'narrow', 'plain');
  const resource = 'https://api.example.com';
  customer.pat = await customer.token({}, { scope: [`${SEARCH}:execute`] });
  assert(await customer.renew());
  await customer.expect('UIM-AUZ-002', ORDER);
  await customer.expect(null, SEARCH, { audience: resource });
  await customer.expect(REVOKED, SEARCH, { audience: 'https://example.org' });
  assert(customer.keep(await customer.oauthToken({ resource })));
  await customer.expect(null, SEARCH);
  await customer.expect(REVOKED, SEARCH, { audience: world.issuer });
  assert(customer.keep(await customer.oauthToken({ scope: `${ORDER}:execute` })));
  await authority.form('/oauth/introspect', { token: customer.pat, ...(await customer.assertion()) });
  await authority.form('/oauth/revoke', { token: customer.pat, ...(await customer.assertion()) });
  await customer.expect(REVOKED, ORDER);
  await customer.expect(null, ORDER);
  timeline.at(customer.claims.exp * 1000 - 1, () => customer.expect(null, ORDER));
}

async function revokeEachSubject(world) {
  const { authority } = world;
  await publish(world, 'revoked', plain('0.01'));
  const customer = await Customer.enrol(world, 'revoked', 'revoked');
  const endedBy = async (action) => {
    await customer.expect(null, SEARCH);
    await action();
    await customer.expect(REVOKED, SEARCH);
  };
  const changeKey = () => {
    const { pem, privateKey } = new Agent(authority);
    Object.assign(customer, { pem, privateKey });
    return authority.must('PATCH', customer.path, { public_key: pem });
  };
  await endedBy(() => authority.revoke({ jti: customer.claims.jti }));
  await endedBy(async () => {
    const pat = (customer.pat = await customer.token());
    assert(await customer.renew());
    await authority.request('POST', '/pat/renew', undefined, pat);
  });
  await endedBy(() => authority.revoke({ agent_id: customer.id }));
  await endedBy(() => authority.revoke({ policy: 'revoked' }));
  await endedBy(async () => {
    await publish(world, 'revoked', plain('0.02'), '?grace=P7D');
    await authority.revoke({ policy: 'revoked', version: 1 });
  });
  await endedBy(changeKey);
  await customer.expect(null, SEARCH);
  await authority.must('PATCH', customer.path, { status: 'suspended' });
  await customer.expect('UIM-AUT-007', SEARCH);
  await authority.must('PATCH', customer.path, { status: 'active' });
  await endedBy(async () =>
    authority.revoke({ key_thumbprint: (await authority.must('GET', customer.path)).key_thumbprint }),
  );
  await changeKey();

  const { kid } = await authority.must('POST', '/v1/signing-keys', { notice: 0 });
  await endedBy(() => authority.must('DELETE', `/v1/signing-keys/${kid}`));
}

/** A duty blocks calls only under its own policy, and one that is confirmed keeps the time of its declaration. */
async function oweUnderOnePolicy(world) {
  const { authority, timeline } = world;
  const customer = await Customer.enrol(world, 'two-policies', 'duties', { policies: ['duties', 'plain'] });
  const [{ id }] = (await customer.expect(null, SEARCH, { context: { purpose: 'research' } })).duties;
  await authority.request('POST', `/pat/duties/${id}`, {}, customer.pat);
  timeline.at(timeline.now + HOUR, () => authority.must('POST', `/v1/duties/${id}/fulfilments`, {}));
  await customer.expect(DENIED, REPORT);
  customer.policy = 'plain';
  assert(await customer.signUp());
  await customer.expect(null, SEARCH);
}

async function changeCatalog(world) {
  const { authority } = world;
  const intent = 'example.com:retired:v1';
  const customer = await Customer.enrol(world, 'late', 'plain');
  await customer.ensureToken();
  await authority.addIntent(intent);
  await customer.expect('UIM-AUZ-002', intent);
  assert(await customer.renew());
  await customer.expect(null, intent);
  await authority.must('DELETE', `/v1/intents/${intent}`);
  await customer.expect('UIM-INT-001', intent);
  await publish(world, 'plain', plain('0.01'), '?public=true');
}

async function overrunAllowance(world) {
  const customer = await Customer.enrol(world, 'insistent', 'plain');
  for (let calls = 0; calls < 10_000; calls++) {
    if ((await customer.expect('UIM-INT-001', 'example.com:missing:v1')).record === null) return;
  }
}

/** The restart that a restore needs also brings a new public URL and a new algorithm for tokens. */
async function restore(world) {
  const { authority, customers } = world;
  await customers['rates-1'].ensureToken();
  await authority.halt();
  await succeed(onStore(authority.env, 'restore', '--in-place'));
  world.issuer = SECOND_ISSUER;
  Object.assign(authority.env, { PAT_ISSUER: SECOND_ISSUER, PAT_TOKEN_ALG: 'EdDSA' });
  await authority.launch();
  await succeed(authority.command('resume'));
  await customers['rates-1'].expect(REVOKED, SEARCH);
}

export const EPISODES = {
  '2023-12-28T10:00:00Z': agreeInEachWay,
  '2023-12-29T10:00:00Z': signCalls,
  '2024-01-08T10:00:00Z': sendMessages,
  '2024-01-15T10:00:00Z': repeatKeys,
  '2024-01-22T10:00:00Z': narrowTokens,
  '2024-02-02T10:00:00Z': revokeEachSubject,
  '2024-02-12T10:00:00Z': changeCatalog,
  '2024-02-16T10:00:00Z': oweUnderOnePolicy,
  '2024-02-26T10:00:00Z': overrunAllowance,
  '2024-03-25T10:00:00Z': restore,
  '2024-04-02T10:00:00Z': signCalls,
  '2024-04-03T10:00:00Z': sendMessages,
};
