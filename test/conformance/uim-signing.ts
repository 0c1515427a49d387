import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { decodeJwt } from 'jose';
import { REFUSALS } from '../../src/lib/refusal.js';
import { readPublicKey } from '../../src/lib/jws/keys.js';
import { Signable } from '../../src/lib/odrl/signable.js';
import { openSignature } from '../../src/domain/tokens/signed-policy.js';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { SEARCH } from '../support/policies.js';
import { sectionOf } from './section.js';
import { uimData } from './uim-data.js';

async function signsEqualDocument(request, served) {
  const signs = async (text) => {
    const offers = [{ digest: text, bytes: Buffer.from(text), nonces: [] }];
    const signed = await openSignature(request.signed_policy, readPublicKey(request.agent_public_key), offers);
    return signed.contentDigest === new Signable(text).contentDigest();
  };
  assert.equal(await signs(served), true);
  assert.equal(await signs(served.replace('execute', 'distribute')).catch(() => false), false);
}

export default async function (dataDir) {
  const { text, json, conforms } = uimData(dataDir);
  const vectors = readdirSync(join(dataDir, 'uim', 'vectors')).map((name) => [name, json('vectors', name)]);
  const captured = JSON.parse(json('captures', '04-pat-issue-patched-200.json').request.body);
  const signatures = await sectionOf('UIM signatures: good, and over equal documents', [
    ...vectors.map(([name, vector]) => [name, () => signsEqualDocument(vector.request, vector.served_policy_text)]),
    [
      "the reference agent's request",
      () => signsEqualDocument(captured, json('captures', '02-policy.json').response.body),
    ],
  ]);

  const statuses = new Map(json('error-codes.json').map(({ code, status }) => [code, status]));
  // These two are answered only by the owner's API, which goes by name.
  const { invalid_policy, agreement_required, ...toAgents } = REFUSALS;
  const codes = await sectionOf(
    'UIM error codes: published, with the published status',
    Object.values(toAgents).map(({ uim, status }) => [uim, () => assert.equal(status, statuses.get(uim))]),
  );

  const authority = await Authority.start();
  try {
    await authority.addIntent(SEARCH, { part_of: ['http://example.com/api/intents'] });
    await authority.publish('default', text('policies', 'docs-standard.json'));
    const agent = await Agent.registered(authority);
    const issued = async (sent) => {
      const { body } = await sent;
      conforms('pat-response', body);
      conforms('pat', decodeJwt(body['uim-pat']));
    };
    const refused = (code, send) => [
      code,
      async () => {
        const { status, body } = await send();
        conforms('error-response', body);
        assert.deepEqual([body.error.code, status], [code, statuses.get(code)]);
      },
    ];
    const [, { request: withoutNonce }] = vectors.find(([name]) => name === 'jws-docs-standard.json');
    const replies = await sectionOf('UIM schemas: PATs, issue replies and errors', [
      ['issue', () => issued(agent.apply())],
      ['renew', async () => issued(authority.request('POST', '/pat/renew', undefined, await agent.token()))],
      ['issue by an administrator', () => issued(authority.admin('POST', `${agent.path}/tokens`))],
      ['served policy', async () => conforms('policy', (await agent.fetchPolicy()).body)],
      refused('UIM-AUT-009', () => authority.request('POST', '/api/pat/issue', withoutNonce)),
      refused('UIM-AUT-004', () => agent.present('00')),
      refused('UIM-POL-003', async () => agent.present(await agent.sign({}))),
      refused('UIM-POL-010', () => new Agent(authority).apply()),
      refused('UIM-POL-001', () => authority.request('GET', '/api/policy?name=none')),
      refused('UIM-VAL-001', () => authority.request('POST', '/pat/issue', {})),
      refused('UIM-VAL-002', () => agent.apply({}, { agent_public_key: 'x' })),
      refused('UIM-PRO-001', () => authority.request('POST', '/pat/issue', '{')),
      refused('UIM-AUT-003', () => authority.request('POST', '/pat/renew')),
      refused('UIM-AUT-001', () => authority.request('GET', '/pat/usage', undefined, 'a.b.c')),
    ]);
    return [signatures, codes, replies];
  } finally {
    await authority.stop();
  }
}
