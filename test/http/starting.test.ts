import { randomBytes } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { createRemoteJWKSet, jwtVerify } from 'jose';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { permitting, refusal, SEARCH } from '../support/policies.js';
import { freePort, run } from '../support/program.js';
import { makeStore } from '../support/store.js';

const MASTER_KEY = randomBytes(32).toString('base64');

async function expectOneLine(env, message) {
  const { code, stdout, stderr } = await run(['serve'], env);
  expect([code, stdout, stderr.trim().split('\n')]).toEqual([1, '', [expect.stringMatching(message)]]);
  return stderr;
}

test.each([
  [{ PORT: 'eighty' }, /^PORT must be a whole number/],
  [{ PAT_ADMIN_KEY: 'short' }, /^PAT_ADMIN_KEY must be 32/],
  [{ PAT_ENROLMENT: 'yes' }, /^PAT_ENROLMENT must be approval or open/],
  [{ PAT_TOKEN_ALG: 'HS256' }, /^PAT_TOKEN_ALG must be/],
  [{ PAT_ISSUER: 'auth.example.com' }, /^PAT_ISSUER must be an http or https URL/],
  [{ DATABASE_URL: 'postgres://127.0.0.1/pat' }, /^PAT_MASTER_KEY is required/],
])('the setting %j stops start-up with one line', (env, message) => expectOneLine(env, message));

test('an unreachable database stops start-up with one line that holds no password', async () => {
  const DATABASE_URL = `postgres://pat:hunter2@127.0.0.1:${await freePort()}/pat`;
  expect(await expectOneLine({ DATABASE_URL, PAT_MASTER_KEY: MASTER_KEY }, /DATABASE_URL.*ECONNREFUSED/)).not.toContain(
    'hunter2',
  );
});

describe('a store', () => {
  let authority;
  afterEach(() => authority.stop());

  test('shows a generated admin key once, keeps it for its owner alone, and never lets the last one be revoked', async () => {
    authority = await Authority.start({ PAT_ADMIN_KEY: '' });
    const file = join(authority.env.PAT_DATA_DIR, 'admin-key');
    const key = readFileSync(file, 'utf8').trim();
    expect(authority.process.output.stdout).toContain(key);
    expect(statSync(file).mode & 0o077).toBe(0);
    await authority.restart();
    expect(authority.process.output.stdout).not.toContain(key);
    expect(authority.process.output.stdout).toContain(file);
    const { id } = (await authority.request('GET', '/v1/api-keys/current', undefined, key)).body;
    expect((await authority.request('DELETE', `/v1/api-keys/${id}`, undefined, key)).status).toBe(409);
  });

  test('does not start on a busy port, or with another master key', async () => {
    authority = await Authority.start();
    const other = await makeStore();
    await expectOneLine({ ...authority.env, ...other.env }, /^Port \d+ on 127.0.0.1 is in use/).finally(other.remove);
    const before = (await authority.request('GET', '/.well-known/jwks.json')).body;
    expect((await authority.halt()).code).toBe(0);
    await expectOneLine({ ...authority.env, PAT_MASTER_KEY: MASTER_KEY }, /master key does not open/);
    await authority.launch();
    expect((await authority.request('GET', '/.well-known/jwks.json')).body).toEqual(before);
  });

  test.each(['RS256', 'EdDSA'])('lets an unknown agent in under open enrolment, with %s tokens', async (alg) => {
    authority = await Authority.start({ PAT_ENROLMENT: 'open', PAT_TOKEN_ALG: alg });
    await authority.addIntent(SEARCH);
    await authority.publish('default', permitting());
    const agent = new Agent(authority);
    const token = await agent.token();
    const { protectedHeader } = await jwtVerify(
      token,
      createRemoteJWKSet(new URL('/.well-known/jwks.json', authority.url)),
    );
    expect([protectedHeader.alg, (await authority.authorize(token, SEARCH)).allowed]).toEqual([alg, true]);
    expect(refusal(await new Agent(authority, { id: agent.id }).apply())).toEqual([401, 'UIM-AUT-004']);
  });

  test('lets no agent take an id that a policy favours, now or later, without approval', async () => {
    authority = await Authority.start({ PAT_ENROLMENT: 'open' });
    await authority.addIntent(SEARCH);
    const favouring = (assignee) => authority.publish('default', permitting({ assignee }));
    await favouring('urn:example:staff');
    expect(refusal(await new Agent(authority, { id: 'urn:example:staff' }).apply())).toEqual([403, 'UIM-POL-010']);
    const early = new Agent(authority, { id: 'urn:example:partners' });
    await early.token();
    await favouring(early.id);
    const pending = await early.apply();
    expect(refusal(pending)).toEqual([403, 'UIM-POL-010']);
    await authority.must('POST', `/v1/enrolments/${pending.body.error.details.key_thumbprint}/approval`);
    expect((await authority.authorize(await early.token(), SEARCH)).allowed).toBe(true);
  });

  test('limits the rate of public routes, and of no others', async () => {
    authority = await Authority.start({ PAT_PUBLIC_RATE: '2' });
    const statuses = async (send) =>
      new Set((await Promise.all(Array.from({ length: 50 }, send))).map(({ status }) => status));
    expect(await statuses(() => authority.request('GET', '/.well-known/jwks.json'))).toEqual(new Set([200, 429]));
    expect(await statuses(() => authority.admin('GET', '/v1/policies'))).toEqual(new Set([200]));
  });
});

test('the demo runs the whole job', async () => {
  const { code, stdout } = await run(['demo']);
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /allowed.*0\.01 USD[^]*429 UIM-AUZ-004[^]*401 UIM-AUT-001[^]*revocation[^]*OK\. [^]*ALTERED at record \d+/,
  );
});
