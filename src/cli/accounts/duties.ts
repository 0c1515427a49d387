import type { Usage } from '../../server/api/billing/billing.dto.js';
import { Api, route } from '../api.js';
import { showList, type ListOptions } from '../list.js';
import { show, type Columns, type Output } from '../print.js';

type Duty = Usage['duties'][number];
type AgentDuty = Duty & { agent_id: string };

export const DUTY_COLUMNS: Columns<Duty> = {
  DUTY: ({ id }) => id,
  ACTION: ({ action }) => action,
  STATE: ({ state, evidence }) => (evidence ? `${state} (${evidence})` : state),
  DUE: ({ due_at }) => due_at,
  POLICY: ({ policy }) => policy,
};

export const list = (options: ListOptions & { agent?: string; state?: string }): Promise<void> =>
  showList<AgentDuty>('/v1/duties', { agent_id: options.agent, state: options.state }, options, {
    ...DUTY_COLUMNS,
    AGENT: ({ agent_id }) => agent_id,
  });

export async function confirm(id: string, { evidence, ...options }: Output & { evidence?: string }): Promise<void> {
  const duty = await Api.fromEnvironment().json<AgentDuty>('POST', route`/v1/duties/${id}/fulfilments`, { evidence });
  show(options, duty, [`The duty of ${duty.agent_id} to ${duty.action} is ${duty.state}.`]);
}
