import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { atMost, DETAILS, permitting, priced, SEARCH, where } from '../support/policies.js';

let authority, agent;

beforeAll(async () => {
  authority = await Authority.start();
  await authority.addIntent(SEARCH, { action: 'read' });
  await authority.addIntent(DETAILS);
  const constraint = [atMost(1), where('purpose', 'eq', 'research')];
  agent = await Agent.under(authority, permitting({ action: 'read', target: SEARCH, constraint, duty: [priced('1')] }));
});
afterAll(() => authority.stop());

const intent = (id) => ({ resource: { type: 'intent', id } });
const question = (more = {}) => ({
  subject: { type: 'agent', id: agent.id },
  action: { name: 'execute' },
  ...intent(SEARCH),
  context: { purpose: 'research' },
  ...more,
});
const ask = (more) => authority.must('POST', '/access/v1/evaluation', question(more));
const askAll = (more) => authority.must('POST', '/access/v1/evaluations', question(more));

test('the metadata leads to an endpoint that echoes the request id and ignores unknown members', async () => {
  const { body: metadata } = await authority.request('GET', '/.well-known/authzen-configuration');
  expect(metadata.policy_decision_point).toBe(authority.url);
  const path = new URL(metadata.access_evaluation_endpoint).pathname;
  const headers = { 'x-request-id': 'abc' };
  const replies = [
    await authority.admin('POST', path, question({ later: true, action: { name: 'read', properties: {} } }), headers),
    await authority.admin('POST', path, question({ subject: undefined }), headers),
    await authority.request('POST', path, question(), undefined, headers),
  ];
  expect(replies.map((reply) => [reply.status, reply.headers.get('x-request-id')])).toEqual(
    [200, 400, 401].map((status) => [status, 'abc']),
  );
  expect(replies[0].body).toEqual({ decision: true });
});

test.each([
  [{ context: {} }, /purpose/],
  [intent(DETAILS), /permi/],
  [intent('example.com:none:v1'), /no intent/],
  [{ action: { name: 'delete' } }, /is read, not "delete"/],
  [{ subject: { type: 'agent', id: 'nobody' } }, /no agent/],
  [{ resource: { type: 'document', id: SEARCH } }, /type/],
])('%j is denied with a reason', async (more, reason) => {
  const { decision, context } = await ask(more);
  expect([decision, context.reasons[0].message]).toEqual([false, expect.stringMatching(reason)]);
});

test('a batch takes defaults, keeps its order, stops as asked, and denies a faulty item alone', async () => {
  const evaluations = [intent(DETAILS), {}, { context: { long: 'x'.repeat(3000) } }, {}];
  const decisions = async (evaluations_semantic) =>
    (await askAll({ evaluations, options: { evaluations_semantic } })).evaluations.map(({ decision }) => decision);
  expect(await decisions(undefined)).toEqual([false, true, false, true]);
  expect(await decisions('deny_on_first_deny')).toEqual([false]);
  expect(await decisions('permit_on_first_permit')).toEqual([false, true]);
  expect(await askAll({ evaluations: [] })).toEqual({ decision: true });
  expect((await askAll({ resource: undefined, evaluations: [{}] })).evaluations[0].context.error.status).toBe(400);
});

test('many full batches at once leave room in the queue', async () => {
  const replies = await Promise.all(Array.from({ length: 15 }, () => askAll({ evaluations: Array(1000).fill({}) })));
  for (const { evaluations } of replies) expect(evaluations).toEqual(Array(1000).fill({ decision: true }));
});

test('asking spends and records nothing, but sees what calls have spent, and a revocation', async () => {
  const before = await authority.must('GET', '/v1/ledger/checkpoint');
  expect([await ask(), await ask()]).toEqual([{ decision: true }, { decision: true }]);
  expect(await authority.must('GET', '/v1/ledger/checkpoint')).toBe(before);
  expect((await agent.call(SEARCH, { context: { purpose: 'research' } })).allowed).toBe(true);
  expect((await ask()).context.code).toBe('UIM-AUZ-005');
  await authority.revoke({ agent_id: agent.id });
  expect((await ask()).context.code).toBe('UIM-POL-007');
});
