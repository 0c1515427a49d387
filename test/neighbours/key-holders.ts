/** What an auditor, an owner or a signed-up agent can try. Each scenario sets itself up, and gives the abuse. */
import assert from 'node:assert/strict';
import { Agent } from '../support/agent.js';
import { permitting, SEARCH, where } from '../support/policies.js';
import { auditorKey, inParallel, largePolicy, publishedLarge, shared, statusesOf, times } from './fixtures.js';

async function asAuditor(authority) {
  const key = await auditorKey(authority);
  return async (method, path, body = undefined) => {
    const reply = await authority.request(method, path, body, key);
    assert.equal(reply.status, 200, reply.text.slice(0, 500));
    return reply.body;
  };
}

const manyAgents = shared(async (authority) => {
  const count = 10_000 * authority.scale;
  await inParallel(count, () =>
    Agent.registered(authority, { attributes: { note: 'n'.repeat(500) } }, { alg: 'EdDSA' }),
  );
  return count;
});

const counted = (count) =>
  permitting(
    {},
    {
      conflict: 'prohibit',
      prohibition: Array.from({ length: count }, (_, number) => ({
        uid: `urn:rule:${number}`,
        action: 'execute',
        constraint: [where('count', 'gt', 1e6 + number)],
      })),
    },
  );

export const SCENARIOS = {
  async 'reviewing 14 drafts of 10,000 rules'(authority) {
    const ask = await asAuditor(authority);
    return async () => {
      for (let edition = 1; edition <= 14; edition++) {
        const { faults } = await ask(
          'POST',
          '/v1/policies/draft/review',
          largePolicy(10_000 * authority.scale, edition),
        );
        assert.deepEqual(faults, []);
      }
    };
  },

  'publishing 147 versions of 1,000 rules': async (authority) => {
    const rules = 1000 * authority.scale;
    const agent = await Agent.under(authority, largePolicy(rules), {}, { purpose: 'research' });
    return async () => {
      for (let edition = 1; edition <= 147; edition++)
        await authority.publish(agent.policyName, largePolicy(rules, edition));
      // Its version has left memory by now, and is read again.
      assert.equal((await agent.call(SEARCH)).limits[0].limit, 1000);
    };
  },

  'publishing 10,000 rules': (authority) => () => authority.publish('fresh', largePolicy(10_000 * authority.scale, 99)),

  async 'a trial, an evaluation and a replay of 10,000 rules'(authority) {
    const ask = await asAuditor(authority);
    const policy = largePolicy(10_000 * authority.scale);
    return async () => {
      const [trial, explanation] = await Promise.all([
        ask('POST', '/v1/trials', { policy, intent_uid: SEARCH, purpose: 'research', calls: 2000 }),
        ask('POST', '/v1/evaluate', { policy, request: { action: 'execute', target: SEARCH } }),
        ask('POST', '/v1/policies/default/replay', { policy }),
      ]);
      assert.deepEqual([trial.call, trial.status, explanation.rules.length], [1001, 429, policy.permission.length]);
    };
  },

  async '4 reads of the state, with 10,000 agents'(authority) {
    const [ask, count] = [await asAuditor(authority), await manyAgents(authority)];
    return async () => {
      for (const { tables } of await times(4, () => ask('GET', '/v1/ledger/state')))
        assert.ok(tables.agents.length > count);
    };
  },

  async '16 pages of 1,000 agents at once'(authority) {
    const [ask] = [await asAuditor(authority), await manyAgents(authority)];
    return async () => {
      for (const { items } of await times(16, () => ask('GET', '/v1/agents?limit=1000')))
        assert.equal(items.length, 1000);
    };
  },

  async 'pages of records that hold 10,000 rules each'(authority) {
    const [ask, { digest }] = [await asAuditor(authority), await publishedLarge(authority)];
    const ids = [];
    for (let count = 0; count < 6; count++) {
      const agent = Object.assign(await Agent.registered(authority, { policies: ['large'] }), { digest });
      ids.push(agent.id);
      await agent.token();
    }
    return async () => {
      const pages = await times(16, () => ask('GET', '/v1/records?kind=agreement&order=desc&limit=1000'));
      for (const { items, next } of pages) assert.ok(items.length < ids.length && next !== null);
      const all = await authority.all('/v1/records?kind=agreement');
      assert.deepEqual(
        all.slice(-ids.length).map(({ agent_id }) => agent_id),
        ids,
      );
    };
  },

  async '8 agents that sign 10,000 rules at once'(authority) {
    const { digest } = await publishedLarge(authority);
    const agents = await times(8, async () =>
      Object.assign(await Agent.registered(authority, { policies: ['large'] }), { digest }),
    );
    return () => Promise.all(agents.map((agent) => agent.token()));
  },

  'a policy of 10,000 counted prohibitions': (authority) => async () => {
    const refused = await authority.admin('PUT', '/v1/policies/costly', counted(10_000 * authority.scale));
    assert.equal(refused.status, 422);
    assert.match(refused.body.detail, /One call .* and the limit is 1,000/);
  },

  async '500 calls at once under the costliest policy that is allowed'(authority) {
    const agent = await Agent.under(authority, counted(250));
    return async () => {
      const calls = await times(500 * authority.scale, () =>
        authority.admin('POST', '/v1/authorize', { token: agent.pat, intent_uid: SEARCH }),
      );
      assert.deepEqual(statusesOf(calls), { 200: calls.length });
    };
  },

  async '300 calls with 450 numbers against a list of 270,000'(authority) {
    const FACT = 'https://example.com/account';
    const numbers = Array.from({ length: 270_000 * authority.scale }, (_, number) => number);
    const agent = await Agent.under(authority, permitting({ constraint: [where(FACT, 'isAnyOf', numbers)] }));
    const ask = async (fact) => (await agent.call(SEARCH, { context: { [FACT]: fact } })).allowed;
    return async () => {
      assert.deepEqual([await ask(7), await ask('7.0'), await ask([7, 8]), await ask(7.5)], [true, true, true, false]);
      assert.ok(!(await times(300, () => ask(Array(450).fill(-1)))).includes(true));
    };
  },

  async '200 calls of agents whose groups together have 2,400 and 9,600 counts'(authority) {
    const groups = Array.from({ length: 40 }, (_, number) => `urn:group:${number}`);
    const policy = counted(9600);
    policy.prohibition.forEach((rule, number) => (rule.assignee = groups[number % groups.length]));
    const inAll = await Agent.under(authority, policy, { groups });
    const inSome = await Agent.under(authority, policy, { groups: groups.slice(0, 10) });
    const ask = ({ pat }) => authority.admin('POST', '/v1/authorize', { token: pat, intent_uid: SEARCH });
    return async () => {
      const [allowed, refused] = await Promise.all(
        [inSome, inAll].map((agent) => times(100 * authority.scale, () => ask(agent))),
      );
      assert.deepEqual([statusesOf(allowed), statusesOf(refused)], [{ 200: allowed.length }, { 409: refused.length }]);
      assert.match(refused[0].body.detail, /9,600 counts, charges and duties, and the limit is 2,500/);
    };
  },

  async 'importing 5,000 operations'(authority) {
    const operations = Array.from({ length: 5000 * authority.scale }, (_, number) => [
      `/things/${number}`,
      { get: { operationId: `intent-${number + 1}`, summary: `Finds thing ${number}.` } },
    ]);
    const document = {
      openapi: '3.1.0',
      servers: [{ url: 'https://example.com' }],
      paths: Object.fromEntries(operations),
    };
    return async () =>
      assert.equal((await authority.must('POST', '/v1/intents/import', document)).created.length, operations.length);
  },

  // After the import, as a limit is listed only for an intent that exists.
  async "50 reads of an agent's 5,000 limits, and of agents.json"(authority) {
    const { digest } = await publishedLarge(authority);
    const agent = Object.assign(await Agent.registered(authority, { policies: ['large'] }), { digest });
    agent.pat = await agent.token();
    return async () => {
      const [usages] = await Promise.all([
        times(50, () => agent.usage()),
        times(50, () => authority.request('GET', '/agents.json')),
      ]);
      for (const { limits } of usages) assert.ok(limits.length >= 5000 * authority.scale);
    };
  },
};
