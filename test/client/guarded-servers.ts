import { startProgram } from './support.js';

export const TOOL = 'guarded';

export const GUARDED = ['express', 'fastify', 'nest', 'nest on fastify', 'mcp'];
/** A busy machine can take longer over a decision than a guard waits by default. */
export const PATIENCE_MS = 30_000;

export const enforcerKey = async (authority) =>
  (await authority.must('POST', '/v1/api-keys', { name: 'A guard', role: 'enforcer' })).key;

export async function post(url, token, body, headers = {}) {
  const response = await fetch(url, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...(token && { authorization: `Bearer ${token}` }),
      ...headers,
    },
    body: typeof body === 'string' ? body : JSON.stringify(body),
  });
  const text = await response.text();
  const isJson = response.headers.get('content-type')?.includes('json');
  return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : text };
}

export const toolCall = (input = {}, name = TOOL, id = 1) => ({
  jsonrpc: '2.0',
  id,
  method: 'tools/call',
  params: { name, arguments: input },
});

/**
 * Starts one server for each name in `GUARDED`, and gives the intent the `tool` that the MCP server has.
 * `servers[name].call(token)` gives `{status, headers, body}`: 200, or a refusal with `body.error.code`.
 * All of them guard `resource`, which is at the issuer, so a token that is bound to no resource is good there.
 */
export async function guardedServers(authority, intent) {
  const path = `/v1/intents/${intent}`;
  await authority.must('PUT', path, { ...(await authority.must('GET', path)), tool: TOOL });
  const resource = `${authority.url}/guarded`;
  const settings = {
    intent,
    resource,
    authority: authority.url,
    apiKey: await enforcerKey(authority),
    timeoutMs: PATIENCE_MS,
  };
  const { line, stop } = await startProgram('test/client/apps/main.js', { GUARDED: JSON.stringify(settings) });
  const urls = JSON.parse(line);

  const servers = {};
  for (const name of GUARDED) {
    const url = urls[name];
    const bodyOf = (input = {}) => JSON.stringify(name === 'mcp' ? toolCall(input) : input);
    servers[name] = {
      url,
      bodyOf,
      call: (token, input = {}, headers = {}) => post(url, token, bodyOf(input), headers),
    };
  }
  /** The admissions of the calls that reached a handler. */
  const ran = async () => (await fetch(urls.ran)).json();
  return { servers, resource, ran, stop };
}
