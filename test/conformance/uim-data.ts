import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import addFormats from 'ajv-formats';

export function uimData(dataDir) {
  const ajv = addFormats(new Ajv({ strict: false, formats: { 'unix-time': true } }));
  const text = (...path) => readFileSync(join(dataDir, 'uim', ...path), 'utf8');
  const json = (...path) => JSON.parse(text(...path));
  const conforms = (schema, value) => assert(ajv.validate(json('schemas', `${schema}.json`), value), ajv.errorsText());
  return { text, json, conforms };
}
