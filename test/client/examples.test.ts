import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PrivateKeyJwtProvider } from '@modelcontextprotocol/sdk/client/auth-extensions.js';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Agent, AgentKey } from '../../src/sdk/agent/index.js';
import { BILLING, Agent as TestAgent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { recordingBackend } from '../support/backend.js';
import { atMost, permitting, priced, SEARCH, usd } from '../support/policies.js';
import { freePort } from '../support/program.js';
import { scratchFolder } from '../support/scratch.js';
import { enforcerKey } from './guarded-servers.js';
import { execute, expectToBecome, runExample, startProgram, USER } from './support.js';

const FORECAST = 'example.com:forecast:v1';
const SIGNED_AND_PAID = permitting({ duty: [priced('0.25'), { action: 'signPayload' }] });
const PYTHON = ['/usr/bin/python3', 'python3'].find(
  (name) => spawnSync(name, ['-c', 'import cryptography']).status === 0,
);

const folder = scratchFolder();
let authority, options;
const stoppable = [];

beforeAll(async () => {
  authority = await Authority.start({ PAT_ENROLMENT: 'open' });
  const env = { PAT_URL: authority.url, PAT_API_KEY: await enforcerKey(authority) };
  options = { env, cwd: folder };
});
afterAll(() => Promise.all([authority, ...stoppable].map((one) => one.stop())));

async function start(name) {
  const server = await startProgram(`examples/${name}`, { ...options.env, PORT: String(await freePort()) });
  stoppable.push(server);
  return server.line;
}

async function registered(policy) {
  const { id, policyName, privateKey } = await TestAgent.under(authority, policy);
  const key = AgentKey.parse(privateKey.export({ format: 'pem', type: 'pkcs8' }));
  const { digest } = await authority.must('GET', `/v1/policies/${policyName}`);
  return { id, key, agent: new Agent({ url: authority.url, id, key, policy: digest, accepted: [digest] }) };
}

describe('the MCP server', () => {
  let url;
  beforeAll(async () => {
    url = new URL(await start('mcp-server.mjs'));
    await authority.addIntent(FORECAST, { tool: 'forecast', endpoint: url.href });
  });

  async function connect(transportOptions) {
    const client = new Client({ name: 'test', version: '1.0.0' });
    await client.connect(new StreamableHTTPClientTransport(url, transportOptions));
    stoppable.push({ stop: () => client.close() });
    return { client, forecast: (city) => client.callTool({ name: 'forecast', arguments: { city } }) };
  }

  test('the official client, with its own provider, is charged, hits its limit and is revoked', async () => {
    const { id, key } = await registered(permitting({ constraint: [atMost(3, 'year')], duty: [priced('0.25')] }));
    const settings = { clientId: id, privateKey: key.privatePem(), algorithm: 'ES256', expectedIssuer: authority.url };
    const { client, forecast } = await connect({ authProvider: new PrivateKeyJwtProvider(settings) });
    const charges = async () => (await authority.must('GET', `/v1/agents/${id}/usage`)).charges;

    expect((await client.listTools()).tools).toMatchObject([{ name: 'forecast' }]);
    expect(await charges()).toEqual([]);
    expect((await authority.all(`/v1/tokens?agent_id=${id}`)).map(({ audience }) => audience)).toContain(url.href);
    expect((await forecast('Utrecht')).content).toEqual([{ type: 'text', text: 'Rain, 9 °C' }]);
    expect((await forecast('Atlantis')).isError).toBe(true);
    await forecast('Utrecht');
    await expectToBecome(charges, usd('0.5'));
    await expect(forecast('Utrecht')).rejects.toMatchObject({
      code: 429,
      message: expect.stringContaining('UIM-AUZ-004'),
    });

    await authority.revoke({ agent_id: id });
    await expect(client.listTools()).rejects.toThrow(/agreement/);
    await expect(forecast('Utrecht')).rejects.toThrow(/agreement/);
    expect(await charges()).toEqual(usd('0.5'));
  });

  test("the official client signs its calls when it is given an agent's fetch", async () => {
    const { agent } = await registered(SIGNED_AND_PAID);
    const { forecast } = await connect({ fetch: agent.fetch });
    expect((await forecast('Utrecht')).isError).toBe(false);
    expect((await agent.usage()).charges).toEqual(usd('0.25'));
  });

  test('mcp-client.mjs calls it', async () => {
    await authority.publish('default', permitting());
    expect(await runExample('mcp-client.mjs', [url.href], options)).toEqual({
      code: 0,
      stdout: 'Rain, 9 °C\n',
      stderr: '',
    });
  });
});

test.each(['express-service.mjs', 'fastify-service.mjs', 'nest-service.js'])(
  '%s takes signed, paid calls',
  async (name) => {
    const url = await start(name);
    await authority.addIntent(SEARCH, { endpoint: `${url}/search` });
    const { id, agent } = await registered(SIGNED_AND_PAID);
    const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{ "query": "lamp" }' };
    expect(await (await agent.fetch(`${url}/search`, request)).json()).toEqual({ query: 'lamp', for: id });
    expect((await agent.usage()).charges).toEqual(usd('0.25'));

    const [, metadata] = /resource_metadata="(.*)"/.exec(
      (await fetch(`${url}/search`, request)).headers.get('www-authenticate'),
    );
    expect(await (await fetch(metadata)).json()).toMatchObject({
      resource: url,
      authorization_servers: [authority.url],
    });
  },
);

describe('the agents', () => {
  beforeAll(async () => {
    const backend = await recordingBackend();
    stoppable.push(backend);
    await authority.addIntent(SEARCH, { endpoint: backend.url, input_parameters: [{ name: 'query', type: 'string' }] });
    await authority.publish('default', SIGNED_AND_PAID);
  });

  async function asksThenPays(id, run) {
    const asked = await run([]);
    const [, digest] = /run this again with (\S+)/.exec(asked.stdout + asked.stderr);
    expect([asked.code, await authority.all(`/v1/agreements?agent_id=${id}`)]).toEqual([1, []]);
    expect((await run([digest])).stderr).toContain('no billing account');
    await authority.must('PATCH', `/v1/agents/${id}`, { billing: BILLING });
    expect(await run([digest])).toEqual({ code: 0, stdout: expect.stringMatching(/\{\}\nOwed: .*0\.25/), stderr: '' });

    const next = await authority.publish('default', permitting({ duty: [priced('9')] }), '?grace=P7D');
    const [{ ends_at }] = (await authority.must('GET', '/v1/policies/default')).ending;
    const underNotice = await run([digest]);
    expect(underNotice).toMatchObject({ code: 0, stdout: expect.stringMatching(/Owed: .*0\.5/) });
    for (const told of [next.digest, ends_at.slice(0, 19)]) expect(underNotice.stderr).toContain(told);

    await authority.must('PATCH', `/v1/policies/default/versions/${next.version - 1}`, { ends_at: '2000-01-01' });
    const ended = await run([digest]);
    expect([ended.code, ended.stdout + ended.stderr]).toEqual([1, expect.stringContaining(`with ${next.digest}`)]);
    await authority.publish('default', SIGNED_AND_PAID);
  }

  test('search-agent.ts asks, pays, and goes on under notice', () =>
    asksThenPays('search-agent', (args) => runExample('search-agent.js', args, options)));

  (PYTHON ? test : test.skip)('search_agent.py asks, pays, and goes on under notice (needs python3-cryptography)', () =>
    asksThenPays('python-agent', (args) => execute(PYTHON, [join(USER, 'examples/search_agent.py'), ...args], options)),
  );

  test('agent.mjs prints a token and nothing else, also when the URL is not the issuer', async () => {
    const { stdout } = await runExample('agent.mjs', [authority.url.replace('127.0.0.1', 'localhost')]);
    expect((await authority.authorize(stdout.replace(/\n$/, ''), SEARCH)).agent_id).toMatch(/^example-/);
    const away = await runExample('agent.mjs', [`http://127.0.0.1:${await freePort()}`]);
    expect(away).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining('ECONNREFUSED') });
  });
});

test('evaluate.mjs prints what its comments say', async () => {
  const said = readFileSync('examples/evaluate.mjs', 'utf8').matchAll(/; \/\/ (\w+)/g);
  expect((await runExample('evaluate.mjs')).stdout).toBe(Array.from(said, ([, word]) => `${word}\n`).join(''));
});

test.each(['mcp', 'node-service', 'writing-an-agent'])(
  'the code in docs/%s.md is that of the example linked above it',
  (page) => {
    const text = readFileSync(`docs/${page}.md`, 'utf8');
    const blocks = [...text.matchAll(/^```(?:js|ts|python)\n(.*?)^```/gms)];
    expect(blocks.length).toBeGreaterThan(1);
    for (const { 1: code, index } of blocks) {
      const [, example] = [...text.slice(0, index).matchAll(/\]\(\.\.\/(examples\/[^)]+)\)/g)].at(-1);
      expect(readFileSync(example, 'utf8')).toContain(code);
    }
  },
);
