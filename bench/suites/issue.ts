import assert from 'node:assert/strict';
import { randomUUID, sign } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent } from '../../test/support/agent.js';
import { freePort } from '../../test/support/program.js';
import { Deployment } from '../deployment.js';
import { alternate, figure, load, show, type Run } from '../measure.js';
import { whileRunning } from '../peers/process.js';

const SECONDS = 2;
/** More than either side can use in a second. */
const BODIES_A_SECOND = 14_000;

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

export default async function (): Promise<void> {
  await Deployment.run({ rules: 1, agents: 500, tokens: 500 }, async (ours) => {
    const { agents, folder, authority } = ours;
    const port = await freePort();
    const url = `http://127.0.0.1:${port}/token`;
    const clients = join(folder, 'clients.json');
    writeFileSync(
      clients,
      JSON.stringify(
        agents.map(({ id, publicKey }) => ({ client_id: id, jwks: { keys: [publicKey.export({ format: 'jwk' })] } })),
      ),
    );
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    const assertion = (agent: Agent): string =>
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

    const args = [
      join(import.meta.dirname, '../peers/oidc-server.js'),
      String(port),
      authority.env.DATABASE_URL,
      clients,
    ];
    await whileRunning(
      process.execPath,
      args,
      { stdio: 'ignore', env: { NODE_ENV: 'production' } },
      `http://127.0.0.1:${port}/jwks`,
      async () => {
        const body = assertion(agents[0]);
        for (const status of [200, 401])
          assert.equal((await fetch(url, { method: 'POST', headers, body })).status, status);
        const [mine, theirs] = await alternate({
          'pat-authority': () => issueRun(ours),
          'oidc-provider': () =>
            load(folder, {
              url,
              headers,
              bodies: fresh(agents, SECONDS, assertion),
              connections: 32,
              seconds: SECONDS,
              once: true,
            }),
        });
        show('against oidc-provider', `${figure(mine / theirs)}x`);
      },
    );
  });
}
