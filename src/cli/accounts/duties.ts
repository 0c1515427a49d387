import type { ItemOf } from '../../sdk/api/types.js';
import { Api } from '../api.js';
import { showList, type ListOptions } from '../list.js';
import { show, type Columns, type Output } from '../print.js';

type Duty = Omit<ItemOf<'/v1/duties'>, 'agent_id'>;

export const DUTY_COLUMNS: Columns<Duty> = {
  DUTY: ({ id }) => id,
  ACTION: ({ action }) => action,
  STATE: ({ state, evidence }) => (evidence ? `${state} (${evidence})` : state),
  DUE: ({ due_at }) => due_at,
  POLICY: ({ policy }) => policy,
};

export const listDuties = (options: ListOptions & { agent?: string; state?: Duty['state'] }): Promise<void> =>
  showList('/v1/duties', { query: { agent_id: options.agent, state: options.state } }, options, {
    ...DUTY_COLUMNS,
    AGENT: ({ agent_id }) => agent_id,
  });

export async function confirmDuty(id: string, { evidence, ...options }: Output & { evidence?: string }): Promise<void> {
  const duty = await Api.fromEnvironment().json('post', '/v1/duties/{id}/fulfilments', {
    params: { path: { id } },
    body: { evidence },
  });
  show(options, duty, [`The duty of ${duty.agent_id} to ${duty.action} is ${duty.state}.`]);
}
