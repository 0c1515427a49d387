import type { Static, TSchema } from '@sinclair/typebox';
import type { FastifyRequest } from 'fastify';
import { parseJson } from '../core/json/parse.js';
import type { Finding } from '../core/odrl/model.js';
import { Refusal } from '../core/refusal.js';
import { schemaRefusal } from '../platform/http/body.js';

export interface BodyWithPolicy<Body> {
  body: Body;
  /** Places a finding about the policy within the whole body. */
  inBody: (finding: Finding) => Finding;
}

/**
 * Reads a text body whose member `policy` is a policy. `JSON.parse` will not do: it keeps the last of two equal keys,
 * which can drop a prohibition.
 */
export function bodyWithPolicy<Schema extends TSchema>(
  request: FastifyRequest,
  schema: Schema,
): BodyWithPolicy<Static<Schema>> {
  const parsed = parseJson((request.body as string | undefined) ?? '');
  if (parsed.faults.length) throw Refusal.listing('malformed', parsed.faults);
  const validate = request.compileValidationSchema(schema);
  if (!validate(parsed.value)) throw schemaRefusal(validate.errors ?? []);
  const inBody = ({ pointer, message, hint }: Finding): Finding => {
    const place = `/policy${pointer}`;
    return { pointer: place, message, hint, ...parsed.locate(place) };
  };
  return { body: parsed.value, inBody };
}
