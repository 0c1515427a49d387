import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Authority } from '../support/authority.js';

// These files stand in for a build, in a copy of the server that no other test uses. `npm run test:console` drives the real one.
const COPY = join(process.env.TEST_BUILD, 'with-console');
const FOLDER = join(COPY, 'console');
const SCRIPT = 'export const greeting = "hello";\n'.repeat(100);

let authority;
let unbuilt;

beforeAll(async () => {
  for (const part of ['src', 'migrations'])
    cpSync(join(process.env.TEST_BUILD, part), join(COPY, part), { recursive: true });
  authority = await Authority.start({ PAT_PUBLIC_RATE: '2', TEST_MAIN: join(COPY, 'src/main.js') });
  unbuilt = await authority.request('GET', '/console');
  mkdirSync(join(FOLDER, 'assets'), { recursive: true });
  writeFileSync(join(FOLDER, 'index.html'), '<meta nonce="__CSP_NONCE__">');
  writeFileSync(join(FOLDER, 'assets/index-abc.js'), SCRIPT);
  writeFileSync(join(FOLDER, 'outside.js'), SCRIPT);
});
afterAll(() => authority.stop());

const get = (path, headers = {}) => authority.request('GET', path, undefined, undefined, headers);

test('a console that is not built says how to build it', () => {
  expect([unbuilt.status, unbuilt.body.detail]).toEqual([404, expect.stringContaining('npm run build')]);
});

test('every path gets the page, each time with a new nonce that only styles can use', async () => {
  const nonces = new Set();
  for (const path of ['/console', '/console/', '/console/policies/a.b', '/console/audit?kind=token']) {
    const { status, headers, text } = await get(path);
    const nonce = /nonce="(.+)"/.exec(text)[1];
    const policy = headers.get('content-security-policy').split('; ');
    expect([status, headers.get('cache-control')]).toEqual([200, 'no-store']);
    expect(policy).toEqual(
      expect.arrayContaining(["default-src 'none'", "script-src 'self'", `style-src 'self' 'nonce-${nonce}'`]),
    );
    expect(policy.join()).not.toContain('unsafe');
    nonces.add(nonce);
  }
  expect(nonces.size).toBe(4);
});

test('assets are immutable, and compressed only for a client that takes it', async () => {
  for (const [accepted, encoding] of [
    ['gzip, br', 'gzip'],
    ['identity', null],
    ['gzip;q=0', null],
  ]) {
    const { headers, text } = await get('/console/assets/index-abc.js', { 'accept-encoding': accepted });
    expect([text, headers.get('content-encoding')]).toEqual([SCRIPT, encoding]);
    expect(headers.get('cache-control')).toContain('immutable');
    expect(headers.get('content-type')).toContain('text/javascript');
  }
});

test('a name that is no asset is not found, and that answer is not cached', async () => {
  for (const name of ['gone-123.js', '..%2Foutside.js', 'index-abc.constructor']) {
    const { status, headers } = await get(`/console/assets/${name}`);
    expect([status, headers.get('cache-control')?.includes('immutable') ?? false]).toEqual([404, false]);
  }
});

test('the public rate does not limit it', async () => {
  const statuses = async (path) =>
    new Set((await Promise.all(Array.from({ length: 30 }, () => get(path)))).map(({ status }) => status));
  expect(await statuses('/console')).toEqual(new Set([200]));
  expect(await statuses('/console/assets/index-abc.js')).toEqual(new Set([200]));
  expect(await statuses('/docs')).toContain(429);
});
