import type { Money } from '../../lib/money.js';
import type { AgentView } from '../../server/api/agents/agents.dto.js';
import { Api, route } from '../api.js';
import { BadFile, readText } from '../files.js';
import { type ListOptions, showList } from '../list.js';
import { facts, type Output, show, sums } from '../print.js';
import { Failure, mistyped } from '../run.js';

/** False stands for `--no-`. */
export interface TermsOptions extends Output {
  policy?: string[];
  group?: string[];
  attributes?: unknown;
  billing?: object | false;
  creditLimit?: Money | false;
}

export const termsIn = ({ policy, group, attributes, billing, creditLimit }: TermsOptions): object => ({
  policies: policy?.filter(Boolean),
  groups: group?.filter(Boolean),
  attributes,
  billing: billing === false ? null : billing,
  credit_limit: creditLimit === false ? null : creditLimit,
});

const accountOf = ({ billing }: AgentView): string | null => billing && `${billing.method}:${billing.id}`;

export const list = ({
  status,
  search,
  ...options
}: ListOptions & { status?: string; search?: string }): Promise<void> =>
  showList<AgentView>('/v1/agents', { status, search }, options, {
    ID: ({ id }) => id,
    STATUS: (agent) => agent.status,
    POLICIES: ({ policies }) => policies.join(', '),
    'CREDIT LIMIT': ({ credit_limit }) => sums([credit_limit]),
    BILLING: accountOf,
  });

export const showOne = (id: string, options: Output): Promise<void> => ask('GET', id, undefined, options);

export async function add(id: string, options: TermsOptions & { publicKey: string }): Promise<void> {
  const public_key = await publicKeyIn(options.publicKey);
  // The API would replace it, with its key and its terms.
  if (await Api.fromEnvironment().find(route`/v1/agents/${id}`))
    throw new Failure(`The agent "${id}" exists. \`agent set\` changes it.`, { code: 'conflict' });
  await ask('PUT', id, { ...termsIn(options), public_key }, options);
}

export async function set(id: string, options: TermsOptions & { publicKey?: string }): Promise<void> {
  const public_key = options.publicKey === undefined ? undefined : await publicKeyIn(options.publicKey);
  const changes = { ...termsIn(options), public_key };
  if (Object.values(changes).every((value) => value === undefined)) throw mistyped('Say what to change. See --help.');
  await ask('PATCH', id, changes, options);
}

export const suspend = (id: string, options: Output): Promise<void> =>
  ask('PATCH', id, { status: 'suspended' }, options);

export const resume = (id: string, options: Output): Promise<void> => ask('PATCH', id, { status: 'active' }, options);

async function ask(method: string, id: string, body: object | undefined, options: Output): Promise<void> {
  showAgent(options, await Api.fromEnvironment().json<AgentView>(method, route`/v1/agents/${id}`, body));
}

/** A private key that is given by mistake must not leave this machine. */
async function publicKeyIn(file: string): Promise<string> {
  const text = await readText(file);
  if (!/PRIVATE KEY|"d"\s*:/.test(text)) return text;
  throw new BadFile([{ file, pointer: '', message: 'This is a private key.', hint: 'Give its public half.' }]);
}

export function showAgent(options: Output, agent: AgentView): void {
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
