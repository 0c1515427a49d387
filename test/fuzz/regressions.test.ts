import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { batched } from '../../src/store/database/batches.js';
import { digestOf } from '../support/agent.js';
import { SEARCH } from '../support/policies.js';
import { send } from '../support/uai.js';
import { World } from './world.js';

let world, authority;
beforeAll(async () => ({ authority } = world = await World.start()));
afterAll(() => world.stop());

test.each([
  ['headers that are too long', `GET /healthz HTTP/1.1\r\nhost: a\r\nx: ${'a'.repeat(17_000)}\r\n\r\n`, 431],
  ['a NUL in a header', 'GET /healthz HTTP/1.1\r\nhost: a\r\nx: \0\r\n\r\n', 400],
  ['a length that is no number', 'POST /pat/issue HTTP/1.1\r\nhost: a\r\ncontent-length: -1\r\n\r\n', 400],
  ['a broken chunk', 'POST /pat/issue HTTP/1.1\r\nhost: a\r\ntransfer-encoding: chunked\r\n\r\nzz\r\n', 400],
])('the answer to %s is a problem document, and tells a proxy that the connection ends', async (_, bytes, status) => {
  const socket = connect(Number(authority.env.PORT), '127.0.0.1');
  socket.write(bytes);
  const [head, body] = (await text(socket)).split('\r\n\r\n');
  expect(head).toMatch(new RegExp(`^HTTP/1.1 ${status} .*^Connection: close`, 'ms'));
  expect(JSON.parse(body)).toMatchObject({ status, code: 'malformed' });
});

test.each([[{ toString: 1, valueOf: 1 }], [[{ toString: null }]], ['9999999999'], [null]])(
  'a request signature whose `exp` or `nbf` is %j is denied',
  async (odd) => {
    for (const claims of [{ exp: odd }, { nbf: odd }]) {
      const signature = await world.signer.signRequest('', claims);
      const answer = await world.signer.call(SEARCH, { signature, body_digest: digestOf('') });
      const { signature: check } = await authority.must('GET', `/v1/records/${answer.record}`);
      expect([answer.allowed, check.cause]).toEqual([false, 'Its `exp` or `nbf` is not a number.']);
    }
  },
);

test('a UAI-1 intent with a line break is denied, and fails no call beside it', async () => {
  const { agent, bystander } = world;
  const bad = () => send(agent, world.message(agent, { body: { intent: `${SEARCH}\n` } }));
  const good = () => send(bystander, world.message(bystander));
  const replies = await Promise.all(Array.from({ length: 10 }, () => [bad(), good()]).flat());
  expect(replies.map(({ status }) => status)).toEqual(Array(10).fill([422, 200]).flat());
});

test.each(['-', '- ', '-(', '-\u2003', '-""', '-!&|)<'])(
  'a search that repeats %j before a word is answered',
  async (signs) => {
    for (const name of ['query', 'description']) {
      const { status } = await authority.request(
        'GET',
        `/uim/intents/search?${name}=${encodeURIComponent(signs.repeat(50))}search`,
      );
      expect(status).toBe(200);
    }
  },
);

test.each([
  ['a row that the database refuses fails alone', '22P05', ['fulfilled', 'rejected', 'fulfilled'], 4],
  ['a batch whose end is unknown is not run again', '08006', ['rejected', 'rejected', 'rejected'], 1],
])('%s', async (_, code, outcomes, statements) => {
  let runs = 0;
  const write = batched((rows) => {
    runs++;
    return rows.includes('bad') ? Promise.reject(Object.assign(new Error('Failed.'), { code })) : Promise.resolve(rows);
  });
  const settled = await Promise.allSettled(['good', 'bad', 'good'].map(write));
  expect([settled.map(({ status }) => status), runs]).toEqual([outcomes, statements]);
});

test('an imported operation whose query parameter has half a surrogate pair in its name is skipped', async () => {
  const post = { parameters: [{ name: '\ud800', in: 'query', required: true, schema: { type: 'string' } }] };
  const document = { openapi: '3.1.0', servers: [{ url: 'https://example.com' }], paths: { '/pets': { post } } };
  const { body } = await authority.admin('POST', '/v1/intents/import?dry_run=true', document);
  expect(body.skipped).toEqual([{ source: 'POST /pets', reason: expect.stringContaining('surrogate pair') }]);
});
