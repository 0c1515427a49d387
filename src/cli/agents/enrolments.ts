import type { AgentView, EnrolmentView } from '../../server/api/agents/agents.dto.js';
import { Api, route } from '../api.js';
import { showList, type ListOptions } from '../list.js';
import { show, type Output } from '../print.js';
import { showAgent, termsIn, type TermsOptions } from './agents.js';

export const pending = (options: ListOptions): Promise<void> =>
  showList<EnrolmentView>('/v1/enrolments', {}, options, {
    THUMBPRINT: ({ key_thumbprint }) => key_thumbprint,
    REQUESTED: ({ requested_at }) => requested_at,
    EXPIRES: ({ expires_at }) => expires_at,
    ID: ({ agent_id }) => agent_id,
  });

export async function approve(agent_id: string, options: TermsOptions & { thumbprint: string }): Promise<void> {
  const path = route`/v1/enrolments/${options.thumbprint}/approval`;
  showAgent(options, await Api.fromEnvironment().json<AgentView>('POST', path, { ...termsIn(options), agent_id }));
}

export async function reject({ thumbprint, ...options }: Output & { thumbprint: string }): Promise<void> {
  await Api.fromEnvironment().send('DELETE', route`/v1/enrolments/${thumbprint}`);
  show(options, { rejected: thumbprint }, [`Rejected the request of the key ${thumbprint}.`]);
}
