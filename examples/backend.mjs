// A backend behind pat-authority: a small property listing that serves only calls which the authority vouches for.
// Usage: node examples/backend.mjs [AUTHORITY_URL] [PORT]. docs/uim.md shows how to register its intents.
import { createHash } from 'node:crypto';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { createRemoteJWKSet, jwtVerify } from 'jose';

const [authority = 'http://localhost:4000', port = '4100'] = process.argv.slice(2);
const keys = createRemoteJWKSet(new URL(`${authority}/.well-known/jwks.json`));

const HOMES = [
  { property_id: '123', name: 'Corner loft', location: 'New York', property_type: 'apartment', price: 2400 },
  { property_id: '124', name: 'Brick terrace', location: 'New York', property_type: 'house', price: 5200 },
  { property_id: '125', name: 'Canal studio', location: 'Utrecht', property_type: 'apartment', price: 1100 },
];

function search({ location, property_type, min_price = 0, max_price = Infinity }) {
  const properties = HOMES.filter(
    (home) =>
      home.location === location &&
      home.property_type === (property_type ?? home.property_type) &&
      home.price >= min_price &&
      home.price <= max_price,
  );
  return [200, { total_results: properties.length, properties }];
}

function details(id) {
  const home = HOMES.find(({ property_id }) => property_id === id);
  return home ? [200, { property_details: home }] : [404, { message: 'There is no such property.' }];
}

/** The calling agent's id, if the authority signed for this very request. */
async function callerOf({ headers, method, url }, body) {
  const expected = { typ: 'pat-call+jwt', issuer: `${authority}/uim/execute` };
  const { payload } = await jwtVerify(headers['x-pat-assertion'], keys, expected).catch(() => ({ payload: {} }));
  const digest = `sha256:${createHash('sha256').update(body).digest('hex')}`;
  return payload.method === method && payload.path === url && payload.body_digest === digest && payload.agent_id;
}

async function answer(request) {
  const body = await buffer(request);
  if (!(await callerOf(request, body))) return [401, { message: `Call through ${authority}/uim/execute.` }];
  if (request.method === 'POST' && request.url === '/search') return search(JSON.parse(body));
  const id = /^\/properties\/([^/?]+)$/.exec(request.url)?.[1];
  return id ? details(decodeURIComponent(id)) : [404, { message: 'There is no such route.' }];
}

const server = createServer(async (request, response) => {
  const [status, body] = await answer(request).catch(() => [500, { message: 'The backend failed.' }]);
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
});
server.listen(Number(port), '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
