/** Valid requests for the owner's routes, where their schemas alone do not give one. See `routes.ts`. */
import { randomUUID } from 'node:crypto';
import { decodeJwt } from 'jose';
import { load } from 'js-yaml';
import { Agent } from '../support/agent.js';
import { SEARCH } from '../support/policies.js';
import * as samples from './samples.js';

const { AGENT_TERMS, CONTEXT, EVALUATION, LINKED_POLICY, POLICY, PURPOSE } = samples;

export const PERIOD = { from: '2020-01-01T00:00:00Z', to: '2999-01-01T00:00:00Z' };
export const EVIDENCE = { evidence: { url: 'https://example.com/credit', pages: [1] } };

const ago = (days) => new Date(Date.now() - days * 86_400_000).toISOString();
const newUid = () => `example.org:${randomUUID()}:v1`;

/** What was stored must also work: the agent signs and calls, and the owner looks. Only a failure counts, not a denial. */
async function live({ authority }, agent) {
  const issued = await agent.apply({ purpose: PURPOSE });
  const call = { token: issued.body['uim-pat'], intent_uid: SEARCH, context: CONTEXT };
  const replies = [issued, await authority.admin('POST', '/v1/authorize', call)];
  const query = `?agent_id=${agent.id}`;
  const views = [
    `${agent.path}/usage`,
    ...['duties', 'statements', 'reports/adherence'].map((v) => `/v1/${v}${query}`),
  ];
  return replies.concat(await Promise.all(views.map((path) => authority.admin('GET', path))));
}

const publishing = (json) => (world) => ({
  params: { name: `p-${randomUUID()}` },
  query: { public: 'true', grace: 'P7D', dry_run: 'false' },
  json,
  async afterwards({ name, digest }, status) {
    if (status !== 201) return [];
    const agent = Object.assign(await Agent.registered(world.authority, { policies: [name] }), { digest });
    return [...(await live(world, agent)), await world.authority.admin('GET', `/v1/policies/${name}`)];
  },
});

const registering = (keyOf) => (world) => {
  const agent = new Agent(world.authority);
  const json = { public_key: keyOf(agent), policies: [world.customer.policyName], ...AGENT_TERMS };
  agent.digest = world.customer.digest;
  return { params: { id: agent.id }, json, afterwards: () => live(world, agent) };
};

/** Everything that reads the catalog, and forwards nothing. */
const browsing = ({ authority }) =>
  Promise.all(
    ['/agents.json', '/uim/intents/search?query=find', '/v1/tools', '/v1/service/dns'].map((path) =>
      authority.admin('GET', path),
    ),
  );

const importing = (document) => (world) => ({
  query: { dry_run: 'false', namespace: randomUUID() },
  json: document,
  afterwards: () => browsing(world),
});

const revoking = (subjectOf) => async (world) => ({
  json: { ...subjectOf(await Agent.under(world.authority, POLICY)), reason: 'A test.', dry_run: false },
});

export const OWNER_REQUESTS = {
  'PUT /v1/service': (world) => ({ json: samples.SERVICE, afterwards: () => browsing(world) }),
  'PUT /v1/intents/:uid': (world) => ({
    params: { uid: newUid() },
    json: samples.INTENT,
    afterwards: () => browsing(world),
  }),
  'POST /v1/intents/import': [importing(load(samples.OPENAPI_YAML)), importing(samples.AGENTS_FILE)],
  async 'DELETE /v1/intents/:uid'({ authority }) {
    return { params: { uid: (await authority.addIntent(newUid())).intent_uid } };
  },

  async 'DELETE /v1/api-keys/:id'({ authority }) {
    return { params: await authority.must('POST', '/v1/api-keys', { name: 'spare', role: 'auditor' }) };
  },
  async 'DELETE /v1/signing-keys/:kid'({ authority }) {
    return { params: await authority.must('POST', '/v1/signing-keys', { notice: 86_400 }) };
  },

  'PUT /v1/policies/:name': [publishing(POLICY), publishing(LINKED_POLICY)],
  async 'PATCH /v1/policies/:name/versions/:version'({ authority }) {
    const name = `p-${randomUUID()}`;
    await authority.publish(name, POLICY);
    await authority.publish(name, { ...POLICY, uid: 'https://example.com/second' }, '?grace=P7D');
    return { params: { name, version: '1' }, json: { ends_at: '2027-01-01T09:00:00Z' } };
  },
  'POST /v1/policies/:name/review': () => ({ json: POLICY }),
  'POST /v1/policies/:name/replay': ({ customer }) => ({
    params: { name: customer.policyName },
    json: { policy: samples.STARTERS[0].policy, ...PERIOD },
    // Each one that is accepted starts a process.
    share: 0.2,
  }),
  'POST /v1/trials': ({ customer }) => ({
    json: {
      ...{ policy: POLICY, intent_uid: SEARCH, agent_id: customer.id, purpose: PURPOSE, context: CONTEXT },
      ...{ at: '2027-01-31T09:00:00Z', calls: 2, channel: 'credentialed', signed: true },
    },
  }),
  'POST /v1/evaluate': () => ({ json: { policy: POLICY, ...EVALUATION } }),

  'PUT /v1/agents/:id': [registering(({ pem }) => pem), registering((a) => a.publicKey.export({ format: 'jwk' }))],
  async 'PATCH /v1/agents/:id'(world) {
    const agent = await Agent.registered(world.authority);
    return { params: agent, json: AGENT_TERMS, afterwards: () => live(world, agent) };
  },
  'POST /v1/enrolments/:key_thumbprint/approval': async (world) => ({
    params: { key_thumbprint: await world.applicant() },
    json: AGENT_TERMS,
  }),
  'DELETE /v1/enrolments/:key_thumbprint': async (world) => ({ params: { key_thumbprint: await world.applicant() } }),
  'POST /v1/agents/:id/tokens': () => ({ json: { scope: [`${SEARCH}:execute`], ttl: 60, policy: 'default' } }),
  'POST /v1/agents/:id/payments': () => ({ json: { amount: '12.50', currency: 'USD', reference: randomUUID() } }),
  'POST /v1/revocations': [
    revoking(({ pat }) => ({ jti: decodeJwt(pat).jti })),
    revoking(({ id }) => ({ agent_id: id })),
    revoking(({ record }) => ({ key_thumbprint: record.key_thumbprint })),
    revoking(({ policyName }) => ({ policy: policyName, version: 1 })),
  ],
  'POST /v1/outcomes': async ({ agent }) => ({
    json: { record: (await agent.call(SEARCH)).record, outcome: 'failed', metered_ms: 5 },
  }),
  'POST /v1/duties/:id/fulfilments': async (world) => ({ params: await world.debtor(), json: EVIDENCE }),

  'GET /v1/overview': [
    () => ({ query: { range: 'day', to: ago(0) } }),
    () => ({ query: { from: ago(2), to: ago(0) } }),
  ],
  'GET /v1/ledger/consistency': () => ({ query: { from: '2', to: '9' } }),
  async 'POST /v1/ledger/prunings'({ authority }) {
    // No decision is among these records, so the export stays whole.
    const root = (await authority.must('GET', '/v1/ledger/checkpoint?size=5')).split('\n')[2];
    return { json: { before: 5, root, keep: [1] } };
  },
};
