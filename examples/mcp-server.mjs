// An MCP server whose tools are under the authority's terms, limits and prices. docs/mcp.md sets it up.
// Usage: PAT_API_KEY=... node examples/mcp-server.mjs. It needs @modelcontextprotocol/sdk and zod.
import { createServer } from 'node:http';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { Guard } from 'pat-authority/guard';
import { z } from 'zod';

const { PAT_URL = 'http://localhost:4000', PAT_API_KEY, PORT = '4200' } = process.env;
const resource = `http://127.0.0.1:${PORT}/mcp`;
const guard = new Guard({ authority: PAT_URL, apiKey: PAT_API_KEY, resource });

const FORECASTS = new Map([['Utrecht', 'Rain, 9 °C']]);

const handler = guard.mcp(async (request, response) => {
  const server = new McpServer({ name: 'weather', version: '1.0.0' });
  server.registerTool('forecast', { inputSchema: { city: z.string() } }, ({ city }) => ({
    content: [{ type: 'text', text: FORECASTS.get(city) ?? `There is no forecast for ${city}.` }],
    isError: !FORECASTS.has(city), // An error is not charged.
  }));
  const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
  response.on('close', () => server.close());
  await server.connect(transport);
  return transport;
});

createServer(handler).listen(Number(PORT), '127.0.0.1', () => console.log(resource));
