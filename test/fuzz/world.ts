import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { recordingBackend } from '../support/backend.js';
import { atMost, permitting, priced, SEARCH } from '../support/policies.js';
import { intentRequest, send } from '../support/uai.js';
import { CONTEXT, DECLARED, PARAMETERS, POLICY, SERVICE } from './samples.js';

const OPEN = permitting({ constraint: [atMost(1e9, 'day')], duty: [priced('0.01')] });

/** A server with something of each kind in it. Its one intent leads to a backend in this process. */
export class World {
  static async start() {
    const world = new World();
    const preload = pathToFileURL(resolve('test/fuzz/list-routes.js'));
    world.backend = await recordingBackend();
    world.authority = await Authority.start({ NODE_OPTIONS: `--import ${preload}` });
    await world.populate();
    return world;
  }

  async populate() {
    const { authority, backend } = this;
    await authority.must('PUT', '/v1/service', SERVICE);
    const endpoint = { url: `${backend.url}/items/{id}`, method: 'GET' };
    await authority.addIntent(SEARCH, { endpoint, input_parameters: DECLARED, tags: ['shop'], tool: 'search' });
    await authority.publish('default', OPEN, '?public=true');
    this.agent = await this.newAgent();
    this.bystander = await this.newAgent();
    this.signer = await Agent.under(authority, permitting({ duty: [{ action: 'signPayload' }] }));
    this.customer = await Agent.under(authority, POLICY);
    await this.customer.call(SEARCH, { context: CONTEXT });
    this.record = (await this.agent.call(SEARCH)).record;
    const accepted = await send(this.agent, this.message(this.agent, { delivery: { mode: 'async' } }));
    this.task = accepted.headers.get('location').split('/').at(-1);
    this.openApi = await authority.must('GET', '/openapi.json');
    this.routes = JSON.parse(readFileSync(join(authority.store.folder, 'routes.json'), 'utf8'));
  }

  async stop() {
    this.backend.stop();
    await this.authority.stop();
  }

  async newAgent(settings = {}) {
    const agent = await Agent.registered(this.authority, settings);
    agent.pat = await agent.token();
    return agent;
  }

  /** A new agent with a duty that is pending. */
  async debtor() {
    const agent = await Agent.registered(this.authority, { policies: [this.customer.policyName] });
    agent.digest = this.customer.digest;
    agent.pat = await agent.token();
    return { agent, id: (await agent.usage()).duties[0].id };
  }

  /** The key thumbprint of a new agent that awaits approval. */
  async applicant() {
    const agent = new Agent(this.authority);
    await agent.apply();
    return (await this.authority.all('/v1/enrolments')).find(({ agent_id }) => agent_id === agent.id).key_thumbprint;
  }

  message(agent, changes = {}) {
    return intentRequest(agent.id, SEARCH, {
      body: { parameters: PARAMETERS, constraints: ['none'] },
      conversation: { turn_id: 'turn-1', sequence: 1 },
      delivery: { expires_at: '2999-01-01T00:00:00Z', idempotency_key: randomUUID() },
      ...changes,
    });
  }

  errorsLogged() {
    const { stdout, stderr } = this.authority.process.output;
    return `${stdout}\n${stderr}`.split('\n').filter((line) => /"level":(?:[56]0|"error"|"fatal")|"err":/.test(line));
  }

  /** The records that have come since this was last asked. */
  async newRecords() {
    const records = [];
    for (let more = true; more;) {
      const page = await this.authority.must('GET', `/v1/records?limit=1000&after=${this.seen ?? 0}`);
      records.push(...page.items);
      this.seen = records.at(-1)?.index ?? this.seen;
      more = page.next !== null;
    }
    return records;
  }
}
