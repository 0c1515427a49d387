import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { atMost, permitting, priced, refusal, SEARCH, usd } from '../support/policies.js';

let authority;

beforeAll(async () => {
  authority = await Authority.start();
  await authority.addIntent(SEARCH);
});
afterAll(() => authority.stop());

const customer = (calls = 3) =>
  Agent.under(authority, permitting({ constraint: [atMost(calls)], duty: [priced('1')] }));
const callBy = ({ pat }, more = {}) => ({ token: pat, intent_uid: SEARCH, ...more });
const send = (calls, key = undefined) =>
  key
    ? authority.request('POST', '/v1/authorize/batch', { calls }, key)
    : authority.admin('POST', '/v1/authorize/batch', { calls });
const answersTo = async (calls) => (await send(calls)).body.answers;

test("answers are in order, an agent's calls are decided in order, and limits are exact across batches", async () => {
  const [first, second] = [await customer(), await customer(700)];
  const answers = await answersTo([first, second, first, first, first, second].map((agent) => callBy(agent)));
  expect(answers.map(({ agent_id, limits }) => [agent_id === first.id, limits[0].remaining])).toEqual([
    [true, 2],
    [false, 699],
    [true, 1],
    [true, 0],
    [true, 0],
    [false, 698],
  ]);
  expect(answers[4]).toEqual({ ...(await first.call(SEARCH)), record: answers[4].record });

  const racing = await Promise.all([1, 2].map(() => answersTo(Array(1000).fill(callBy(second)))));
  expect([racing.flat().filter(({ allowed }) => allowed).length, (await second.usage()).balances]).toEqual([
    698,
    usd('700'),
  ]);
});

test('a bad call fails alone, as it would have by itself', async () => {
  const agent = await customer();
  await agent.call(SEARCH, { idempotency_key: 'used' });
  const bad = [
    null,
    { token: agent.pat },
    callBy(agent, { contxt: {} }),
    callBy(agent, { context: { a: 'x'.repeat(3000) } }),
    callBy(agent, { context: { a: '\0' } }),
    callBy(agent, { idempotency_key: 'used', context: { other: 1 } }),
  ];
  const [unknown, good, ...answers] = await answersTo([{ token: 'x', intent_uid: SEARCH }, callBy(agent), ...bad]);
  expect([unknown.status, unknown.error, good.allowed]).toEqual([401, undefined, true]);
  for (const [place, call] of bad.entries()) {
    const alone = await authority.admin('POST', '/v1/authorize', JSON.stringify(call));
    expect(answers[place]).toMatchObject({ allowed: false, status: alone.status, record: null, error: alone.body });
  }
  expect((await agent.usage()).balances).toEqual(usd('2'));
});

test('an idempotency key counts once, in one batch and in the next', async () => {
  const agent = await customer();
  const keyed = callBy(agent, { idempotency_key: 'once' });
  const [first, ...repeats] = [...(await answersTo([keyed, keyed])), ...(await answersTo([keyed]))];
  expect([repeats, (await agent.usage()).balances]).toEqual([Array(2).fill({ ...first, replayed: true }), usd('1')]);
});

test('a batch past a limit, or with a revoked key, is refused whole', async () => {
  const agent = await customer();
  const { id, key } = await authority.must('POST', '/v1/api-keys', { name: 'Gateway', role: 'enforcer' });
  expect((await send([callBy(agent, { dry_run: true })], key)).status).toBe(200);
  await authority.must('DELETE', `/v1/api-keys/${id}`);
  const replies = [
    await send([callBy(agent)], key),
    await send(Array(1001).fill(callBy(agent))),
    await send(Array(1000).fill(callBy(agent, { context: { list: Array(300).fill(1) } }))),
  ];
  expect(replies.map(refusal)).toEqual([
    [401, 'unauthenticated'],
    [400, 'invalid_request'],
    [413, 'too_large'],
  ]);
  expect([(await agent.usage()).balances, await answersTo([])]).toEqual([[], []]);
});

test('the ledger of all this verifies', async () => {
  expect(await authority.verify()).toMatchObject({ code: 0 });
});
