import { setTimeout } from 'node:timers/promises';
import canonicalize from 'canonicalize';
import { Agent, digestOf } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { recordingBackend } from '../support/backend.js';
import { atMost, permitting, refusal } from '../support/policies.js';
import { freePort } from '../support/program.js';
import { intentRequest, KEYED, keyless, seal, send } from '../support/uai.js';
import { decisionsOf, endOf, follow, intentAt, intentFor, owedBy, PAID } from '../uai/service.js';

const TRACEPARENT = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`;
let authority, backend, intent, agent;

const request = (changes = {}, uid = intent) => intentRequest(agent.id, uid, changes);
const validate = async (message) => (await authority.request('POST', '/uai/v1/validate', message)).body.body;
const expectClean = async (message) => expect(await validate(message)).toMatchObject({ status: 'pass', issues: [] });

beforeAll(async () => {
  authority = await Authority.start({ PAT_BACKEND_TIMEOUT: '2' });
  backend = await recordingBackend({
    '/slow': () => {},
    '/huge': (response) => response.end(Buffer.alloc(9 * 1024 * 1024)),
    '/absent': (response) => response.writeHead(404).end('No such city.'),
  });
  intent = await intentAt(authority, backend.url);
});
beforeEach(async () => {
  agent = await Agent.under(authority, PAID);
  backend.seen.length = 0;
});
afterAll(async () => {
  backend.stop();
  await authority.stop();
});

test.each([
  ['keyed', (message) => message],
  ['keyless', keyless],
])('a %s request is run, charged, and recorded with its evidence and trace', async (_, form) => {
  const message = request({
    body: { parameters: { city: 'Oslo' } },
    conversation: { traceparent: TRACEPARENT },
    trust: { credential_ref: `${backend.url}/credential` },
  });
  const reply = await send(agent, form(message));
  expect([reply.status, reply.headers.get('content-type')]).toEqual([200, expect.stringContaining(KEYED)]);
  expect(reply.body).toMatchObject({
    profile: 'uai.intent.response.v1',
    conversation: message.conversation,
    body: { status: 'completed', request_message_id: message.message_id, result: { status: 200, json: {} } },
  });
  await expectClean(reply.body);
  // The URL in the message is not fetched.
  expect(backend.seen).toMatchObject([{ url: '/', body: '{"city":"Oslo"}', headers: { traceparent: TRACEPARENT } }]);
  expect(await decisionsOf(agent)).toMatchObject([
    {
      index: Number(reply.headers.get('x-pat-record')),
      trust: { declared: 'credentialed', integrity: 'verified', hash: digestOf(canonicalize(message)) },
      trace: { traceparent: TRACEPARENT, message_id: message.message_id, correlation_id: 'conversation-1' },
    },
  ]);
  expect(await owedBy(agent)).toBe(1);
});

test('copies in either form, even at once, get the first outcome for one charge, while the token is good', async () => {
  const message = request();
  const replies = await Promise.all(
    Array.from({ length: 8 }, (_, n) => send(agent, n % 2 ? message : keyless(message))),
  );
  for (const { status, body } of replies) expect([status, body.body]).toEqual([200, replies[0].body.body]);
  expect(replies.filter(({ headers }) => headers.has('idempotent-replayed'))).toHaveLength(7);
  const other = request({ message_id: message.message_id, body: { subject: 'other' } });
  expect(refusal(await send(agent, other))).toEqual([409, 'replay_conflict']);
  expect([backend.seen.length, await owedBy(agent)]).toEqual([1, 1]);

  await authority.revoke({ agent_id: agent.id });
  for (const again of [message, request()]) expect(refusal(await send(agent, again))).toEqual([401, 'auth_required']);
  expect(await decisionsOf(agent, '&allowed=false')).toHaveLength(1);

  agent = await Agent.under(authority, PAID);
  expect((await send(agent, request({ message_id: message.message_id }))).status).toBe(200);
});

test('an idempotency key joins messages that have one body', async () => {
  const delivery = { idempotency_key: 'order-1' };
  for (let n = 0; n < 2; n++) expect((await send(agent, request({ delivery }))).status).toBe(200);
  expect(refusal(await send(agent, request({ delivery, body: { subject: 'b' } })))).toEqual([409, 'replay_conflict']);
  expect([backend.seen.length, await owedBy(agent)]).toEqual([1, 1]);
});

test('a message that ran gets its outcome after it has expired', async () => {
  const expiry = Date.now() + 3000;
  const message = request({ delivery: { expires_at: new Date(expiry).toISOString() } });
  await send(agent, message);
  await setTimeout(expiry - Date.now() + 50);
  expect([(await send(agent, message)).status, backend.seen.length]).toEqual([200, 1]);
});

test('a changed or unverifiable copy is denied on the record, and does not use up the id', async () => {
  const message = request();
  const copies = {
    mismatch: { ...message, body: { ...message.body, parameters: { city: 'Rome' } } },
    unverifiable: { ...message, integrity: { ...message.integrity, checksum: 'sha256:abc' } },
  };
  for (const [integrity, copy] of Object.entries(copies)) {
    const { body } = await send(agent, copy);
    const [record, ...more] = await decisionsOf(agent, `&integrity=${integrity}`);
    expect([record.allowed, record.trust.hash, more]).toEqual([false, digestOf(canonicalize(copy)), []]);
    expect(body).toMatchObject({
      status: 400,
      code: 'invalid_message',
      evidence_ref: `/v1/records/${record.index}`,
      computed_checksum: seal(copy).integrity.checksum,
    });
  }
  expect([(await send(agent, message)).status, backend.seen.length]).toEqual([200, 1]);
});

const inMinutes = (minutes) => new Date(Date.now() + minutes * 60_000).toISOString();

test.each([
  ['expired', () => request({ delivery: { expires_at: inMinutes(-1) } }), 400, 'invalid_message', 'expires_at'],
  ['old', () => request({ provenance: { issued_at: inMinutes(-6) } }), 400, 'invalid_message', 'issued_at'],
  ['early', () => request({ provenance: { issued_at: inMinutes(2) } }), 400, 'invalid_message', 'issued_at'],
  ['too long an array', () => [...keyless(request()), 1], 400, 'invalid_message', '/12'],
  [
    'carrying a token',
    () => request({ trust: { credential_ref: agent.pat } }),
    400,
    'invalid_message',
    'credential_ref',
  ],
  [
    'wrong in a parameter',
    () => request({ body: { parameters: { city: [] } } }),
    400,
    'invalid_message',
    '/body/parameters/city',
  ],
  ['of an unknown profile', () => request({ profile: 'x' }), 400, 'unknown_profile', '/profile'],
  ['no request', () => request({ profile: 'uai.error.v1' }), 422, 'capability_not_supported', '/profile'],
])('a message that is %s is refused, and nothing is spent', async (_, make, status, code, path) => {
  const reply = await send(agent, make());
  expect([reply.status, reply.headers.get('content-type')]).toEqual([status, expect.stringContaining('problem+json')]);
  expect(reply.body).toMatchObject({
    status,
    code,
    retryable: false,
    errors: [{ path: expect.stringContaining(path) }],
  });
  expect(reply.text).not.toContain(agent.pat);
  expect([backend.seen, await decisionsOf(agent)]).toEqual([[], []]);
});

test('other refusals have their codes', async () => {
  expect(refusal(await send(agent, request({}, 'resolve profile')))).toEqual([422, 'capability_not_supported']);
  expect(refusal(await send(agent, ' '.repeat(300_000)))).toEqual([413, 'payload_too_large']);
  expect(refusal(await send(agent, undefined))).toEqual([400, 'invalid_message']);
  for (const pat of [undefined, 'x'])
    expect(refusal(await send({ authority, pat }, request()))).toEqual([401, 'auth_required']);
  const long = { 'uim-signature': 'x'.repeat(5000) };
  expect(refusal(await send(agent, request(), long))).toEqual([400, 'invalid_message']);
});

test('a rate limit says when to retry, and the same message is then decided anew', async () => {
  agent = await Agent.under(authority, permitting({ constraint: [atMost(1, 'year')] }));
  expect((await send(agent, request())).headers.get('x-ratelimit-remaining')).toBe('0');
  const message = request({ conversation: { correlation_id: 'order-7' } });
  const { body, headers } = await send(agent, message);
  expect(body).toMatchObject({ code: 'rate_limited', retryable: true, trace_id: 'trace-1', correlation_id: 'order-7' });
  expect(body.retry_after_seconds).toBe(Number(headers.get('retry-after')));

  agent.digest = (await authority.publish(agent.policyName, permitting())).digest;
  agent.pat = await agent.token();
  expect((await send(agent, message)).status).toBe(200);
});

test.each(['down', 'slow', 'huge'])('a backend that is %s costs nothing, and is not called again', async (kind) => {
  const uid = await intentFor(
    agent,
    kind === 'down' ? `http://127.0.0.1:${await freePort()}` : `${backend.url}/${kind}`,
  );
  const message = request({}, uid);
  const [first, accepted] = await Promise.all([
    send(agent, message),
    send(agent, request({ delivery: { mode: 'async' } }, uid)),
  ]);
  expect(first.body).toMatchObject({ status: 502, code: 'call_failed', retryable: false });
  expect((await send(agent, message)).body.detail).toBe(first.body.detail);
  expect(await endOf(agent, accepted)).toMatchObject({ state: 'failed', notes: [first.body.detail] });
  expect([backend.seen.length, await owedBy(agent)]).toEqual([kind === 'down' ? 0 : 2, 0]);
});

test("a backend's refusal is relayed as rejected", async () => {
  const { body } = await send(agent, request({}, await intentFor(agent, `${backend.url}/absent`)));
  expect(body.body).toMatchObject({ status: 'rejected', result: { status: 404, text: 'No such city.' } });
});

test('an async request is accepted, and only its owner can follow it', async () => {
  const message = request({ delivery: { mode: 'async' } });
  const accepted = await send(agent, message);
  const { task_ref } = accepted.body.body;
  expect([accepted.status, accepted.headers.get('location')]).toEqual([202, task_ref]);
  const status = await endOf(agent, accepted);
  expect(status).toMatchObject({ state: 'completed', progress: 100 });
  const result = await follow(agent, status.result_refs[0]);
  expect(result.body.body).toMatchObject({ request_message_id: message.message_id, result: { json: {} } });
  for (const reply of [accepted, result, await follow(agent, task_ref)]) await expectClean(reply.body);

  expect((await send(agent, message)).body.body).toEqual(accepted.body.body);
  expect([backend.seen.length, await owedBy(agent)]).toEqual([1, 1]);
  const stranger = await Agent.under(authority, PAID);
  for (const url of [task_ref, ...status.result_refs])
    expect(refusal(await follow(stranger, url))).toEqual([404, 'task_not_found']);
});

test('anyone can validate, and read the capabilities and the tables', async () => {
  const result = await validate({ ...request(), source: {}, extensions: 1 });
  expect(result).toMatchObject({ status: 'fail', summary: { errors: 4, warnings: 0 } });
  const { body } = await authority.request('GET', '/uai/v1/capabilities');
  await expectClean(body);
  expect(body.body.conformance_levels).toEqual([]);
  expect(body.body.trust_channels).not.toContain('mtls');
  expect((await authority.request('GET', '/uai/v1/tables')).body.field_order.envelope).toEqual(Object.keys(request()));
});
