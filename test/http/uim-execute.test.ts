import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { createRemoteJWKSet, jwtVerify } from 'jose';
import { Agent, digestOf } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { recordingBackend } from '../support/backend.js';
import { atMost, permitting, priced, refusal, where } from '../support/policies.js';
import { freePort } from '../support/program.js';
import { until } from '../support/time.js';
import { owedBy } from '../uai/service.js';

const PAID = permitting({ duty: [priced('0.25')] });
let authority, backend, checked, release;

const execute = (agent, intent_uid, parameters = {}, headers = {}) =>
  authority.request('POST', '/uim/execute', { intent_uid, parameters }, agent.pat, headers);
const recordsOf = (agent, kind) => authority.all(`/v1/records?agent_id=${agent.id}&kind=${kind}`);

async function intentAt(path, more = {}) {
  const uid = `example.com:${randomUUID()}:v1`;
  await authority.addIntent(uid, { upstream: backend.url + path, ...more });
  return uid;
}

beforeAll(async () => {
  authority = await Authority.start({ PAT_BACKEND_TIMEOUT: '2' });
  backend = await recordingBackend({
    '/broken': (response) => response.writeHead(500).end(backend.url),
    '/moved': (response) => response.writeHead(307, { location: `${backend.url}/elsewhere` }).end(),
    '/slow': () => {},
    '/stalls': (response) => response.write('{'),
    '/huge': (response) => response.end(Buffer.alloc(9 * 1024 * 1024)),
    '/absent': (response) => response.writeHead(404, { 'content-type': 'text/csv', 'set-cookie': 'a=b' }).end('a,b'),
    '/held': (response) => release(() => response.end('{}')),
  });
  checked = await intentAt('/checked', {
    input_parameters: {
      city: { type: 'string', required: true, minLength: 2, maxLength: 3 },
      rooms: { type: 'integer', minimum: 1, maximum: 9, default: 2 },
      area: { type: 'number', default: null },
      garden: { type: 'boolean' },
      kind: { type: 'string', enum: ['flat', 'house'] },
      code: { type: 'string', pattern: '^(a+)+$' },
      note: { type: 'string', pattern: '[a-z]{1000}' },
      from: { type: 'string', format: 'date' },
      mail: { type: 'string', format: 'email' },
      constructor: { type: 'array' },
    },
  });
});
afterAll(async () => {
  backend.stop();
  await authority.stop();
});

describe('parameters', () => {
  let agent;
  beforeAll(async () => (agent = await Agent.under(authority, PAID)));

  test('text is read as the declared type, blanks are left out, and defaults are filled in', async () => {
    const given = { city: '😀😀😀', rooms: '', area: ' 1.5', garden: 'True', kind: '', from: '2028-02-29', mail: null };
    expect((await execute(await Agent.under(authority, PAID), checked, given)).status).toBe(200);
    const sent = { city: '😀😀😀', rooms: 2, area: 1.5, garden: true, from: '2028-02-29' };
    expect(JSON.parse(backend.seen.at(-1).body)).toEqual(sent);
  });

  test.each(
    [
      ['city', undefined, 'UIM-VAL-001'],
      ['city', 'a'],
      ['city', 'abcd'],
      ['city', 12],
      ['rooms', '1.5'],
      ['rooms', '0x2'],
      ['rooms', 0],
      ['rooms', '10'],
      ['area', '9007199254740993'],
      ['garden', 'no'],
      ['kind', 'tent'],
      ['code', `${'a'.repeat(64)}!`],
      ['note', 'a'.repeat(200_000)],
      ['from', '2027-02-29'],
      ['mail', 'nobody'],
      ['constructor', {}],
      ['undeclared', 1],
    ].map(([name, value, code = 'UIM-VAL-002']) => [name, value, code]),
  )('%#: a bad `%s` is named, and costs nothing', async (name, value, code) => {
    const reply = await execute(agent, checked, { city: 'Ulm', [name]: value });
    expect(refusal(reply)).toEqual([400, code]);
    expect(reply.body.error.details.errors).toMatchObject([{ pointer: `/parameters/${name}` }]);
    expect(await recordsOf(agent, 'decision')).toEqual([]);
  });

  test('a bad or revoked token is refused before its parameters', async () => {
    const revoked = await Agent.under(authority, PAID);
    await authority.revoke({ agent_id: revoked.id });
    for (const holder of [revoked, { pat: 'a.b.c' }])
      expect(refusal(await execute(holder, checked))).toEqual([401, 'UIM-AUT-001']);
    expect(refusal(await execute(agent, 'example.com:none:v1'))).toEqual([404, 'UIM-INT-001']);
  });

  test.each([
    ['/input_parameters/0/pattern', { input_parameters: { a: { type: 'string', pattern: '(a)\\1' } } }],
    ['/input_parameters/0/pattern', { input_parameters: { a: { type: 'string', pattern: '(?=a)' } } }],
    ['/input_parameters/0/default', { input_parameters: { a: { type: 'integer', maximum: 3, default: 4 } } }],
    ['/upstream', { upstream: 'https://{tenant}.example.com/' }],
  ])('%#: an intent with a bad %s is not registered', async (pointer, more) => {
    const intent = { intent_name: 'bad', description: 'Bad.', ...more };
    const { status, body } = await authority.admin('PUT', '/v1/intents/example.com:bad:v1', intent);
    expect([status, body.errors[0].pointer]).toEqual([400, pointer]);
  });
});

describe('forwarding', () => {
  test('the backend gets proof of the agent and the record, never the PAT, for one record', async () => {
    const agent = await Agent.under(authority, PAID);
    const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`;
    const reply = await execute(agent, checked, { city: 'Ulm' }, { traceparent, 'x-pat-agent': 'another' });
    const { headers, body } = backend.seen.at(-1);
    const record = Number(reply.headers.get('x-pat-record'));
    expect(headers).toMatchObject({ 'x-pat-agent': agent.id, 'x-pat-record': String(record), traceparent });
    expect(JSON.stringify(headers)).not.toContain(agent.pat);

    const [keys, assertion] = [new URL(`${authority.url}/.well-known/jwks.json`), headers['x-pat-assertion']];
    const { payload } = await jwtVerify(assertion, createRemoteJWKSet(keys), {
      typ: 'pat-call+jwt',
      audience: checked,
    });
    expect(payload).toMatchObject({ agent_id: agent.id, record, path: '/checked', body_digest: digestOf(body) });
    await expect(jwtVerify(assertion, createRemoteJWKSet(keys), { issuer: authority.url })).rejects.toThrow(/iss/);
    expect(refusal(await execute({ pat: assertion }, checked, { city: 'Ulm' }))).toEqual([401, 'UIM-AUT-001']);
    expect(await recordsOf(agent, 'decision')).toMatchObject([{ index: record, trace: { traceparent } }]);
    expect(await recordsOf(agent, 'outcome')).toEqual([]);
  });

  test('a parameter stays in its place in the path, the query or a form', async () => {
    const input_parameters = { id: { type: 'string' }, tag: { type: 'array' } };
    const endpoint = (more) => ({ input_parameters, endpoint: { url: 'https://api.example.com/a', ...more } });
    const byQuery = await intentAt('/items/{id}?v=1', endpoint({ method: 'DELETE' }));
    const byForm = await intentAt('/form', endpoint({ content_type: 'application/x-www-form-urlencoded' }));
    const agent = await Agent.under(authority, PAID);
    await execute(agent, byQuery, { id: '@a/b?c#$&', tag: ['x&v=2', 3] });
    const url = '/items/%40a%2Fb%3Fc%23%24%26?v=1&tag=x%26v%3D2&tag=3';
    expect(backend.seen.at(-1)).toMatchObject({ method: 'DELETE', url, body: '' });
    await execute(agent, byForm, { id: 'a b' });
    expect(backend.seen.at(-1)).toMatchObject({ method: 'POST', body: 'id=a+b' });
    for (const id of ['..', '.', '', '../admin', 'a\\..', '%2e%2E', '..;', undefined, 'a'.repeat(9000)])
      expect([id, (await execute(agent, byQuery, { id })).status]).toEqual([id, 400]);
    expect(await owedBy(agent)).toBe(0.5);
  });

  test.each([
    ['down', async () => `http://127.0.0.1:${await freePort()}/`, 502, 'UIM-SRV-004'],
    ['broken', () => `${backend.url}/broken`, 502, 'UIM-SRV-004'],
    ['redirecting', () => `${backend.url}/moved`, 502, 'UIM-SRV-004'],
    ['huge', () => `${backend.url}/huge`, 502, 'UIM-SRV-004'],
    ['slow', () => `${backend.url}/slow`, 504, 'UIM-INT-003'],
    ['stalled in its answer', () => `${backend.url}/stalls`, 504, 'UIM-INT-003'],
    ['this server', () => `${authority.url}/uim/execute`, 502, 'UIM-SRV-004'],
    ['not registered', () => undefined, 501, 'UIM-INT-008'],
  ])('a backend that is %s is not paid for, nor named', async (_, upstream, status, code) => {
    const uid = await intentAt('', { upstream: await upstream(), endpoint: undefined });
    const agent = await Agent.under(authority, PAID);
    const reply = await execute(agent, uid);
    expect(refusal(reply)).toEqual([status, code]);
    expect(reply.text.replace(reply.body.error.help_url, '')).not.toContain('127.0.0.1');
    expect(await owedBy(agent)).toBe(0);
    expect(backend.seen.map(({ url }) => url)).not.toContain('/elsewhere');
  });

  test("the backend's own 4xx is relayed and paid for", async () => {
    const uid = await intentAt('/absent');
    const agent = await Agent.under(authority, PAID);
    const { status, text, headers } = await execute(agent, uid);
    expect([status, text, headers.get('content-type'), headers.get('set-cookie')]).toEqual([
      404,
      'a,b',
      'text/csv',
      null,
    ]);
    expect(await owedBy(agent)).toBe(0.25);
  });

  test('a call that the agent abandons is finished, metered and paid for', async () => {
    const intent_uid = await intentAt('/held');
    const metered = permitting({ duty: [priced('0.25')], constraint: [where('meteredTime', 'lteq', 'PT1H')] });
    const agent = await Agent.under(authority, metered);
    const arrived = new Promise((resolve) => (release = resolve));
    const hangUp = new AbortController();
    const headers = { authorization: `Bearer ${agent.pat}` };
    const body = JSON.stringify({ intent_uid });
    const sent = fetch(`${authority.url}/uim/execute`, { method: 'POST', headers, body, signal: hangUp.signal });
    const finish = await arrived;
    hangUp.abort();
    await expect(sent).rejects.toThrow();
    await setTimeout(50);
    finish();
    await until(async () => (await recordsOf(agent, 'outcome')).length);
    expect(await recordsOf(agent, 'outcome')).toMatchObject([{ outcome: 'succeeded', metered_ms: expect.any(Number) }]);
    expect(await owedBy(agent)).toBe(0.25);
  });
});

describe('headers', () => {
  const city = { city: 'Ulm' };

  test('of very many limits the nearest are told, so that a client can still read the reply', async () => {
    const constraint = Array.from({ length: 200 }, (_, number) => atMost(1200 - number, 'month'));
    const { status, headers } = await execute(await Agent.under(authority, permitting({ constraint })), checked, city);
    const told = [...headers.get('ratelimit-policy').matchAll(/;q=(\d+)/g)].map(([, limit]) => Number(limit));
    expect([status, told.length, Math.max(...told), headers.get('x-ratelimit-limit')]).toEqual([200, 16, 1016, '1001']);
  });

  test('limits are told on each reply, and a denied call is not forwarded', async () => {
    const agent = await Agent.under(authority, permitting({ constraint: [atMost(1, 'year'), atMost(5)] }));
    const allowed = Object.fromEntries((await execute(agent, checked, city)).headers);
    expect(allowed).toMatchObject({
      'x-ratelimit-limit': '1',
      'x-ratelimit-remaining': '0',
      'x-ratelimit-reset': String(Date.UTC(new Date().getUTCFullYear() + 1) / 1000),
      'ratelimit-policy': expect.stringMatching(/^"1-per-\d+";q=1;w=\d+, "5-per-life";q=5$/),
      ratelimit: expect.stringMatching(/^"1-per-\d+";r=0;t=\d+, "5-per-life";r=4$/),
    });
    expect(allowed['retry-after']).toBeUndefined();
    const forwarded = backend.seen.length;
    const denied = await execute(agent, checked, city);
    expect([...refusal(denied), backend.seen.length]).toEqual([429, 'UIM-AUZ-004', forwarded]);
    expect(denied.headers.get('ratelimit')).toContain(`;t=${denied.headers.get('retry-after')}`);
  });

  test('a signature covers the exact bytes, once', async () => {
    const agent = await Agent.under(authority, permitting({ duty: [{ action: 'signPayload' }] }));
    const body = JSON.stringify({ intent_uid: checked, parameters: city }, null, 3);
    const signed = { 'uim-signature': await agent.signRequest(body) };
    const send = (text, headers) => authority.request('POST', '/api/intents/execute', text, agent.pat, headers);
    expect(refusal(await send(body))).toEqual([403, 'UIM-POL-002']);
    expect(refusal(await send(body.replace('Ulm', 'Rom'), signed))).toEqual([400, 'UIM-VAL-003']);
    expect((await send(body, signed)).status).toBe(200);
    expect(refusal(await send(body, signed))).toEqual([403, 'UIM-POL-002']);
  });

  test('calls with one Idempotency-Key are forwarded and charged once', async () => {
    const agent = await Agent.under(authority, PAID);
    const [key, forwarded] = [{ 'idempotency-key': 'k' }, backend.seen.length];
    const replies = await Promise.all([1, 2, 3].map(() => execute(agent, checked, city, key)));
    expect(replies.map(({ body }) => body.error?.code).sort()).toEqual(['UIM-INT-005', 'UIM-INT-005', undefined]);
    expect(refusal(await execute(agent, checked, { city: 'Rom' }, key))).toEqual([409, 'UIM-RES-007']);
    expect([backend.seen.length - forwarded, await owedBy(agent)]).toEqual([1, 0.25]);
  });
});
