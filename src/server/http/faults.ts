/** The wording of mistakes in a request. Ajv and class-validator share it, so a mistake reads the same on every route. */
import type { ErrorObject } from 'ajv';
import { closest } from 'fastest-levenshtein';
import type { FastifySchemaValidationError } from 'fastify';
import { childPointer } from '../../lib/json/pointer.js';
import { type Fault, Refusal } from '../../lib/refusal.js';

export const MAX_FAULTS = 100;

const TYPE_NAMES = {
  string: 'text',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a JSON object',
  null: 'null',
};
type JsonType = keyof typeof TYPE_NAMES;

/** Each completes a sentence that begins with the member's name. */
export const RULES = {
  required: 'is required',
  notBlank: 'must not be blank',
  unknown: (name: string, known: string[]): string =>
    known.length ? `is not known here; the nearest is \`${closest(name.slice(0, 64), known)}\`` : 'is not known here',
  type: (...types: JsonType[]): string => `must be ${types.map((type) => TYPE_NAMES[type]).join(' or ')}`,
  maxLength: (limit: number): string => `must be at most ${limit} characters long`,
  maxItems: (limit: number): string => `must have at most ${limit} items`,
  integer: (minimum = Number.MIN_SAFE_INTEGER, maximum = Number.MAX_SAFE_INTEGER): string =>
    `must be a whole number from ${minimum} to ${maximum}`,
  oneOf: (values: readonly unknown[]): string => `must be one of ${values.join(', ')}`,
};

export interface Violation {
  pointer: string;
  rule: string;
}

export function violationsRefusal(violations: Violation[]): Refusal {
  const faults = violations.map(({ pointer, rule }): Fault => {
    const subject = pointer ? `\`${pointer.slice(1, 200)}\`` : 'The body';
    return { pointer, message: `${subject} ${rule}.` };
  });
  const missing = violations.some(({ rule }) => rule === RULES.required);
  return Refusal.listing(missing ? 'missing_member' : 'invalid_request', faults);
}

interface Keywords {
  type?: JsonType | JsonType[];
  enum?: unknown[];
  minimum?: number;
  maximum?: number;
  properties?: object;
}

/** Words Ajv's first error. Ajv needs its `verbose` option, which adds the member's schema to the error. */
export function schemaRefusal([error]: FastifySchemaValidationError[]): Refusal {
  return violationsRefusal([error ? violationOf(error as ErrorObject) : { pointer: '', rule: 'is not valid' }]);
}

function violationOf(error: ErrorObject): Violation {
  const { instancePath, params } = error;
  const schema = (error.parentSchema ?? {}) as Keywords;
  const { missingProperty, additionalProperty } = params as Record<string, unknown>;
  if (typeof missingProperty === 'string')
    return { pointer: childPointer(instancePath, missingProperty), rule: RULES.required };
  if (typeof additionalProperty === 'string') {
    const rule = RULES.unknown(additionalProperty, Object.keys(schema.properties ?? {}));
    return { pointer: childPointer(instancePath, additionalProperty), rule };
  }
  return { pointer: instancePath, rule: ruleOf(error, schema) };
}

function ruleOf({ keyword, params, message = 'is not valid' }: ErrorObject, schema: Keywords): string {
  const limit = Number(params.limit);
  if (schema.enum) return RULES.oneOf(schema.enum);
  if (schema.type === 'integer' && (schema.minimum ?? schema.maximum) !== undefined)
    return RULES.integer(schema.minimum, schema.maximum);
  if (keyword === 'type' && schema.type) return RULES.type(...[schema.type].flat());
  if (keyword === 'maxLength') return RULES.maxLength(limit);
  if (keyword === 'maxItems') return RULES.maxItems(limit);
  if (keyword === 'minLength' && limit === 1) return RULES.notBlank;
  return message;
}
