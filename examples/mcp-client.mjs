// The official MCP client, with its own OAuth provider, calls the tool of mcp-server.mjs.
// Usage: node examples/mcp-client.mjs [MCP_URL]. It accepts whatever the terms are; a real agent reads them first.
import { PrivateKeyJwtProvider } from '@modelcontextprotocol/sdk/client/auth-extensions.js';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Agent, AgentKey } from 'pat-authority/agent';

const url = new URL(process.argv[2] ?? 'http://127.0.0.1:4200/mcp');
const issuer = process.env.PAT_URL ?? 'http://localhost:4000';
const id = 'mcp-agent';
const key = await AgentKey.open('mcp-agent.pem');

// OAuth has no step for signing terms. This is needed once for each version of the policy.
const agent = new Agent({ url: issuer, id, key });
await agent.sign(await agent.terms());

const authProvider = new PrivateKeyJwtProvider({
  clientId: id,
  privateKey: key.privatePem(),
  algorithm: key.algorithm,
  expectedIssuer: issuer,
});
const client = new Client({ name: id, version: '1.0.0' });
await client.connect(new StreamableHTTPClientTransport(url, { authProvider }));
const { content } = await client.callTool({ name: 'forecast', arguments: { city: 'Utrecht' } });
console.log(content[0].text);
await client.close();
