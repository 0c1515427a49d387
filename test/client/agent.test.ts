import { randomUUID } from 'node:crypto';
import { Agent, AgentKey } from '../../src/client/agent/index.js';
import { BILLING } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { recordingBackend } from '../support/backend.js';
import { permitting, priced, SEARCH } from '../support/policies.js';

let authority, backend;

beforeAll(async () => {
  [authority, backend] = await Promise.all([Authority.start(), recordingBackend()]);
  await authority.addIntent(SEARCH, { endpoint: `${backend.url}/search` });
});
afterAll(() => Promise.all([authority.stop(), backend.stop()]));

test('signs the terms, signs its call and is charged', async () => {
  const [id, key] = [randomUUID(), AgentKey.generate()];
  const { digest, summary } = await authority.publish(
    'default',
    permitting({ duty: [priced('0.01'), { action: 'signPayload' }] }),
  );
  await authority.must('PUT', `/v1/agents/${id}`, { public_key: key.publicPem, billing: BILLING });
  const agent = new Agent({ url: authority.url, id, key, accept: () => true });
  expect(await agent.terms()).toMatchObject({ digest, summary, signsCalls: true });
  expect((await agent.execute(SEARCH)).status).toBe(200);
  expect((await agent.usage()).charges).toEqual([{ amount: '0.01', currency: 'USD' }]);
});
