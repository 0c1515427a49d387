/** Compiled by package.test.ts, and never run: the guard's structural types must fit each framework's own. */
import { createServer } from 'node:http';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import express, { type Request } from 'express';
import Fastify, { type FastifyRequest } from 'fastify';
import type { Agent } from 'pat-authority/agent';
import { admissionOf, keepRawBody, type Guard } from 'pat-authority/guard';

declare const guard: Guard;
declare const agent: Agent;

express()
  .use(express.json({ verify: keepRawBody }))
  .post('/:id', guard.express('a'), (request, response) => {
    response.json([request.params.id, request.body.query, request.query.page, admissionOf(request).agentId]);
  })
  .get('/', guard.express('a', { facts: (request: Request) => ({ context: { spatial: request.ip } }) }))
  .all(
    '/mcp',
    guard.mcp(() => new StreamableHTTPServerTransport()),
  );

Fastify()
  .post<{ Body: { query: string } }>('/', guard.fastify('a'), (request) => request.body.query)
  .get(
    '/',
    { schema: {}, ...guard.fastify('a', { facts: ({ ip }: FastifyRequest) => ({ context: { ip } }) }) },
    () => '',
  );

createServer(
  guard.mcp((request, response) => {
    response.on('close', () => request.headers['mcp-session-id']);
    return new StreamableHTTPServerTransport();
  }),
);
createServer((request, response) => guard.admit('a', request, response));

new StreamableHTTPClientTransport(new URL('https://example.com/mcp'), { fetch: agent.fetch });

// @ts-expect-error The declarations have not fallen back to `any`.
guard.express(1);
