/** The library: a guarded route and an MCP tool against bare ones, and the agent's `fetch` against the global one. */
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Agent, AgentKey } from 'pat-authority/agent';
import { BILLING } from '../../test/support/agent.js';
import { permitting, priced, SEARCH } from '../../test/support/policies.js';
import { freePort } from '../../test/support/program.js';
import { Deployment } from '../deployment.js';
import { alternate, figure, load, SECONDS, show, time } from '../measure.js';
import { whileRunning } from '../peers/process.js';

const QUERY = JSON.stringify({ query: 'shoes' });
const TOOL_CALL = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'search' } });

async function agentWith({ authority }: Deployment, id: string, duty: object[]): Promise<Agent> {
  const key = AgentKey.generate();
  const { digest } = await authority.publish(id, permitting({ duty }));
  await authority.must('PUT', `/v1/agents/${id}`, { public_key: key.publicPem, billing: BILLING, policies: [id] });
  return new Agent({ url: authority.url, id, key, policy: digest, accepted: [digest] });
}

async function measure(ours: Deployment, url: string): Promise<void> {
  const agent = await agentWith(ours, 'paying', [priced('0.01')]);
  const signing = await agentWith(ours, 'signing', [priced('0.01'), { action: 'signPayload' }]);
  const authorization = `Bearer ${await agent.token()}`;
  const headers = { authorization, accept: 'application/json, text/event-stream' };

  for (const [name, path, body] of [
    ['Fastify route', 'route', QUERY],
    ['MCP tool', 'mcp', TOOL_CALL],
  ]) {
    for (const connections of [1, 32, 128].slice(0, path === 'mcp' ? 2 : 3)) {
      const run = (side: string) =>
        load(ours.folder, { url: `${url}/${side}/${path}`, headers, bodies: [body], connections });
      const [bare, guarded] = await alternate({
        [`${name}, bare, ${connections} at a time`]: () => run('bare'),
        [`${name}, guarded, ${connections} at a time`]: () => ours.recorded(() => run('guarded')),
      });
      show('guarded, against bare', `${figure(guarded / bare)}x`);
    }
  }

  const request = { method: 'POST', headers: { authorization, 'content-type': 'application/json' }, body: QUERY };
  const senders = {
    'fetch with a token at hand': fetch,
    'agent.fetch': agent.fetch,
    'agent.fetch, signed': signing.fetch,
  };
  for (const [name, send] of Object.entries(senders)) {
    const call = async (): Promise<void> =>
      assert.equal(await (await send(`${url}/guarded/route`, request)).text(), QUERY);
    for (let warmed = 0; warmed < 100 * SECONDS; warmed++) await call();
    await time(`${name}, to the guarded route`, 250 * SECONDS, call);
  }
}

export default async function (): Promise<void> {
  await Deployment.run({ rules: 1, agents: 1, tokens: 1 }, async (ours) => {
    const url = `http://127.0.0.1:${await freePort()}`;
    await ours.authority.addIntent(SEARCH, { endpoint: url, tool: 'search' });
    const service = [join(import.meta.dirname, '../guarded-service.js'), ours.authority.url, url, SEARCH];
    const env = { ...process.env, PAT_API_KEY: ours.key };
    await whileRunning(process.execPath, service, { env, stdio: 'inherit' }, url, () => measure(ours, url));
  });
}
