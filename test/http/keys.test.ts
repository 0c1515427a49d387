import { randomBytes } from 'node:crypto';
import { createRemoteJWKSet, decodeProtectedHeader, jwtVerify } from 'jose';
import { Agent } from '../support/agent.js';
import { ADMIN_KEY, Authority } from '../support/authority.js';
import { permitting, refusal, SEARCH } from '../support/policies.js';
import { masterKeyOf } from '../support/recovery.js';
import { POSTGRES } from '../support/store.js';

let authority, agent;

beforeAll(async () => {
  authority = await Authority.start();
  await authority.addIntent(SEARCH);
  agent = await Agent.under(authority, permitting());
});
afterAll(() => authority.stop());

const newMasterKey = () => randomBytes(32).toString('base64');
const kidOf = (token) => decodeProtectedHeader(token).kid;
const isAllowed = async (token) => (await authority.authorize(token, SEARCH)).allowed;
const published = async () => (await authority.must('GET', '/.well-known/jwks.json')).keys.map(({ kid }) => kid);
const statuses = async () =>
  (await authority.all('/v1/signing-keys')).filter(({ use }) => use === 'token').map(({ status }) => status);

test("rotating the token key under load fails no call, here or at jose's key cache", async () => {
  // Scaled down from a notice of 10 minutes and a cooldown of 30 seconds.
  const keySet = createRemoteJWKSet(new URL('/.well-known/jwks.json', authority.url), { cooldownDuration: 1000 });
  await jwtVerify(agent.pat, keySet);
  const { kid, status } = await authority.must('POST', '/v1/signing-keys', { notice: 2 });
  expect([status, await published()]).toEqual(['pending', [kidOf(agent.pat), kid]]);
  const caller = async () => {
    for (let token = agent.pat; kidOf(token) !== kid;) {
      token = await agent.token();
      await jwtVerify(token, keySet);
      expect(await isAllowed(token)).toBe(true);
    }
  };
  await Promise.all(Array.from({ length: 4 }, caller));
  await jwtVerify(agent.pat, keySet);
  expect([await isAllowed(agent.pat), await statuses()]).toEqual([true, ['retired', 'signing']]);
});

test('withdrawing a key ends its tokens and no others, and a new key takes over if it was signing', async () => {
  const [old, recent] = [agent.pat, await agent.token()];
  expect((await authority.command('signing-key', 'withdraw', kidOf(old))).code).toBe(0);
  expect([await isAllowed(old), await isAllowed(recent)]).toEqual([false, true]);
  expect((await authority.all('/v1/tokens'))[0].status).toBe('revoked');

  await authority.must('DELETE', `/v1/signing-keys/${kidOf(recent)}`);
  agent.pat = await agent.token();
  expect([await isAllowed(recent), await isAllowed(agent.pat)]).toEqual([false, true]);
  expect([await published(), await statuses()]).toEqual([[kidOf(agent.pat)], ['withdrawn', 'withdrawn', 'signing']]);

  const checkpointKey = (await authority.command('signing-key', 'list')).items.find(({ use }) => use === 'checkpoint');
  expect((await authority.admin('DELETE', `/v1/signing-keys/${checkpointKey.kid}`)).status).toBe(409);
  expect(await authority.verify()).toMatchObject({ code: 0 });
});

test('by default a new key waits ten minutes', async () => {
  const { signs_from, record } = await authority.command('signing-key', 'rotate');
  const { time } = await authority.must('GET', `/v1/records/${record}`);
  expect(Date.parse(signs_from) - Date.parse(time)).toBe(600_000);
});

test('the master key is replaced by starting with both, and then the old one opens nothing', async () => {
  const [old, next] = [masterKeyOf(authority), newMasterKey()];
  const key = await authority.must('GET', '/v1/ledger/key');
  await authority.restart({ PAT_MASTER_KEY: next, PAT_PREVIOUS_MASTER_KEY: old });
  await expect(authority.restart({ PAT_MASTER_KEY: old, PAT_PREVIOUS_MASTER_KEY: '' })).rejects.toThrow(/master key/);
  await authority.restart({ PAT_MASTER_KEY: next });
  expect(await authority.must('GET', '/v1/ledger/key')).toBe(key);
  expect([await isAllowed(agent.pat), await isAllowed(await agent.token())]).toEqual([true, true]);
});

(POSTGRES ? test : test.skip)(
  'a replica with the replaced master key decides calls, and says why it makes no key',
  async () => {
    const keys = { PAT_MASTER_KEY: newMasterKey(), PAT_PREVIOUS_MASTER_KEY: masterKeyOf(authority) };
    const first = await Authority.start({ PAT_ISSUER: authority.url, ...keys }, authority.store);
    try {
      const rotation = await authority.admin('POST', '/v1/signing-keys');
      expect([...refusal(rotation), rotation.text]).toEqual([
        503,
        'unavailable',
        expect.stringContaining('master key'),
      ]);
      await first.must('POST', '/v1/signing-keys', { notice: 0 });
      expect([await isAllowed(agent.pat), (await agent.apply()).status]).toEqual([true, 503]);
    } finally {
      await first.halt();
    }
    await authority.restart(keys);
    expect(await isAllowed(await agent.token())).toBe(true);
  },
);

test('PAT_ADMIN_KEY replaces a lost admin key, and holds only while it is set', async () => {
  const adminKey = () => authority.must('POST', '/v1/api-keys', { name: 'Admin', role: 'admin' });
  const [lost, made] = [await adminKey(), await adminKey()];
  await authority.must('DELETE', `/v1/api-keys/${lost.id}`);
  await authority.restart({ PAT_ADMIN_KEY: '' });
  const statusWith = async (key) => (await authority.request('GET', '/v1/agents', undefined, key)).status;
  expect(await Promise.all([made.key, lost.key, ADMIN_KEY].map(statusWith))).toEqual([200, 401, 401]);
});
