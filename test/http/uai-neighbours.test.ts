import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { UAI_RESULTS, UAI_USAGE } from '../../migrations/second-schema/uai.js';
import { answerLarge, LARGE_ANSWER, SCENARIOS } from '../neighbours/forwarding.js';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { recordingBackend } from '../support/backend.js';
import { refusal } from '../support/policies.js';
import { until } from '../support/time.js';
import { intentRequest, seal, send } from '../support/uai.js';
import { decisionsOf, endOf, follow, intentAt, intentFor, owedBy, PAID } from '../uai/service.js';

const ASYNC = { delivery: { mode: 'async' } };
let authority, backend, intent, agent, neighbour, held;

const times = (count, make) => Promise.all(Array.from({ length: count }, make));
const usageOf = async ({ id }) =>
  authority.sql(`SELECT bytes::int, open::int, queued::int FROM uai_usage WHERE agent_id = '${id}'`);

/** Answers what is held, and from now on holds nothing. */
function letGo() {
  for (const response of held) response.end();
  held.push = (response) => response.end();
}

beforeAll(async () => {
  authority = await Authority.start({ NODE_OPTIONS: '--max-old-space-size=1024' });
  backend = await recordingBackend({
    '/held': (response) => held.push(response),
    '/large': answerLarge,
    '/closing': (response) => answerLarge(response.setHeader('connection', 'close')),
  });
  intent = await intentAt(authority, backend.url);
  neighbour = await Agent.under(authority, PAID);
});
beforeEach(async () => {
  held = [];
  agent = await Agent.under(authority, PAID);
});
afterAll(async () => {
  backend.stop();
  await authority.stop();
});

const served = (count, paid = count) => ({ statuses: { 200: count }, forwarded: paid, owed: paid });

const OUTCOMES = {
  'repeats of a message with a large result': served(60, 1),
  'large answers to messages': served(10),
  'large answers to execute, left unread': served(60),
  'a queue of slow tasks': { ...served(200), statuses: { 202: 200 } },
  'copies of a running message': served(300, 1),
  'messages of many values': served(12, 1),
  'messages of many values, with no token': { ...served(0), statuses: { 401: 30 } },
  'validations of many values': served(12, 0),
  'executions of many values': served(40),
  'parameters that are costly to match': { ...served(0), statuses: { 400: 20 } },
};

test.each(Object.keys(SCENARIOS))('%s: all are answered and rightly charged, and so is a neighbour', async (name) => {
  const abuse = await SCENARIOS[name](authority);
  let isOver = false;
  async function carryOn() {
    for (; !isOver; await setTimeout(20)) {
      expect((await neighbour.call(intent)).allowed).toBe(true);
      expect((await send(neighbour, intentRequest(neighbour.id, intent))).status).toBe(200);
    }
  }
  const [seen] = await Promise.all([abuse().finally(() => (isOver = true)), carryOn()]);
  expect(seen).toEqual(OUTCOMES[name]);
});

test('a large result is the same, under a good checksum, when it is first sent, repeated or fetched', async () => {
  const uid = await intentFor(agent, `${backend.url}/large`);
  const message = intentRequest(agent.id, uid, { source: { id: '"result":0,"integrity":{' } });
  const { result_refs } = await endOf(agent, await send(agent, intentRequest(agent.id, uid, ASYNC)));
  for (const { body } of [
    await send(agent, message),
    await send(agent, message),
    await follow(agent, result_refs[0]),
  ]) {
    expect(body.integrity).toEqual(seal(body).integrity);
    expect(JSON.stringify(body.body.result.json, ['name', 'id']) === String(LARGE_ANSWER)).toBe(true);
  }
  expect(await owedBy(agent)).toBe(2);
});

test('a large message is refused as a small one is, but only after its token', async () => {
  const extensions = [{ padding: 'x'.repeat(20_000) }];
  const unknown = intentRequest(agent.id, intent, { extensions, profile: 'x' });
  expect(refusal(await send(agent, unknown))).toEqual([400, 'unknown_profile']);
  expect(refusal(await send({ authority, pat: 'x' }, unknown))).toEqual([401, 'auth_required']);
  const inexact = intentRequest(agent.id, intent, { extensions, body: { parameters: { city: 1e300 } } });
  expect((await send(agent, inexact)).body).toMatchObject({
    trace_id: 'trace-1',
    errors: [{ path: '/body/parameters/city' }],
  });
});

test('no agent holds every task runner, and one with 1,000 open tasks is refused before it is charged', async () => {
  const stuck = await intentFor(agent, `${backend.url}/held`);
  const first = intentRequest(agent.id, stuck, ASYNC);
  const replies = [await send(agent, first)];
  for (let round = 0; round < 10; round++)
    replies.push(...(await times(101, () => send(agent, intentRequest(agent.id, stuck, ASYNC)))));
  const refused = replies.filter(({ status }) => status !== 202).map(({ body }) => body);
  expect(refused).toHaveLength(11);
  expect(refused[0]).toMatchObject({ status: 429, retryable: true, limit: 'open_tasks' });
  expect(refused[0].detail).toContain('1000 tasks');
  expect([held.length, await owedBy(agent)]).toEqual([32, 1000]);
  expect((await send(agent, first)).status).toBe(202);
  expect((await send(agent, intentRequest(agent.id, intent))).status).toBe(200);

  const second = await Agent.under(authority, PAID);
  await times(40, () => send(second, intentRequest(second.id, stuck, ASYNC)));
  await until(() => held.length >= 48);
  const quick = await send(neighbour, intentRequest(neighbour.id, intent, ASYNC));
  expect([(await endOf(neighbour, quick)).state, held.length]).toEqual(['completed', 48]);

  letGo();
  await until(() => backend.seen.filter(({ url }) => url === '/held').length === 1040);
  expect(await usageOf(agent)).toMatchObject([{ queued: 0 }]);
  expect((await send(agent, intentRequest(agent.id, intent, ASYNC))).status).toBe(202);
});

test('an agent whose storage is full keeps what it paid for, and is refused more until some expires', async () => {
  const stuck = await intentFor(agent, `${backend.url}/held`);
  const first = intentRequest(agent.id, intent);
  await send(agent, first);
  const ofFirst = `message_id = '${first.message_id}'`;
  const small = intentRequest(agent.id, intent);
  await send(agent, small);
  await authority.sql(`UPDATE uai_tasks SET bytes = ${2 ** 30 - 1000} WHERE ${ofFirst}`);

  const accepted = await times(2, () => send(agent, intentRequest(agent.id, stuck, ASYNC)));
  await until(() => held.length === 2);
  for (const response of held) response.end('x'.repeat(2000));
  for (const task of accepted) expect((await endOf(agent, task)).state).toBe('completed');

  const next = intentRequest(agent.id, intent);
  const { body } = await send(agent, next);
  expect(body).toMatchObject({ status: 429, limit: 'stored_bytes', detail: expect.stringContaining(`${2 ** 30}`) });
  expect((await send(agent, small)).status).toBe(200);
  expect([(await decisionsOf(agent)).length, await owedBy(agent)]).toEqual([4, 4]);

  await authority.sql(`UPDATE uai_tasks SET due_at = 0 WHERE agent_id = '${agent.id}'`);
  await authority.restart();
  await until(async () => (await send(agent, next)).status === 200);
  expect(await usageOf(agent)).toEqual([{ bytes: expect.any(Number), open: 0, queued: 0 }]);
});

test('outcomes that the first schema stored are still given', async () => {
  const results = [
    { b: 1, a: 'é' },
    { b: 'x'.repeat(300_000), a: 1 },
  ].map((json) => ({ status: 200, json }));
  const outcomes = [...results.map((result) => ({ result })), { failure: 'It broke.' }];
  const messages = outcomes.map(() => intentRequest(agent.id, intent));
  for (const message of messages) await send(agent, message);
  const updates = outcomes.map(
    (outcome, place) => `UPDATE uai_tasks SET status = NULL, result = NULL, bytes = NULL,
      outcome = '${JSON.stringify(outcome)}' WHERE message_id = '${messages[place].message_id}'`,
  );
  await authority.sql(updates.join(';'));
  for (const [place, result] of results.entries()) {
    for (const { body } of await times(3, () => send(agent, messages[place])))
      expect([body.body.result, body.integrity]).toEqual([result, seal(body).integrity]);
  }
  expect((await send(agent, messages[2])).body).toMatchObject({ code: 'call_failed', detail: 'It broke.' });
});

test('a task that the first schema queued is counted by the migration, and runs', async () => {
  const { record } = await agent.call(intent);
  const thread = JSON.stringify({
    message_id: 'old',
    source: { type: 'agent', id: 'a' },
    conversation_id: 'c',
    trace_id: 't',
  });
  await authority.sql(`
    DROP TABLE uai_usage; DROP FUNCTION count_uai_usage CASCADE; DROP INDEX uai_tasks_queued;
    ALTER TABLE uai_tasks DROP status, DROP result, DROP failure, DROP bytes;
    INSERT INTO uai_tasks VALUES ('old', '${agent.id}', 'old', '', NULL, '', NULL, '${intent}', '${thread}', 'async',
      'queued', 0, ${record}, '{"city":"Tromsø"}');
    ${UAI_RESULTS}; ${UAI_USAGE}`);
  await until(async () => (await follow(agent, `${authority.url}/uai/v1/tasks/old/result`)).status === 200);
  expect(backend.seen.at(-1).body).toBe('{"city":"Tromsø"}');
  expect(await usageOf(agent)).toMatchObject([{ open: 0, queued: 0 }]);
});

test("answers that wait for room outlast the backend's time limit, even on one pipelined connection", async () => {
  const uid = await intentFor(agent, `${backend.url}/closing`);
  await authority.restart({ PAT_BACKEND_TIMEOUT: '5' });
  const body = JSON.stringify({ intent_uid: uid });
  const call = (connection) =>
    `POST /uim/execute HTTP/1.1\r\nhost: x\r\nconnection: ${connection}\r\nauthorization: Bearer ${agent.pat}\r\n` +
    `content-type: application/json\r\ncontent-length: ${body.length}\r\n\r\n${body}`;
  const socket = connect(new URL(authority.url).port, '127.0.0.1');
  socket.write(call('keep-alive').repeat(19) + call('close'));
  await setTimeout(6000);
  let bytes = 0;
  await once(
    socket.on('data', (chunk) => (bytes += chunk.length)),
    'end',
  );
  expect([Math.floor(bytes / LARGE_ANSWER.length), await owedBy(agent)]).toEqual([20, 20]);
});
