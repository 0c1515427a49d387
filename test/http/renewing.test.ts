import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { decodeJwt } from 'jose';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { forgerFor } from '../support/export.js';
import { permitting, SEARCH, where } from '../support/policies.js';
import { POSTGRES } from '../support/store.js';
import { seconds } from '../support/time.js';

let authority;
beforeEach(async () => {
  authority = await Authority.start();
  await authority.addIntent(SEARCH);
});
afterEach(() => authority.stop());

const issue = async (agent, ttl) => (await authority.must('POST', `${agent.path}/tokens`, { ttl }))['uim-pat'];
const renew = async (token) => (await authority.request('POST', '/pat/renew', undefined, token)).body['uim-pat'];
const lifeOf = (token) => decodeJwt(token).exp - decodeJwt(token).iat;

test('a renewal lives as long as the first token of its chain, and at most PAT_TOKEN_TTL', async () => {
  const agent = await Agent.under(authority, permitting());
  let token = await issue(agent, 60);
  for (let link = 0; link < 3; link++) expect(lifeOf((token = await renew(token)))).toBe(60);
  expect(lifeOf(await renew(await issue(agent, 7200)))).toBe(3600);

  await authority.restart({ PAT_TOKEN_TTL: '450' });
  const shortened = await renew(await issue(agent, 600));
  expect(lifeOf(shortened)).toBe(450);
  await authority.restart({ PAT_TOKEN_TTL: '7200' });
  expect([lifeOf(await renew(shortened)), lifeOf(await renew(agent.pat))]).toEqual([600, 3600]);
  expect(await authority.verify()).toMatchObject({ code: 0 });
});

// A server refuses to write if its clock is far from the database's, and only the embedded one shifts with it.
const testLater = POSTGRES ? test.skip : test;

testLater("a token that its policy's end cut short renews up to that end", async () => {
  const end = seconds(600);
  const until = where('dateTime', 'lt', new Date(end * 1000).toISOString());
  const agent = await Agent.under(authority, permitting({ constraint: [until] }));
  await authority.restart({ TEST_CLOCK_SHIFT: '300000' });
  expect(decodeJwt(await renew(agent.pat)).exp).toBe(end);
});

testLater("a renewal stops at its chain's end", async () => {
  const agent = await Agent.under(authority, permitting());
  await authority.restart({ TEST_CLOCK_SHIFT: String((86_400 - 1000) * 1000) });
  const token = await issue(agent, 600);
  await authority.restart({ TEST_CLOCK_SHIFT: String((86_400 - 550) * 1000) });
  const { exp } = decodeJwt(await renew(token));
  expect(exp).toBe(decodeJwt(agent.pat).iat + 86_400);
});

test('a chain that the first release let grow goes back to its first life', async () => {
  const grown = await renew(await issue(await Agent.under(authority, permitting()), 60));
  await authority.sql(`UPDATE issued_tokens SET expires_at = expires_at + 3540000 WHERE jti <> chain`);
  await authority.restart();
  expect(lifeOf(await renew(grown))).toBe(60);
});

test('a renewal that grew fails verification, except in format 1', async () => {
  await renew(await issue(await Agent.under(authority, permitting()), 60));
  const lines = (await authority.must('GET', '/v1/ledger/export')).trim().split('\n').slice(0, -1);
  const records = lines.map((line) => JSON.parse(line));
  const renewal = records.find(({ renews }) => renews);
  renewal.expires_at = new Date(Date.parse(renewal.expires_at) + 1000).toISOString();

  const forge = await forgerFor(authority);
  const key = (await authority.must('GET', '/v1/ledger/key')).trim();
  function verify() {
    const file = join(authority.store.folder, 'forged.jsonl');
    writeFileSync(file, `${forge(records).join('\n')}\n`);
    return authority.command('verify', file, '--key', key);
  }
  expect(JSON.stringify(await verify())).toContain('lives longer than the first token');
  Object.assign(records[0], { format: 1, semantics: 1 });
  for (const record of records) for (const name of ['effective_at', 'ends', 'lineage']) delete record[name];
  expect(await verify()).toMatchObject({ code: 0 });
});
