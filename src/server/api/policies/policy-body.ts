import type { Static, TSchema } from '@sinclair/typebox';
import { Ajv } from 'ajv';
import addFormats from 'ajv-formats';
import { parseJson } from '../../../lib/json/parse.js';
import type { Finding } from '../../../lib/odrl/model.js';
import { type Reading, type ReadOptions, readPolicy } from '../../../lib/odrl/read/read-policy.js';
import { Refusal } from '../../../lib/refusal.js';
import { schemaRefusal } from '../../http/faults.js';

export interface BodyWithPolicy<Body> {
  body: Body;
  /** Places a finding about the policy within the whole body. */
  inBody: (finding: Finding) => Finding;
}

// Ajv keeps each schema that it has compiled.
const ajv = addFormats.default(new Ajv({ allowUnionTypes: true, strict: false, verbose: true }));

/**
 * Reads a text body whose member `policy` is a policy. `JSON.parse` will not do: it keeps the last of two equal keys,
 * which can drop a prohibition.
 */
export function bodyWithPolicy<Schema extends TSchema>(text: string, schema: Schema): BodyWithPolicy<Static<Schema>> {
  const parsed = parseJson(text);
  if (parsed.faults.length) throw Refusal.listing('malformed', parsed.faults);
  const validate = ajv.compile<Static<Schema>>(schema);
  if (!validate(parsed.value)) throw schemaRefusal(validate.errors ?? []);
  const inBody = ({ pointer, message, hint }: Finding): Finding => {
    const place = `/policy${pointer}`;
    return { pointer: place, message, hint, ...parsed.locate(place) };
  };
  return { body: parsed.value, inBody };
}

/** Reads the policy in a body, and places each finding there. */
export async function readWithin(
  { body, inBody }: BodyWithPolicy<{ policy: object }>,
  options: ReadOptions,
): Promise<Reading> {
  const reading = await readPolicy(JSON.stringify(body.policy), options);
  return { ...reading, faults: reading.faults.map(inBody), warnings: reading.warnings.map(inBody), place: inBody };
}
