import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { conformanceResult } from '../../src/server/protocols/uai/codec/compose.js';
import { canonicalHash } from '../../src/server/protocols/uai/codec/integrity.js';
import { toKeyed } from '../../src/server/protocols/uai/codec/keyless.js';
import { resultOf } from '../../src/server/protocols/uai/codec/result.js';
import { validate } from '../../src/server/protocols/uai/codec/validate.js';
import { digestOf } from '../support/agent.js';
import { run } from '../support/program.js';
import { scratchFolder } from '../support/scratch.js';
import { intentRequest, KEYED, keyless, KEYLESS, seal } from '../support/uai.js';

const folder = scratchFolder();
const JWT = `eyJhbGciOiJFUzI1NiJ9.eyJzdWIiOiJhZ2VudCJ9.${'s'.repeat(86)}`;
const request = (changes = {}) => intentRequest('agent-1', 'example.com:search:v1', changes);
const check = (message, type = undefined) =>
  validate(typeof message === 'string' ? message : JSON.stringify(message), Date.now(), type);
const found = (message, type = undefined) =>
  check(message, type).issues.map(({ severity, code, path }) => `${severity} ${code} ${path}`.trim());
const ofProfile = (profile, body) => seal({ ...request(), profile, body });

test('generated messages survive the round trip, and have the same hashes in both forms', () => {
  const id = fc.string({ unit: 'grapheme', minLength: 1, maxLength: 8 }).filter((text) => !text.includes('\0'));
  const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
  const json = fc.jsonValue({ maxDepth: 3 }).map((value) => JSON.parse(JSON.stringify(value)));
  const changes = fc.record({
    message_id: id,
    source: some({ uri: id }),
    conversation: some({ turn_id: id, sequence: fc.nat() }),
    delivery: some({ priority: id, reply_requested: fc.boolean(), ack_required: fc.boolean() }),
    trust: some({ signature_ref: id, replay_window_id: id }),
    body: some({ requested_profile: id, parameters: fc.dictionary(id, json), constraints: fc.array(id) }),
    provenance: some({ log_ref: id, model_id: id, confidence: fc.double({ min: 0, max: 1, noNaN: true }) }),
    extensions: fc.array(fc.dictionary(id, json), { maxLength: 2 }),
  });
  return fc.assert(
    fc.asyncProperty(changes, (change) => {
      const keyed = request(change);
      const compact = keyless(keyed);
      expect(toKeyed(compact)).toEqual({ keyed, issues: [] });
      const { issues, artifacts } = check(keyed);
      expect([issues, artifacts.integrity]).toEqual([[], 'verified']);
      expect(check(compact).artifacts).toEqual({ ...artifacts, form: 'keyless' });
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('whatever is put anywhere in a message, the result is a message that passes', () => {
  const names = Object.keys(request());
  const junk = fc.jsonValue({ maxDepth: 2, stringUnit: fc.constantFrom('a', '/', '\ud83d', '😀'.repeat(31)) });
  return fc.assert(
    fc.asyncProperty(fc.nat(11), junk, fc.boolean(), (slot, value, compact) => {
      const message = compact ? keyless(request()).with(slot, value) : { ...request(), [names[slot]]: value };
      const result = conformanceResult(check(message), { issuer: 'urn:x', message_id: 'm', now: Date.now() });
      expect(found(result)).toEqual([]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('keys sort by UTF-16 code units, and numbers take their shortest form', () => {
  expect(canonicalHash({ '\ufb33': 1e21, '😀': 0.000001, toJSON: -0 })).toBe(
    digestOf('{"toJSON":0,"😀":0.000001,"\ufb33":1e+21}'),
  );
});

test.each([
  ['an empty text', '', 'error invalid_json'],
  ['a repeated key', '{"a":1,"a":2}', 'error invalid_json /a'],
  ['a text past the limit', ' '.repeat(256 * 1024 + 1), 'error too_large'],
  ['an unknown top-level field', request({ payload: 1 }), 'error schema /payload'],
  ['an unknown nested field', request({ source: { constructor: 1 } }), 'warning unknown_field /source/constructor'],
  ['a missing field', request({ body: { intent: undefined } }), 'error schema /body/intent'],
  ['an unknown channel', request({ trust: { channel: 'pigeon' } }), 'error schema /trust/channel'],
  ['no reference', request({ trust: { channel: 'signed-envelope' } }), 'warning trust_reference /trust/signature_ref'],
  ['a bad trace', request({ conversation: { traceparent: '00-0' } }), 'error schema /conversation/traceparent'],
  ['30 February', request({ delivery: { expires_at: '2999-02-30T00:00:00Z' } }), 'error schema /delivery/expires_at'],
  ['a local time', request({ delivery: { expires_at: '2999-01-01T00:00:00' } }), 'error schema /delivery/expires_at'],
  ['expiry', request({ delivery: { expires_at: '2020-01-01T00:00:00Z' } }), 'error expired /delivery/expires_at'],
  ['an unknown profile', request({ profile: 'constructor' }), 'error unknown_profile /profile'],
  ['an agent profile', request({ profile: 'uai.agent.ack.v1' }), 'error capability_not_supported /profile'],
  ['a change', { ...request(), message_id: 'other' }, 'error checksum_mismatch /integrity/checksum'],
  ['MD5', request({ integrity: { algorithm: 'md5' } }), 'warning checksum_unverifiable /integrity/checksum'],
  ['a token', request({ extensions: [{ a: `Bearer ${JWT}` }] }), 'error token_in_message /extensions/0/a'],
  ['an API key', request({ body: { subject: `pak_${'k'.repeat(43)}` } }), 'error token_in_message /body/subject'],
  ['a long array', [...keyless(request()), null], 'error keyless_overflow /12'],
  ['a long inner array', keyless(request()).with(3, ['a', 'b', null, 'c', 'd']), 'error keyless_overflow /3/4'],
  ['a reserved slot', keyless(request()).with(3, ['a', 'b', 'c']), 'error keyless_shape /3/2'],
  ['an object for an array', keyless(request()).with(3, {}), 'error keyless_shape /3'],
  ['a keyless error', keyless(request()).with(1, 'uai.error.v1'), 'error capability_not_supported /profile'],
  [
    'an error code of our own',
    ofProfile('uai.error.v1', { status: 403, code: 'policy_denied', detail: 'No.' }),
    'warning schema /body/code',
  ],
  [
    'an acceptance with no task',
    ofProfile('uai.intent.response.v1', { status: 'accepted', request_message_id: 'm' }),
    'warning schema /body/task_ref',
  ],
  [
    'a completed task at half way',
    ofProfile('uai.task.status.v1', { task_id: 't', state: 'completed', progress: 50 }),
    'warning schema /body/progress',
  ],
])('%s is the one issue', (_, message, issue) => expect(found(message)).toEqual([issue]));

test('a short keyless array has absent fields, and a media type must fit the form', () => {
  const compact = keyless(request());
  expect(found(compact.with(6, ['sync']), KEYLESS)).toEqual([]);
  expect([found(compact, KEYED), found(request(), KEYLESS)]).toEqual([
    ['error keyless_shape'],
    ['error keyless_shape'],
  ]);
});

test('a result never repeats a token, even from a key or an id', () => {
  for (const message of [request({ [JWT]: 1 }), request({ message_id: JWT }), `{"${JWT}":1,"${JWT}":2}`]) {
    const result = conformanceResult(check(message), { issuer: 'urn:x', message_id: 'm', now: 0 });
    expect(result.body.status).toBe('fail');
    expect(JSON.stringify(result)).not.toContain('eyJ');
  }
});

test.each([
  ['application/problem+json', '{"a":1}', { json: { a: 1 } }],
  ['application/json', '{"id":9007199254740993}', { text: '{"id":9007199254740993}' }],
  ['text/csv', '1', { text: '1' }],
  ['image/png', [0xff, 0], { base64: '/wA=' }],
])("a backend's %s answer %s is kept exactly", (content_type, body, content) => {
  expect(resultOf(200, content_type, Buffer.from(body))).toEqual({ status: 200, content_type, ...content });
});

test('the command exits 0 only for a message that passes, and says where each issue is', async () => {
  const file = join(folder, 'uai-message.json');
  const message = request({ delivery: { expires_at: '2020-01-01T00:00:00Z' } });
  writeFileSync(file, `\uFEFF${JSON.stringify(message, null, 2).replaceAll('\n', '\r\n')}`);
  const [expired, inTime, missing] = await Promise.all([
    run(['uai', 'validate', file]),
    run(['uai', 'validate', file, '--at', '2019-12-31T00:00:00Z', '--json']),
    run(['uai', 'validate', `${file}.absent`, '--json']),
  ]);
  expect([expired.code, inTime.code, missing.code]).toEqual([1, 0, 1]);
  expect(expired.stdout).toContain(`${file}:18:5: error: The message expired`);
  expect(JSON.parse(inTime.stdout).body.artifacts.checksum).toBe(message.integrity.checksum);
  expect(JSON.parse(missing.stdout).body.issues[0].message).toContain('cannot be read');
});
