/** Each other feature, through the interface that users call. */
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Agent } from '../../test/support/agent.js';
import { freePort, run } from '../../test/support/program.js';
import { intentRequest, KEYED, KEYLESS, keyless } from '../../test/support/uai.js';
import { Deployment, inParallel } from '../deployment.js';
import { alternate, load, time } from '../measure.js';
import { whileRunning } from '../peers/process.js';
import { odrlOf, rulesOf } from '../workload.js';

const WORDS = 'flight hotel invoice weather translate product recipe ticket parcel review calendar payment'.split(' ');
const ECHO = 'example.com:echo:v1';

async function policies({ authority, folder }: Deployment): Promise<void> {
  for (const count of [1, 1000, 10_000]) {
    const textOf = (round: number): string =>
      JSON.stringify({ ...odrlOf(rulesOf(count), true), uid: `https://example.com/${round}` });
    const texts = [0, 1, 2].map(textOf);
    await time(`publish ${count} rules`, 3, (round) => authority.publish(`size-${count}`, texts[round]));
    const file = join(folder, 'policy.json');
    writeFileSync(file, texts[0]);
    await time(`policy check, ${count} rules`, 3, async () =>
      assert.equal((await run(['policy', 'check', file])).code, 0),
    );
  }
  const evaluation = {
    policy: odrlOf(rulesOf(1), false),
    request: { action: 'execute', target: rulesOf(1)[0].target },
  };
  await time('/v1/evaluate, 1 rule', 50, () => authority.must('POST', '/v1/evaluate', evaluation));
}

async function catalog({ authority, rules }: Deployment): Promise<void> {
  const get = async (path: string): Promise<void> => assert.equal((await authority.request('GET', path)).status, 200);
  const descriptionOf = (number: number): string =>
    `Finds a ${WORDS[number % 12]} for a ${WORDS[(number * 5 + 1) % 11]} in region ${number % 500}.`;
  await inParallel(rules.length, (number) =>
    authority.addIntent(rules[number].target, { description: descriptionOf(number) }),
  );
  await authority.must('PUT', '/v1/service', {
    'service-info': { name: 'Shop', description: 'A shop.', service_url: 'https://example.com' },
  });
  await time('search 10,000 intents, a sixth of them hit', 24, (round) =>
    get(`/uim/intents/search?query=${WORDS[round % 12]}s`),
  );
  await time('search 10,000 intents, all hit', 20, () => get('/uim/intents/search?query=finding'));
  await time('agents.json, 10,000 intents', 5, () => get('/agents.json'));
}

async function tokens({ authority, agents, tokens: held }: Deployment): Promise<void> {
  await time('renew', 100, async (round) =>
    assert.equal((await authority.request('POST', '/pat/renew', undefined, held[round])).status, 200),
  );
  await time('list 100 tokens', 20, () => authority.must('GET', '/v1/tokens'));
  await time('list 100 agents', 20, () => authority.must('GET', '/v1/agents'));
  await time('/pat/usage, 10,000 limits', 5, async (round) =>
    assert.equal((await authority.request('GET', '/pat/usage', undefined, held[round])).status, 200),
  );
  await time('revoke an agent', 20, (round) => authority.revoke({ agent_id: agents[round].id }));
}

async function forwarding({ authority, folder }: Deployment): Promise<void> {
  const port = await freePort();
  const backend = `http://127.0.0.1:${port}/`;
  const script = `http.createServer((request, response) => request.resume().on('end', () => response.setHeader('content-type', 'application/json').end('{}'))).listen(${port}, '127.0.0.1')`;
  await whileRunning(process.execPath, ['-e', script], { stdio: 'ignore' }, backend, async () => {
    await authority.addIntent(ECHO, { endpoint: backend, input_parameters: [{ name: 'query', type: 'string' }] });
    const permission = [{ action: 'execute', duty: [{ action: 'compensate', amount: '0.01', unit: 'USD' }] }];
    const agent = await Agent.under(authority, {
      '@context': 'http://www.w3.org/ns/odrl.jsonld',
      uid: 'https://example.com/echo',
      permission,
    });
    const authorization = `Bearer ${agent.pat}`;
    const calls = [JSON.stringify({ intent_uid: ECHO, parameters: { query: 'shoes' } })];
    const messages = (type: string, form: (message: object) => object) => {
      const bodies = Array.from({ length: 8000 }, () => JSON.stringify(form(intentRequest(agent.id, ECHO))));
      return load(folder, {
        url: `${authority.url}/uai/v1/messages`,
        headers: { authorization, 'content-type': type },
        bodies,
        connections: 32,
        seconds: 1,
        once: true,
      });
    };
    for (const connections of [1, 32]) {
      await alternate({
        [`the backend itself, ${connections} at a time`]: () =>
          load(folder, { url: backend, bodies: calls, connections, seconds: 1 }),
        [`/uim/execute, ${connections} at a time`]: () =>
          load(folder, {
            url: `${authority.url}/uim/execute`,
            headers: { authorization },
            bodies: calls,
            connections,
            seconds: 1,
          }),
      });
    }
    await alternate({
      'UAI-1 keyed, 32 at a time': () => messages(KEYED, (message) => message),
      'UAI-1 keyless, 32 at a time': () => messages(KEYLESS, keyless),
    });
  });
}

export default async function (): Promise<void> {
  await Deployment.run({ rules: 1, agents: 1, tokens: 1 }, forwarding);
  await Deployment.run({ rules: 10_000, agents: 100, tokens: 200 }, async (ours) => {
    for (const feature of [policies, catalog, tokens]) await feature(ours);
  });
}
