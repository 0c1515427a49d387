// An agent that keeps its key, shows the terms, and calls an intent once you have accepted them.
// Usage: npx tsx examples/search-agent.ts [DIGEST_OF_ACCEPTED_TERMS]. docs/writing-an-agent.md explains it.
import { Agent, AgentError, AgentKey } from 'pat-authority/agent';

const agent = new Agent({
  url: process.env.PAT_URL ?? 'http://localhost:4000',
  id: 'search-agent',
  key: await AgentKey.open('search-agent.pem'),
  accepted: process.argv.slice(2),
  accept(terms) {
    console.log([...terms.summary, `To accept, run this again with ${terms.digest}`].join('\n'));
    return false;
  },
  onNotice: ({ terms, deadline }) => console.error(`Accept ${terms.digest} by ${deadline.toISOString()}.`),
});

try {
  const response = await agent.execute('example.com:search:v1', { query: 'lamp' });
  console.log(response.status, await response.text());
  console.log('Owed:', JSON.stringify((await agent.usage()).balances));
} catch (error) {
  if (!(error instanceof AgentError)) throw error;
  console.error(`Blocked (${error.blocker}): ${error.message}`);
  process.exitCode = 1;
}
