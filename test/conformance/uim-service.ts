// The reference agent's captured requests, sent to a service that is set up from the reference service's own files.
import assert from 'node:assert/strict';
import { decodeProtectedHeader } from 'jose';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { exampleBackend } from '../support/backend.js';
import { freePort } from '../support/program.js';
import { sectionOf } from './section.js';
import { uimData } from './uim-data.js';

const CONNECTION_HEADERS = ['host', 'connection', 'content-length', 'authorization'];
const DOWN = 'example.com:down:v1';

/** An owner's UIDs are served as written, and the reference service's have capitals that its own schemas forbid. */
const withLowerCaseUids = (value) =>
  JSON.parse(JSON.stringify(value), (name, member) => (name === 'intent_uid' ? member.toLowerCase() : member));

export default async function (dataDir) {
  const { json, conforms } = uimData(dataDir);
  const [description, policy, issue, search, details] = [
    '01-agents-json',
    '02-policy',
    '04-pat-issue-patched-200',
    '05-execute-search-patched',
    '06-execute-details-patched',
  ].map((name) => json('captures', `${name}.json`));
  const { intents, 'service-info': info, 'uim-compliance': compliance } = JSON.parse(description.response.body);
  const issuing = JSON.parse(issue.request.body);

  const authority = await Authority.start();
  const backend = await exampleBackend(authority);
  let agent, served;

  async function replay({ request, response }, body = request.body || undefined) {
    const headers = Object.fromEntries(request.headers.filter(([name]) => !CONNECTION_HEADERS.includes(name)));
    const reply = await authority.request(request.method, request.path, body, agent.pat, headers);
    assert.equal(reply.status, response.status, reply.text);
    for (const member of Object.keys(JSON.parse(response.body)))
      assert(member in reply.body || member === 'uim-license', `There is no ${member}.`);
    return reply.body;
  }

  async function describes() {
    const body = await replay(description);
    conforms('service-description', withLowerCaseUids(body));
    const quotes = intents.map(({ intent_uid }) => body.intents.find((one) => one.intent_uid === intent_uid));
    // The policy prices in euros, whatever the captured description says.
    assert.deepEqual(
      quotes.map(({ rate_limit, price }) => [rate_limit, price]),
      [
        ['1000/hour', undefined],
        ['1000/hour', '0.01 EUR'],
      ],
    );
  }

  // The captured signature covers no nonce of ours, so the served policy is signed afresh in the same form.
  async function issues() {
    const signed_policy = await agent.sign(served, decodeProtectedHeader(issuing.signed_policy));
    const agent_public_key = Buffer.from(agent.pem).toString('base64url') + '==';
    const body = await replay(issue, { ...issuing, signed_policy, agent_public_key });
    conforms('pat-response', body);
    agent.pat = body['uim-pat'];
  }

  async function bills() {
    const { totals } = await authority.must('GET', `/v1/statements?agent_id=${agent.id}`);
    assert.deepEqual([totals.length, totals[0].amount, totals[0].currency], [1, '0.01', 'EUR']);
  }

  const answers = (schema, path) => [
    path,
    async () => conforms(schema, withLowerCaseUids((await authority.request('GET', path)).body)),
  ];
  const refuses = (code, intent_uid, parameters) => [
    code,
    async () => {
      const { body } = await authority.request('POST', '/uim/execute', { intent_uid, parameters }, agent.pat);
      conforms('error-response', body);
      assert.equal(body.error.code, code);
      assert.equal((await fetch(body.error.help_url)).status, 200);
    },
  ];

  try {
    await authority.must('PUT', '/v1/service', { 'service-info': info, 'uim-compliance': compliance });
    const routes = [
      { upstream: `${backend.url}/search` },
      { endpoint: { url: `${backend.url}/properties/{property_id}`, method: 'GET' } },
    ];
    const part_of = intents.map(({ intent_name }) => `${info.service_url}/uim/execute/${intent_name}`);
    for (const [place, intent] of intents.entries())
      await authority.must('PUT', `/v1/intents/${intent.intent_uid}`, {
        ...intent,
        ...routes[place],
        part_of: [part_of[place]],
      });
    await authority.addIntent(DOWN, { upstream: `http://127.0.0.1:${await freePort()}/`, part_of: [part_of[0]] });
    await authority.publish('default', policy.response.body);
    agent = await Agent.registered(authority, {}, { id: issuing.agent_id, alg: 'RS256' });

    const walk = await sectionOf("UIM's reference agent: its captured sequence, against the example backend", [
      ['description', describes],
      ['policy', async () => (served = await replay(policy))],
      ['token', issues],
      ['search', async () => assert.equal((await replay(search)).total_results, 1)],
      ['details', async () => assert.equal((await replay(details)).property_details.property_id, '123')],
      ['bill', bills],
    ]);
    const replies = await sectionOf('UIM schemas: search, intents and refused calls', [
      answers('intent-search-response', '/uim/intents/search'),
      answers('intent-search-response', '/api/intents/search?query=properties&page_size=1'),
      answers('intent-search-response', '/api/intents/search?query=nothing'),
      ...intents.map(({ intent_uid }) => answers('intent', `/api/intents/${intent_uid}`)),
      answers('error-response', '/uim/intents/search?page=0'),
      refuses('UIM-INT-001', 'example.com:none:v1', {}),
      refuses('UIM-VAL-001', intents[1].intent_uid, {}),
      refuses('UIM-VAL-002', intents[0].intent_uid, { min_price: 'cheap' }),
      refuses('UIM-SRV-004', DOWN, {}),
    ]);
    return [walk, replies];
  } finally {
    backend.stop();
    await authority.stop();
  }
}
