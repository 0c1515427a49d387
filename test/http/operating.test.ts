import { readFileSync } from 'node:fs';
import { Agent } from '../support/agent.js';
import { ADMIN_KEY, Authority } from '../support/authority.js';
import { atMost, permitting, refusal, SEARCH } from '../support/policies.js';
import { POSTGRES, sql } from '../support/store.js';

let authority;
afterEach(() => authority.stop());

async function start(env = {}) {
  authority = await Authority.start(env);
  await authority.addIntent(SEARCH);
  return Agent.under(authority, permitting({ constraint: [atMost(2)] }));
}

const logLines = () => authority.process.output.stderr.trim().split('\n').map(JSON.parse);

test('metrics count decisions and refusals by code, and have all that the alert rules read', async () => {
  const agent = await start();
  for (const token of [agent.pat, agent.pat, agent.pat, 'forged']) await authority.authorize(token, SEARCH);
  await agent.call(SEARCH, { dry_run: true });
  expect((await authority.request('GET', '/metrics')).status).toBe(401);

  const text = await authority.must('GET', '/metrics');
  expect(text.split('\n')).toEqual(
    expect.arrayContaining([
      'pat_decisions_total{code="allowed"} 2',
      'pat_decisions_total{code="UIM-AUZ-005"} 1',
      'pat_decisions_total{code="UIM-AUT-001"} 1',
      'pat_decision_duration_seconds_count 4',
      'pat_refusals_total{code="unauthenticated"} 1',
      // Present from the start, or `increase` would miss the first one.
      'pat_refusals_total{code="internal"} 0',
    ]),
  );
  for (const name of readFileSync('examples/prometheus/alerts.yml', 'utf8').match(/\bpat_\w+/g))
    expect(text).toContain(name);
});

test('the log ties a request to its id, and holds no key, token or signature even at debug', async () => {
  const agent = await start({ PAT_LOG_LEVEL: 'debug' });
  const made = await authority.admin('POST', '/v1/api-keys', { name: 'New', role: 'auditor' });
  await agent.call(SEARCH);
  await authority.request('GET', `/pat/usage?access_token=${agent.pat}`, undefined, agent.pat);
  await authority.halt();
  const request_id = made.headers.get('x-request-id');
  expect(logLines()).toContainEqual(
    expect.objectContaining({ request_id, route: '/v1/api-keys', status: 201, level: 'info' }),
  );
  expect(logLines()).toContainEqual(expect.objectContaining({ route: '/v1/authorize', level: 'debug' }));
  for (const secret of [ADMIN_KEY, made.body.key, 'eyJ']) expect(authority.process.output.stderr).not.toContain(secret);
});

test.each([
  ['', 429],
  ['192.0.2.0/24', 429],
  ['192.0.2.1, 127.0.0.0/8', 200],
])('with the trusted proxies %j, callers that each name another address end with %i', async (proxies, worst) => {
  authority = await Authority.start({ PAT_PUBLIC_RATE: '2', PAT_TRUSTED_PROXIES: proxies });
  const from = (_, number) =>
    authority.request('GET', '/.well-known/jwks.json', undefined, undefined, {
      'x-forwarded-for': `198.51.100.${number}`,
    });
  const replies = await Promise.all(Array.from({ length: 30 }, from));
  expect(Math.max(...replies.map(({ status }) => status))).toBe(worst);
});

test('introspection with a known key is not held to the public rate, and guessing at keys is', async () => {
  authority = await Authority.start({ PAT_PUBLIC_RATE: '2' });
  const statuses = async (key, length) => {
    const replies = await Promise.all(
      Array.from({ length }, () => authority.form('/oauth/introspect', { token: 'a' }, key)),
    );
    return [...new Set(replies.map(({ status }) => status))].sort();
  };
  await statuses(ADMIN_KEY, 1);
  expect(await statuses(ADMIN_KEY, 30)).toEqual([200]);
  expect(await statuses('guess', 30)).toContain(429);
});

test('a program does not start on a schema that a newer one has migrated', async () => {
  await start();
  const migrate = () =>
    authority.sql("INSERT INTO migrations (timestamp, name) VALUES (1900000000000, 'Later1900000000000')");
  await expect(migrate().then(() => authority.restart())).rejects.toThrow(/A newer pat-authority .*Later1900000000000/);
});

(POSTGRES ? describe : describe.skip).each(['is behind', 'has forked'])('when the database %s', (fault) => {
  test('a replica that saw the lost records allows nothing, and is not ready', async () => {
    const agent = await start();
    const { DATABASE_URL } = authority.env;
    const name = new URL(DATABASE_URL).pathname.slice(1);
    await authority.halt();
    await sql(POSTGRES, `CREATE DATABASE ${name}_old TEMPLATE ${name}`);
    await authority.launch();
    await authority.revoke({ agent_id: agent.id });

    // A failover to a standby that lacks the revocation.
    if (fault === 'has forked') {
      const env = { ...authority.store.env, DATABASE_URL: `${DATABASE_URL}_old` };
      const other = await Authority.start({}, { env });
      for (let call = 0; call < 5; call++) await other.authorize(agent.pat, SEARCH);
      await other.halt();
    }
    await sql(POSTGRES, `DROP DATABASE ${name} WITH (FORCE)`);
    await sql(POSTGRES, `ALTER DATABASE ${name}_old RENAME TO ${name}`);

    const call = () => authority.admin('POST', '/v1/authorize', { token: agent.pat, intent_uid: SEARCH });
    expect(refusal(await call())).toEqual([503, 'unavailable']);
    expect((await call()).body.detail).toMatch(/lost records.*restore --in-place/);
    expect((await authority.request('GET', '/readyz')).status).toBe(503);
  });
});
