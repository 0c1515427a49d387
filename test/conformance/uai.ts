import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { toKeyed } from '../../src/server/protocols/uai/codec/keyless.js';
import { validate } from '../../src/server/protocols/uai/codec/validate.js';
import { keyless } from '../support/uai.js';
import { sectionOf } from './section.js';

// Computed from the published example by our own rule, since its printed checksum is too short to be a SHA-256.
const HASHES = {
  checksum: 'sha256:b04616b6b1cef0c1a128bb24acac3f57a3a59e0cc46ca06ff0d3637b1aa08d35',
  canonical_hash: 'sha256:f1ac8c2a14c21d283826930c082d09cd775176951331e2c27ca2305216e9bbd1',
};
const BEFORE_EXPIRY = Date.parse('2026-04-22T16:01:00Z');

export default async function uai(dataDir) {
  const text = (form) => readFileSync(join(dataDir, 'uai', `intent-request.${form}.json`), 'utf8');
  const json = (form) => JSON.parse(text(form));
  const passes = (form) => () => {
    const { issues, artifacts } = validate(text(form), BEFORE_EXPIRY);
    assert.deepEqual(artifacts, { form, ...HASHES, integrity: 'unverifiable' });
    assert.deepEqual(
      issues.map(({ severity, code }) => [severity, code]),
      [['warning', 'checksum_unverifiable']],
    );
  };
  return [
    await sectionOf("UAI-1's published intent request", [
      ['keyless to keyed', () => assert.deepEqual(toKeyed(json('keyless')), { keyed: json('keyed'), issues: [] })],
      ["keyed to keyless, by the tests' own encoder", () => assert.deepEqual(keyless(json('keyed')), json('keyless'))],
      ['keyed passes, with both hashes', passes('keyed')],
      ['keyless passes, with both hashes', passes('keyless')],
    ]),
  ];
}
