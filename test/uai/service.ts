import { randomUUID } from 'node:crypto';
import { permitting, priced } from '../support/policies.js';
import { until } from '../support/time.js';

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

/** The status of an accepted message's task, once it has ended. */
export const endOf = (agent, accepted) =>
  until(async () => {
    const { body } = (await follow(agent, accepted.headers.get('location'))).body;
    return ['completed', 'failed'].includes(body.state) && body;
  });
