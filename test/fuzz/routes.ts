/**
 * The routes of a running server, each with its valid requests. A route's own schemas give one, which an entry in
 * the two lists can replace in part: `params`, `query`, `headers`, and a body as `json`, `form` or `text`. It can add
 * `expects`, a status other than success; `afterwards`, more requests once one is accepted; and `share`, fewer cases.
 */
import { ADMIN_KEY } from '../support/authority.js';
import { SEARCH } from '../support/policies.js';
import { AGENT_REQUESTS } from './agent-requests.js';
import { OWNER_REQUESTS, PERIOD } from './owner-requests.js';

export const LISTED = { ...OWNER_REQUESTS, ...AGENT_REQUESTS };

/** Reads follow changes, so that they find what was accepted. Pruning puts the past out of reach, so it is last. */
const turnOf = ({ name }) => (name.endsWith('/prunings') ? 2 : Number(name.startsWith('GET')));

export function routesOf(world) {
  return world.routes
    .filter(({ methods }) => methods.join() !== 'HEAD')
    .map(({ methods, ...route }) => {
      const method = methods.length > 1 ? 'GET' : methods[0];
      const name = `${methods.length > 1 ? 'ALL' : method} ${route.url}`;
      const operation = world.openApi.paths[route.url.replace(/:(\w+)/g, '{$1}')]?.[method.toLowerCase()];
      const requests = [LISTED[name] ?? (() => ({}))].flat().map((listed) => async (editor) => {
        const usual = usualRequest(world, route, operation);
        const given = await listed(world, editor);
        const headers = { ...usual.headers, ...(given.form && FORM), ...given.headers };
        return { ...usual, ...(('form' in given || 'text' in given) && { json: undefined }), ...given, headers };
      });
      return { ...route, name, method, operation, requests };
    })
    .sort((a, b) => turnOf(a) - turnOf(b));
}

const FORM = { 'content-type': 'application/x-www-form-urlencoded' };

function usualRequest(world, { url, access }, operation) {
  const { agent, customer, record, task, openApi } = world;
  const known = {
    ...{ ...PERIOD, agent_id: agent.id, id: url.includes('/tasks/') ? task : agent.id, index: record, '*': 'a' },
    ...{ uid: SEARCH, intent_uid: SEARCH, name: 'default', policy: 'default', digest: customer.digest, version: 1 },
    ...{ code: 'UIM-AUT-001', query: 'search', description: 'search', tags: 'shop', namespace: 'example.com' },
  };
  const sampleOf = (name, given) => {
    const schema = given.$ref ? openApi.components.schemas[given.$ref.split('/').at(-1)] : given;
    const members = Object.entries(schema.properties ?? {}).map(([key, member]) => [key, sampleOf(key, member)]);
    const byType = { object: Object.fromEntries(members), array: [], integer: 1, number: 1, boolean: true };
    return schema.enum?.[0] ?? known[name] ?? byType[schema.type] ?? 'a';
  };
  const inQuery = (operation?.parameters ?? []).filter((parameter) => parameter.in === 'query');
  const schema = operation?.requestBody?.content['application/json']?.schema;
  const credential = access === 'agent' ? agent.pat : ADMIN_KEY;
  return {
    params: known,
    query: Object.fromEntries(inQuery.map(({ name, schema }) => [name, String(sampleOf(name, schema))])),
    json: schema && sampleOf('', schema),
    headers: {
      authorization: access === 'public' ? undefined : `Bearer ${credential}`,
      'content-type': operation?.requestBody && 'application/json',
      accept: operation?.responses[200]?.content?.['text/csv'] ? 'text/csv' : '*/*',
    },
  };
}
