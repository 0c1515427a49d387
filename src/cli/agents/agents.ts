import type { Money } from '../../lib/money.js';
import type { ResponseOf, Schemas } from '../../sdk/api/types.js';
import { Api, ONLY_IF_NEW } from '../api.js';
import { BadFile, readText } from '../files.js';
import { type ListOptions, showList } from '../list.js';
import { facts, type Output, show, sums } from '../print.js';
import { CommandFailure, mistyped } from '../run.js';

type AgentView = ResponseOf<'/v1/agents/{id}'>;
type AgentPatch = Schemas['AgentPatch'];

/** False stands for `--no-billing` or `--no-credit-limit`. */
interface TermsOptions extends Output {
  policy?: string[];
  group?: string[];
  attributes?: AgentPatch['attributes'];
  billing?: Schemas['Billing'] | false;
  creditLimit?: Money | false;
}

const termsIn = ({
  policy,
  group,
  attributes,
  billing,
  creditLimit,
}: TermsOptions): Omit<AgentPatch, 'public_key'> => ({
  policies: policy?.filter(Boolean),
  groups: group?.filter(Boolean),
  attributes,
  billing: billing === false ? null : billing,
  credit_limit: creditLimit === false ? null : creditLimit,
});

const accountOf = ({ billing }: AgentView): string | null => billing && `${billing.method}:${billing.id}`;

export const listAgents = ({
  status,
  search,
  ...options
}: ListOptions & { status?: AgentView['status']; search?: string }): Promise<void> =>
  showList('/v1/agents', { query: { status, search } }, options, {
    ID: ({ id }) => id,
    STATUS: (agent) => agent.status,
    POLICIES: ({ policies }) => policies.join(', '),
    'CREDIT LIMIT': ({ credit_limit }) => sums([credit_limit]),
    BILLING: accountOf,
  });

export async function showAgent(id: string, options: Output): Promise<void> {
  printAgent(options, await Api.fromEnvironment().json('get', '/v1/agents/{id}', { params: { path: { id } } }));
}

export async function addAgent(id: string, options: TermsOptions & { publicKey: string }): Promise<void> {
  const public_key = await publicKeyIn(options.publicKey);
  const api = Api.fromEnvironment();
  const params = { path: { id } };
  // A PUT would replace an existing agent's key. Looking first gives the better message; the condition closes the gap.
  if (await api.find('/v1/agents/{id}', { params }))
    throw new CommandFailure(`The agent "${id}" exists. \`agent set\` changes it.`, { code: 'conflict' });
  const body = { ...termsIn(options), public_key };
  printAgent(options, await api.json('put', '/v1/agents/{id}', { params, headers: ONLY_IF_NEW, body }));
}

export async function setAgent(id: string, options: TermsOptions & { publicKey?: string }): Promise<void> {
  const public_key = options.publicKey === undefined ? undefined : await publicKeyIn(options.publicKey);
  const changes = { ...termsIn(options), public_key };
  if (Object.values(changes).every((value) => value === undefined)) throw mistyped('Say what to change. See --help.');
  await patch(id, changes, options);
}

export const suspendAgent = (id: string, options: Output): Promise<void> => patch(id, { status: 'suspended' }, options);

export const resumeAgent = (id: string, options: Output): Promise<void> => patch(id, { status: 'active' }, options);

async function patch(id: string, body: AgentPatch, options: Output): Promise<void> {
  printAgent(options, await Api.fromEnvironment().json('patch', '/v1/agents/{id}', { params: { path: { id } }, body }));
}

/** A private key that is given by mistake must not leave this machine. */
async function publicKeyIn(file: string): Promise<string> {
  const text = await readText(file);
  if (!/PRIVATE KEY|"d"\s*:/.test(text)) return text;
  throw new BadFile([{ file, pointer: '', message: 'This is a private key.', hint: 'Give its public half.' }]);
}

function printAgent(options: Output, agent: AgentView): void {
  const lines = facts({
    Agent: agent.id,
    Status: agent.status,
    Key: agent.key_thumbprint + (agent.key_revoked ? ' (revoked)' : ''),
    Policies: agent.policies.join(', '),
    Groups: agent.groups.join(', '),
    Attributes: JSON.stringify(agent.attributes),
    Billing: accountOf(agent),
    'Credit limit': sums([agent.credit_limit]),
    Since: agent.created_at,
  });
  show(options, agent, lines);
}

export const listEnrolments = (options: ListOptions): Promise<void> =>
  showList('/v1/enrolments', {}, options, {
    THUMBPRINT: ({ key_thumbprint }) => key_thumbprint,
    REQUESTED: ({ requested_at }) => requested_at,
    EXPIRES: ({ expires_at }) => expires_at,
    ID: ({ agent_id }) => agent_id,
  });

export async function approveEnrolment(
  agent_id: string,
  options: TermsOptions & { thumbprint: string },
): Promise<void> {
  const agent = await Api.fromEnvironment().json('post', '/v1/enrolments/{key_thumbprint}/approval', {
    params: { path: { key_thumbprint: options.thumbprint } },
    body: { ...termsIn(options), agent_id },
  });
  printAgent(options, agent);
}

export async function rejectEnrolment({ thumbprint, ...options }: Output & { thumbprint: string }): Promise<void> {
  await Api.fromEnvironment().send('delete', '/v1/enrolments/{key_thumbprint}', {
    params: { path: { key_thumbprint: thumbprint } },
  });
  show(options, { rejected: thumbprint }, [`Rejected the request of the key ${thumbprint}.`]);
}
