/** The questions that write nothing: introspection and AuthZEN. */
import assert from 'node:assert/strict';
import { Deployment, inParallel } from '../deployment.js';
import { alternate, figure, load, show, type Run } from '../measure.js';
import { RESOURCE_SERVER, withOidcProvider } from '../peers/oidc.js';
import { contextOf } from '../workload.js';
import { FORM, tokenRequest } from './issue.js';

const post = async (url: string, headers: Record<string, string>, body: string) =>
  (await fetch(url, { method: 'POST', headers, body })).json();

async function introspection(ours: Deployment, peer: string): Promise<void> {
  const { agents, tokens, folder, authority } = ours;
  const theirTokens = await inParallel(tokens.length, async (number) => {
    const url = `${peer}/token`;
    return (await post(url, FORM, tokenRequest(agents[number % agents.length], url))).access_token;
  });
  const side = async (url: string, secret: string, held: string[]): Promise<() => Promise<Run>> => {
    const headers = { ...FORM, authorization: `Basic ${btoa(`${RESOURCE_SERVER.client_id}:${secret}`)}` };
    const bodies = held.map((token) => `token=${token}`);
    await inParallel(bodies.length, async (number) => assert((await post(url, headers, bodies[number])).active));
    assert.deepEqual(await post(url, headers, 'token=unknown'), { active: false });
    return () => load(folder, { url, headers, bodies, connections: 32 });
  };
  const [mine, theirs] = await alternate({
    'introspect, pat-authority': await side(`${authority.url}/oauth/introspect`, ours.key, tokens),
    'introspect, oidc-provider': await side(`${peer}/token/introspection`, RESOURCE_SERVER.client_secret, theirTokens),
  });
  show('introspect, against oidc-provider', `${figure(mine / theirs)}x`);
}

async function authzen(ours: Deployment): Promise<void> {
  const { agents, folder, authority } = ours;
  const questions = ours.calls(1000, false).map(({ ask }, number) => ({
    subject: { type: 'agent', id: agents[number % agents.length].id },
    action: { name: 'execute' },
    resource: { type: 'intent', id: ask.target },
    context: contextOf(ask),
  }));
  const headers = { authorization: `Bearer ${ours.key}` };
  const url = `${authority.url}/access/v1/evaluation`;
  const batch = JSON.stringify({ evaluations: questions.slice(0, 100) });
  assert.deepEqual((await post(`${url}s`, headers, batch)).evaluations, Array(100).fill({ decision: true }));
  const bodies = questions.map((question) => JSON.stringify(question));
  await alternate({
    'AuthZEN, one a request': () => load(folder, { url, headers, bodies, connections: 32 }),
    'AuthZEN, 100 a request': () => load(folder, { url: `${url}s`, headers, bodies: [batch], connections: 32 }),
  });
}

export default async function (): Promise<void> {
  await Deployment.run({ rules: 10, agents: 500, tokens: 1000 }, async (ours) => {
    await withOidcProvider(ours, 'opaque', (peer) => introspection(ours, peer));
    await authzen(ours);
  });
}
