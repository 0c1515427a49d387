import type { Schemas } from '../../sdk/api/types.js';
import { Api } from '../api.js';
import { showList, type ListOptions } from '../list.js';
import { facts, paragraphs, show, table, type Output } from '../print.js';

type Intent = Schemas['IntentBody'];

export const endpointOf = ({ endpoint }: { endpoint?: { method?: string; url: string } }): string | undefined =>
  endpoint && [endpoint.method, endpoint.url].join(' ');

export const listIntents = (options: ListOptions): Promise<void> =>
  showList('/v1/intents', {}, options, {
    UID: ({ intent_uid }) => intent_uid,
    ACTION: ({ action = 'execute' }) => action,
    TOOL: ({ tool }) => tool,
    ENDPOINT: endpointOf,
  });

export async function showIntent(uid: string, options: Output): Promise<void> {
  printIntent(options, await Api.fromEnvironment().json('get', '/v1/intents/{uid}', { params: { path: { uid } } }));
}

type SetOptions = Output & Pick<Intent, 'action' | 'tool' | 'upstream'> & { partOf?: string[] };

export async function setIntent(uid: string, options: SetOptions): Promise<void> {
  const api = Api.fromEnvironment();
  const params = { path: { uid } };
  const { before, headers } = await api.readToChange('/v1/intents/{uid}', { params });
  const textOf = (name: 'action' | 'tool' | 'upstream'): string | undefined =>
    (options[name] ?? before[name]) || undefined;
  const part_of = options.partOf?.filter(Boolean) ?? before.part_of;
  const body: Intent = {
    ...before,
    action: textOf('action'),
    tool: textOf('tool'),
    upstream: textOf('upstream'),
    part_of,
  };
  printIntent(options, await api.json('put', '/v1/intents/{uid}', { params, headers, body }));
}

export async function removeIntent(uid: string, options: Output): Promise<void> {
  await Api.fromEnvironment().send('delete', '/v1/intents/{uid}', { params: { path: { uid } } });
  show(options, { removed: uid }, [`Removed ${uid}.`]);
}

function printIntent(options: Output, intent: Intent): void {
  const about = facts({
    UID: intent.intent_uid,
    Description: intent.description,
    Endpoint: endpointOf(intent),
    Upstream: intent.upstream,
    Action: intent.action ?? 'execute',
    'Part of': intent.part_of?.join(', '),
    Tool: intent.tool,
  });
  const parameters = table(intent.input_parameters ?? [], {
    PARAMETER: ({ name }) => name,
    TYPE: ({ type }) => type,
    REQUIRED: ({ required }) => (required ? 'yes' : 'no'),
    DESCRIPTION: ({ description }) => description,
  });
  show(options, intent, paragraphs(about, parameters));
}
