// A guarded route in Express. docs/node-service.md sets it up.
// Usage: PAT_API_KEY=... node examples/express-service.mjs
import express from 'express';
import { admissionOf, Guard, keepRawBody } from 'pat-authority/guard';

const { PAT_URL = 'http://localhost:4000', PAT_API_KEY, PORT = '4300' } = process.env;
const resource = `http://127.0.0.1:${PORT}`;
const guard = new Guard({ authority: PAT_URL, apiKey: PAT_API_KEY, resource });

const app = express();
app.use(express.json({ verify: keepRawBody }));
app.get(guard.metadataPath, async (request, response) => response.json(await guard.metadata()));
app.post('/search', guard.express('example.com:search:v1'), (request, response) => {
  response.json({ query: request.body?.query, for: admissionOf(request).agentId });
});

app.listen(Number(PORT), '127.0.0.1', () => console.log(resource));
