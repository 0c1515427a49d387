import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createRemoteJWKSet, decodeProtectedHeader, jwtVerify } from 'jose';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { permitting, SEARCH } from '../support/policies.js';

let authority, agent;

beforeAll(async () => {
  authority = await Authority.start();
  await authority.addIntent(SEARCH);
  agent = await Agent.under(authority, permitting());
});
afterAll(() => authority.stop());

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
  const { env } = authority;
  const old = env.PAT_MASTER_KEY ?? readFileSync(join(env.PAT_DATA_DIR, 'master-key'), 'utf8').trim();
  const next = randomBytes(32).toString('base64');
  const key = await authority.must('GET', '/v1/ledger/key');
  await authority.restart({ PAT_MASTER_KEY: next, PAT_PREVIOUS_MASTER_KEY: old });
  await expect(authority.restart({ PAT_MASTER_KEY: old, PAT_PREVIOUS_MASTER_KEY: '' })).rejects.toThrow(/master key/);
  await authority.restart({ PAT_MASTER_KEY: next });
  expect(await authority.must('GET', '/v1/ledger/key')).toBe(key);
  expect([await isAllowed(agent.pat), await isAllowed(await agent.token())]).toEqual([true, true]);
});
