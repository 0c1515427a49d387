import assert from 'node:assert/strict';
import { randomUUID, sign } from 'node:crypto';
import type { Agent } from '../../test/support/agent.js';
import { Deployment } from '../deployment.js';
import { alternate, figure, load, show, type Run } from '../measure.js';
import { withOidcProvider } from '../peers/oidc.js';

const SECONDS = 4;
/** More than either side can use in a second. */
const BODIES_A_SECOND = 10_000;

function jws({ privateKey }: Agent, payload: object): string {
  const input = [{ alg: 'ES256' }, payload]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  return `${input}.${sign('sha256', Buffer.from(input), { key: privateKey, dsaEncoding: 'ieee-p1363' }).toString('base64url')}`;
}

const fresh = (agents: Agent[], seconds: number, bodyOf: (agent: Agent) => string): string[] =>
  Array.from({ length: seconds * BODIES_A_SECOND }, (_, number) => bodyOf(agents[number % agents.length]));

export async function issueRun(ours: Deployment, seconds = SECONDS): Promise<Run> {
  const policy = (await ours.agents[0].fetchPolicy()).body;
  const bodies = fresh(ours.agents, seconds, (agent) =>
    JSON.stringify({
      agent_id: agent.id,
      agent_public_key: agent.pem,
      signed_policy: jws(agent, { ...policy, jti: randomUUID() }),
    }),
  );
  return ours.recorded(() =>
    load(ours.folder, { url: `${ours.authority.url}/pat/issue`, bodies, connections: 32, seconds, once: true }),
  );
}

export const FORM = { 'content-type': 'application/x-www-form-urlencoded' };

export const tokenRequest = (agent: Agent, url: string): string =>
  new URLSearchParams({
    grant_type: 'client_credentials',
    client_assertion_type: 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer',
    client_assertion: jws(agent, {
      iss: agent.id,
      sub: agent.id,
      aud: url,
      jti: randomUUID(),
      exp: Math.floor(Date.now() / 1000) + 300,
    }),
  }).toString();

export default async function (): Promise<void> {
  await Deployment.run({ rules: 1, agents: 500, tokens: 500 }, (ours) =>
    withOidcProvider(ours, 'jwt', async (peer) => {
      const { agents, folder, authority } = ours;
      const [myUrl, theirUrl] = [`${authority.url}/oauth/token`, `${peer}/token`];
      for (const url of [myUrl, theirUrl]) {
        const body = tokenRequest(agents[0], url);
        for (const status of [200, 401])
          assert.equal((await fetch(url, { method: 'POST', headers: FORM, body })).status, status);
      }
      const oauthRun = (url: string): Promise<Run> => {
        const bodies = fresh(agents, SECONDS, (agent) => tokenRequest(agent, url));
        return load(folder, { url, headers: FORM, bodies, connections: 32, seconds: SECONDS, once: true });
      };
      const [signed, asserted, theirs] = await alternate({
        '/pat/issue': () => issueRun(ours),
        '/oauth/token': () => ours.recorded(() => oauthRun(myUrl)),
        'oidc-provider': () => oauthRun(theirUrl),
      });
      show('/pat/issue, against oidc-provider', `${figure(signed / theirs)}x`);
      show('/oauth/token, against oidc-provider', `${figure(asserted / theirs)}x`);
    }),
  );
}
