import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';

export const HOST = 'api.example.com';

const ENDPOINTS = {
  list: 'GET /products',
  details: 'GET /products/{id}',
  export: 'GET /products/export',
  order: 'POST /orders',
  mine: 'GET /{kind}/mine/all',
  theirs: 'GET /orders/{owner}/all',
};

export const uidOf = (name) => `example.com:${name}:v1`;

export async function stock(authority) {
  for (const [name, endpoint] of Object.entries(ENDPOINTS)) {
    const [method, path] = endpoint.split(' ');
    await authority.addIntent(uidOf(name), {
      endpoint: { method, url: `https://${HOST}${path}` },
      input_parameters: Array.from(path.matchAll(/\{(\w+)\}/g), ([, name]) => ({ name, type: 'string' })),
    });
  }
}

export const makeKey = (authority, role = 'enforcer') =>
  authority.must('POST', '/v1/api-keys', { name: 'Gateway', role });

/** Each of these is `/products/export` to some backend, and would pass for `/products/{id}` or for nothing. */
export const DISGUISES = [
  '/products/EXPORT',
  '/products/%65xport',
  '/products/export/',
  '/products/export%20',
  '/products/export;v=1',
  '/products/export%3Bv=1',
  '/products/%2565xport',
  '/products/1%2F..%2Fexport',
  '/products/1%5C..%5Cexport',
  '/products/1\\..\\export',
  '/products/1/../export',
  '/products/1/%2e%2E/export',
  '/products/./export',
  '/products//export',
  '//products/export',
  '/products/export%00',
  '/products/export%0A',
];

/** Unlike `fetch`, this sends a path and a Host as they are written. */
export async function send(origin, path, { method = 'GET', headers = {}, body = undefined } = {}) {
  const given = Object.fromEntries(Object.entries(headers).filter(([, value]) => value !== undefined));
  const [response] = await once(request(origin, { path, method, headers: given, agent: false }).end(body), 'response');
  const content = await text(response);
  const isJson = content && /json/.test(response.headers['content-type']);
  return { status: response.statusCode, headers: response.headers, body: isJson ? JSON.parse(content) : content };
}

/** The headers in which a gateway tells the authority of a call. */
export const described = (prefix, method, host, uri) => ({
  [`${prefix}-method`]: method,
  [`${prefix}-host`]: host,
  [`${prefix}-uri`]: uri,
});

export const bearer = (pat) => pat && `Bearer ${pat}`;

export const chargesOf = async (agent) => (await agent.usage()).charges[0]?.amount ?? '0';
