import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { permitting, priced } from '../support/policies.js';

export const PAID = permitting({ duty: [priced('1')] });

export async function intentAt(authority, upstream) {
  const uid = `example.com:${randomUUID()}:v1`;
  await authority.addIntent(uid, { upstream, input_parameters: { city: { type: 'string' } } });
  return uid;
}

/** A token's scope holds only the intents that there were, so the agent gets a new one. */
export async function intentFor(agent, upstream) {
  const uid = await intentAt(agent.authority, upstream);
  agent.pat = await agent.token();
  return uid;
}

export const decisionsOf = ({ authority, id }, filter = '') =>
  authority.all(`/v1/records?agent_id=${id}&kind=decision${filter}`);

export const owedBy = async ({ authority, id }) =>
  Number((await authority.must('GET', `/v1/statements?agent_id=${id}`)).totals[0]?.amount ?? 0);

export const follow = (agent, url) => agent.authority.request('GET', new URL(url).pathname, undefined, agent.pat);

export async function until(condition) {
  for (let tries = 0; tries < 400; tries++) {
    const value = await condition();
    if (value) return value;
    await setTimeout(100);
  }
  throw new Error(`This never held: ${condition}`);
}

/** The status of an accepted message's task, once it has ended. */
export const endOf = (agent, accepted) =>
  until(async () => {
    const { body } = (await follow(agent, accepted.headers.get('location'))).body;
    return ['completed', 'failed'].includes(body.state) && body;
  });
