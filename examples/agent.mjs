// The least that an agent does: make a key, sign the policy as it is served, and print the token.
// Usage: node examples/agent.mjs [URL]. A real agent reads the terms first, and keeps its id and key.
import { randomUUID } from 'node:crypto';
import { Agent, AgentKey } from 'pat-authority/agent';

const url = process.argv[2] ?? 'http://localhost:4000';
const agent = new Agent({ url, id: `example-${randomUUID()}`, key: AgentKey.generate(), accept: () => true });

try {
  console.log(await agent.token());
} catch (error) {
  console.error(error.code ? `${error.code}: ${error.message}` : error.message);
  process.exitCode = 1;
}
