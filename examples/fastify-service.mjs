// A guarded route in Fastify. docs/node-service.md sets it up.
// Usage: PAT_API_KEY=... node examples/fastify-service.mjs
import Fastify from 'fastify';
import { admissionOf, Guard } from 'pat-authority/guard';

const { PAT_URL = 'http://localhost:4000', PAT_API_KEY, PORT = '4300' } = process.env;
const resource = `http://127.0.0.1:${PORT}`;
const guard = new Guard({ authority: PAT_URL, apiKey: PAT_API_KEY, resource });

const app = Fastify();
app.get(guard.metadataPath, () => guard.metadata());
app.post('/search', guard.fastify('example.com:search:v1'), async (request) => {
  return { query: request.body?.query, for: admissionOf(request).agentId };
});
app.addHook('onClose', () => guard.close());

console.log(await app.listen({ port: Number(PORT), host: '127.0.0.1' }));
