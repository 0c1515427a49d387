/** Valid requests for the routes that agents, enforcers and gateways call. See `routes.ts`. */
import { randomUUID, sign } from 'node:crypto';
import { described } from '../gateways/shop.js';
import { Agent, digestOf } from '../support/agent.js';
import { ADMIN_KEY } from '../support/authority.js';
import { SEARCH } from '../support/policies.js';
import { KEYED, keyless, KEYLESS } from '../support/uai.js';
import { EVIDENCE } from './owner-requests.js';
import { CONTEXT, PARAMETERS, PURPOSE } from './samples.js';

const traceparent = `00-${'1'.repeat(32)}-${'2'.repeat(16)}-01`;
const scope = `${SEARCH}:execute`;
const bearer = ({ pat }) => ({ authorization: `Bearer ${pat}` });

function claimsBy({ id, authority }) {
  const now = Math.floor(Date.now() / 1000);
  return { iss: id, sub: id, aud: authority.url, iat: now, nbf: now, exp: now + 200, jti: randomUUID() };
}

const signatureBy = (agent, editor, digest) => editor.jws(agent, 'request signature', { ...claimsBy(agent), digest });

/** Unless the agent is new, so that this is its agreement, only a digest of what it signed is kept. */
const signingUp = (agentOf) => async (world, editor) => {
  const agent = await agentOf(world);
  const { body } = await agent.fetchPolicy();
  const signed_policy = editor.jws(agent, 'signed policy', { ...body, ...claimsBy(agent), purpose: PURPOSE });
  const agent_public_key = agent.publicKey.export({ format: 'jwk' });
  return { json: { agent_id: agent.id, signed_policy, agent_public_key, scope: [scope] } };
};

const issuing = [
  signingUp(({ authority }) => Agent.registered(authority)),
  signingUp(({ agent }) => agent),
  async (world, editor) => ({
    ...(await signingUp(({ authority }) => new Agent(authority))(world, editor)),
    expects: 403,
  }),
];

async function detached({ authority }) {
  const agent = await Agent.registered(authority);
  const { text } = await agent.fetchPolicy('/api/policy');
  const signed_policy = sign('sha256', Buffer.from(text), agent.privateKey).toString('hex');
  return { json: { agent_id: agent.id, signed_policy, agent_public_key: btoa(agent.pem) } };
}

const execution = { intent_uid: SEARCH, parameters: PARAMETERS };
const executing = [
  () => ({ json: execution, headers: { traceparent, 'idempotency-key': randomUUID() } }),
  ({ signer }, editor) => {
    const text = JSON.stringify(execution);
    return { text, headers: { ...bearer(signer), 'uim-signature': signatureBy(signer, editor, digestOf(text)) } };
  },
];

const keyed = (world, editor) => ({
  text: editor.sealed(world.message(world.agent)),
  headers: { 'content-type': KEYED, traceparent, 'x-pat-key': ADMIN_KEY },
});

/** Edited while keyed, so that its checksum is good. What has lost one of its groups can only stay keyed. */
function sealedKeyless(world, editor) {
  const text = editor.sealed(world.message(world.agent, { delivery: { mode: 'async' } }));
  try {
    return { text: JSON.stringify(keyless(JSON.parse(text))) };
  } catch {
    return { text };
  }
}

const unkeyed = (world) => ({
  json: keyless(world.message(world.agent, { delivery: {} })),
  headers: { 'content-type': KEYLESS },
});

function signedMessage(world, editor) {
  const { signer } = world;
  const message = world.message(signer);
  const signature = signatureBy(signer, editor, message.integrity.checksum);
  return { text: JSON.stringify(message), headers: { ...bearer(signer), 'uim-signature': signature } };
}

const asClient = (agent, editor, form) => ({
  headers: { authorization: undefined },
  form: {
    ...form,
    client_assertion_type: 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer',
    client_assertion: editor.jws(agent, 'client assertion', claimsBy(agent)),
  },
});

const presenting = [
  async ({ agent }, editor) => asClient(agent, editor, { token: await agent.token(), client_id: agent.id }),
  async ({ agent }) => ({
    form: { token: await agent.token() },
    headers: { authorization: `Basic ${btoa(`owner:${ADMIN_KEY}`)}` },
  }),
];

const question = ({ customer }) => ({
  subject: { type: 'agent', id: customer.id, properties: { policy: customer.policyName } },
  action: { name: 'execute' },
  resource: { type: 'intent', id: SEARCH },
  context: CONTEXT,
});

const atGateway = ({ agent }, headers) => ({ ...bearer(agent), 'x-pat-key': ADMIN_KEY, traceparent, ...headers });

const describing = (world, prefix) =>
  atGateway(world, described(prefix, 'GET', new URL(world.backend.url).host, '/items/7?q=a%20b'));

const forwarded = (world) => ({ params: { call_id: randomUUID() }, headers: describing(world, 'x-forwarded') });

export const AGENT_REQUESTS = {
  'POST /pat/issue': issuing,
  'POST /api/pat/issue': detached,
  'POST /pat/renew': async ({ agent }) => ({ headers: bearer({ pat: await agent.token() }) }),
  async 'POST /pat/duties/:id'(world) {
    const { agent, id } = await world.debtor();
    return { params: { id }, headers: bearer(agent), json: EVIDENCE };
  },
  'GET /uim-policy.json': () => ({ query: { name: 'default' } }),
  'GET /api/policy': ({ customer }) => ({ query: { digest: customer.digest } }),
  'POST /uim/execute': executing,
  'POST /api/intents/execute': executing[0],

  'POST /uai/v1/messages': [keyed, sealedKeyless, unkeyed, signedMessage],
  'POST /uai/v1/validate': [(world) => ({ json: world.message(world.agent) }), unkeyed],

  'POST /v1/authorize': [
    ({ customer, authority }) => ({
      json: {
        ...{ token: customer.pat, intent_uid: SEARCH, context: CONTEXT, audience: authority.url },
        ...{ trust: { channel: 'mtls', principal: customer.id }, idempotency_key: randomUUID(), dry_run: false },
      },
    }),
    ({ signer }, editor) => {
      const body_digest = digestOf('');
      const signature = signatureBy(signer, editor, body_digest);
      return { json: { token: signer.pat, intent_uid: SEARCH, signature, body_digest } };
    },
  ],

  'POST /oauth/token': ({ agent, backend }, editor) =>
    asClient(agent, editor, { grant_type: 'client_credentials', scope, resource: backend.url, policy: 'default' }),
  'POST /oauth/introspect': presenting,
  'POST /oauth/revoke': presenting,
  'GET /oauth/authorize': () => ({ query: { response_type: 'code' }, expects: 400 }),

  'POST /access/v1/evaluation': (world) => ({ json: question(world), headers: { 'x-request-id': 'request-1' } }),
  'POST /access/v1/evaluations': (world) => ({
    json: { ...question(world), evaluations: [{}, question(world)], options: { evaluations_semantic: 'execute_all' } },
  }),

  'ALL /gateways/nginx': (world) => ({
    query: { call_id: randomUUID(), channel: 'mtls' },
    headers: describing(world, 'x-original'),
  }),
  'ALL /gateways/envoy/*': (world) => ({
    params: { '*': 'items/7' },
    headers: atGateway(world, { host: new URL(world.backend.url).host }),
  }),
  'ALL /gateways/forward-auth': forwarded,
  'ALL /gateways/forward-auth/:call_id': forwarded,

  // The tests' build of the server has no console.
  'GET /console': () => ({ expects: 404 }),
  'GET /console/*': () => ({ params: { '*': 'agents/7' }, expects: 404 }),
  'GET /console/assets/:name': () => ({ params: { name: 'index-1.js' }, expects: 404 }),
};
