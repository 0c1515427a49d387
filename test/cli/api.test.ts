import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Api } from '../../src/cli/api.js';
import { asText } from '../../src/sdk/api/client.js';

let server, api, received, reply;

beforeAll(async () => {
  server = createServer(async (request, response) => {
    received.push({ url: request.url, key: request.headers.authorization, body: await text(request) });
    response.writeHead(reply.status, reply.headers).end(reply.body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  api = new Api(`http://127.0.0.1:${server.address().port}/base`, 'secret');
});
beforeEach(() => {
  received = [];
  reply = { status: 200, body: '{}' };
});
afterAll(() => server.close());

const getAgent = (id = 'a') => api.json('get', '/v1/agents/{id}', { params: { path: { id } } });

test.each(['{ "a": 1,\r\n"a": 1.0 }', ''])(
  'a path value is escaped, and the text %j is sent as it is',
  async (body) => {
    const params = { path: { name: '../a?$&' }, query: { dry_run: false, grace: undefined } };
    await api.send('put', '/v1/policies/{name}', { params, ...asText(body) });
    expect(received).toEqual([{ url: '/base/v1/policies/..%2Fa%3F%24%26?dry_run=false', key: 'Bearer secret', body }]);
  },
);

test.each(['', '.', '..'])('%j is refused as a path value', async (id) => {
  await expect(getAgent(id)).rejects.toThrow('cannot be used as a name');
  expect(received).toEqual([]);
});

test('a redirect is not followed', async () => {
  reply = { status: 307, headers: { location: '/elsewhere' } };
  await expect(getAgent()).rejects.toThrow('Cannot reach');
  expect(received).toHaveLength(1);
});

test.each([
  [409, '{"title": "Conflict", "detail": "It exists."}', 'It exists.'],
  [401, '{"error": {"message": "No token."}}', 'No token.'],
  [502, '<html>', 'GET /v1/agents/a answered 502.'],
  [500, 'null', 'GET /v1/agents/a answered 500.'],
  [200, '{"id":', 'did not answer GET /v1/agents/a with whole JSON.'],
])('status %i with %s is explained', async (status, body, message) => {
  reply = { status, body };
  await expect(getAgent()).rejects.toThrow(message);
});
