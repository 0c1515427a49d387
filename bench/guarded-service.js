// One route and one MCP tool, each bare and guarded. Usage: node guarded-service.js AUTHORITY_URL OWN_URL INTENT
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import Fastify from 'fastify';
import { Guard } from 'pat-authority/guard';

const [authority, resource, intent] = process.argv.slice(2);
const guard = new Guard({ authority, resource, apiKey: process.env.PAT_API_KEY });

async function transportFor(_, response) {
  const server = new McpServer({ name: 'shop', version: '1.0.0' });
  server.registerTool('search', {}, () => ({ content: [{ type: 'text', text: 'Shoes.' }] }));
  const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
  response.on('close', () => server.close());
  await server.connect(transport);
  return transport;
}

const MCP = {
  '/guarded/mcp': guard.mcp(transportFor),
  async '/bare/mcp'(request, response) {
    const message = await json(request).catch(() => null);
    await (await transportFor(request, response)).handleRequest(request, response, message);
  },
};

const serverFactory = (routes) => createServer((request, response) => (MCP[request.url] ?? routes)(request, response));
await Fastify({ serverFactory })
  .get('/', () => 'Ready.')
  .post('/bare/route', ({ body }) => body)
  .post('/guarded/route', guard.fastify(intent), ({ body }) => body)
  .listen({ host: '127.0.0.1', port: Number(new URL(resource).port) });
