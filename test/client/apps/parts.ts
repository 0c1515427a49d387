import { once } from 'node:events';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { z } from 'zod';

export async function listening(server) {
  if (!server.listening) await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, stop: () => server.close().closeAllConnections() };
}

export async function mcpTransport(work, options = { enableJsonResponse: true }) {
  const server = new McpServer({ name: 'test', version: '1.0.0' });
  const inputSchema = { fail: z.boolean().optional(), wait: z.number().optional() };
  for (const name of ['guarded', 'other']) {
    server.registerTool(name, { inputSchema }, async (input, { authInfo }) => ({
      content: [{ type: 'text', text: JSON.stringify(await work(input, authInfo.extra)) }],
    }));
  }
  const transport = new StreamableHTTPServerTransport(options);
  await server.connect(transport);
  return transport;
}
