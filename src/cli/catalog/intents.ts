import type { Intent } from '../../domain/kernel/rows.js';
import { Api, route } from '../api.js';
import { showList, type ListOptions } from '../list.js';
import { facts, paragraphs, show, table, type Output } from '../print.js';

export const endpointOf = ({ endpoint }: Pick<Intent, 'endpoint'>): string | undefined =>
  endpoint && `${endpoint.method} ${endpoint.url}`;

export const list = (options: ListOptions): Promise<void> =>
  showList<Intent>('/v1/intents', {}, options, {
    UID: ({ intent_uid }) => intent_uid,
    ACTION: ({ action = 'execute' }) => action,
    TOOL: ({ tool }) => tool,
    ENDPOINT: endpointOf,
  });

export async function showOne(uid: string, options: Output): Promise<void> {
  showIntent(options, await Api.fromEnvironment().json<Intent>('GET', route`/v1/intents/${uid}`));
}

type SetOptions = Output & Pick<Intent, 'action' | 'tool' | 'upstream'> & { partOf?: string[] };

export async function set(uid: string, options: SetOptions): Promise<void> {
  const [api, path] = [Api.fromEnvironment(), route`/v1/intents/${uid}`];
  const before = await api.json<Intent>('GET', path);
  const textOf = (name: 'action' | 'tool' | 'upstream'): string | undefined =>
    (options[name] ?? before[name]) || undefined;
  const part_of = options.partOf?.filter(Boolean) ?? before.part_of;
  const intent = { ...before, action: textOf('action'), tool: textOf('tool'), upstream: textOf('upstream'), part_of };
  showIntent(options, await api.json<Intent>('PUT', path, intent));
}

export async function remove(uid: string, options: Output): Promise<void> {
  await Api.fromEnvironment().send('DELETE', route`/v1/intents/${uid}`);
  show(options, { removed: uid }, [`Removed ${uid}.`]);
}

function showIntent(options: Output, intent: Intent): void {
  const about = facts({
    UID: intent.intent_uid,
    Description: intent.description,
    Endpoint: endpointOf(intent),
    Upstream: intent.upstream,
    Action: intent.action ?? 'execute',
    'Part of': intent.part_of?.join(', '),
    Tool: intent.tool,
  });
  const parameters = table(intent.input_parameters, {
    PARAMETER: ({ name }) => name,
    TYPE: ({ type }) => type,
    REQUIRED: ({ required }) => (required ? 'yes' : 'no'),
    DESCRIPTION: ({ description }) => description,
  });
  show(options, intent, paragraphs(about, parameters));
}
