import type { GuardedResponse, NodeResponse } from './types.js';

export const rawOf = (response: GuardedResponse): NodeResponse => ('raw' in response ? response.raw : response);

export function sendJson(response: GuardedResponse, status: number, body: object): void {
  rawOf(response).setHeader('content-type', 'application/json; charset=utf-8');
  if ('raw' in response) {
    // Through Fastify, so that its hooks still run, such as those for CORS.
    response.code(status);
    response.send(JSON.stringify(body));
  } else {
    response.statusCode = status;
    response.end(JSON.stringify(body));
  }
}
