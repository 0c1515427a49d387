/** Decorators for the owner's API. Each states one member's rule once, for `class-validator` and for OpenAPI. */
import { applyDecorators } from '@nestjs/common';
import { ApiProperty, type ApiPropertyOptions } from '@nestjs/swagger';
import { isRFC3339, ValidateBy, ValidateIf } from 'class-validator';
import { DateTime } from 'luxon';
import { isPlainObject } from '../../lib/json/values.js';

export type Shape<Value extends object = object> = new () => Value;

export interface Field {
  optional?: true;
  nullable?: true;
  /** The member is a list of at most this many values. */
  list?: number;
  description?: string;
  example?: unknown;
  /** Turns another accepted spelling into the usual one, before it is checked. */
  read?: (given: unknown) => unknown;
  shape?: Shape;
}

const declared = new WeakMap<object, Map<string, Field>>();

export function fieldsOf(shape: Shape): Map<string, Field> {
  const parent = Object.getPrototypeOf(shape) as Shape;
  return new Map([...(parent.name ? fieldsOf(parent) : []), ...(declared.get(shape) ?? [])]);
}

function member(field: Field, schema: object, expected: string, test: (value: unknown) => boolean): PropertyDecorator {
  const { optional, nullable, list, description, example } = field;
  const validate = (value: unknown): boolean =>
    list ? Array.isArray(value) && value.length <= list && value.every(test) : test(value);
  const rule = list ? `must be a list of at most ${list} items, each ${expected}` : `must be ${expected}`;
  const documented = list && !field.shape ? { type: 'array', items: schema } : { ...schema, isArray: !!list };
  return applyDecorators(
    (target: object, name: string | symbol) => {
      const fields = declared.get(target.constructor) ?? new Map<string, Field>();
      declared.set(target.constructor, fields.set(String(name), field));
    },
    ApiProperty({ ...documented, required: !optional, nullable, description, example } as ApiPropertyOptions),
    ValidateIf((_, value) => !(optional && value === undefined) && !(nullable && value === null)),
    ValidateBy(
      { name: 'member', validator: { validate } },
      { message: ({ value }) => (value === undefined ? 'is required' : rule) },
    ),
  );
}

const isText = (value: unknown, most: number): value is string => typeof value === 'string' && value.length <= most;

export function Text(most: number, field: Field = {}): PropertyDecorator {
  const test = (value: unknown): boolean => isText(value, most) && (!!field.optional || value.trim() !== '');
  return member(
    field,
    { type: 'string', maxLength: most },
    `text of ${field.optional ? 'at most' : '1 to'} ${most} characters`,
    test,
  );
}

export function Matching(pattern: string, expected: string, field: Field = {}): PropertyDecorator {
  const expression = new RegExp(pattern);
  return member(field, { type: 'string', pattern }, expected, (value) => isText(value, 2048) && expression.test(value));
}

export function Choice(values: readonly string[], field: Field = {}): PropertyDecorator {
  const test = (value: unknown): boolean => values.includes(value as string);
  return member(field, { type: 'string', enum: values }, `one of ${values.join(', ')}`, test);
}

export function Whole(minimum: number, maximum: number, field: Field = {}): PropertyDecorator {
  const test = (value: unknown): boolean =>
    Number.isInteger(value) && Number(value) >= minimum && Number(value) <= maximum;
  return member(field, { type: 'integer', minimum, maximum }, `a whole number from ${minimum} to ${maximum}`, test);
}

export const Numeric = (field: Field = {}): PropertyDecorator =>
  member(field, { type: 'number' }, 'a number', (value) => typeof value === 'number');

export const Flag = (field: Field = {}): PropertyDecorator =>
  member(field, { type: 'boolean' }, 'true or false', (value) => typeof value === 'boolean');

export function HttpUrl(field: Field = {}): PropertyDecorator {
  const test = (value: unknown): boolean => {
    const url = isText(value, 2048) && /^https?:\/\/\S+$/.test(value) ? URL.parse(value) : null;
    // URLs go into the ledger, which auditors read.
    return url !== null && !url.username && !url.password;
  };
  return member(field, { type: 'string', format: 'uri' }, 'an http or https URL with no password in it', test);
}

/** Read as epoch milliseconds. A date alone is its first moment in UTC. */
export function Moment(field: Field = {}): PropertyDecorator {
  const read = (given: unknown): unknown => {
    // In a query string, the plus of an offset that nobody escaped arrives as a space.
    const text = String(given).replace(/ (?=\d\d:\d\d$)/, '+');
    return isRFC3339(text) || /^\d{4}-\d\d-\d\d$/.test(text)
      ? DateTime.fromISO(text, { zone: 'utc' }).toMillis()
      : given;
  };
  const expected = 'a date or an RFC 3339 time, such as 2027-01-31 or 2027-01-31T09:00:00Z';
  return member({ ...field, read }, { type: 'string', format: 'date-time' }, expected, Number.isFinite);
}

/** Any JSON that passes `test`, within a size. */
export function Json(
  bytes: number,
  expected: string,
  test: (value: unknown) => boolean,
  field: Field = {},
): PropertyDecorator {
  const fits = (value: unknown): boolean => value !== undefined && test(value) && JSON.stringify(value).length <= bytes;
  const schema = test === isPlainObject ? { type: 'object', additionalProperties: true } : { oneOf: ANY_JSON };
  return member(field, schema, `${expected} of at most ${bytes} characters as JSON`, fits);
}

const ANY_JSON = [
  ...['string', 'number', 'boolean'].map((type) => ({ type })),
  { type: 'array', items: {} },
  { type: 'object', additionalProperties: true },
];

export const Nested = (shape: Shape, field: Field = {}): PropertyDecorator =>
  member({ ...field, shape }, { type: shape }, 'an object', isPlainObject);

/** For query strings, whose values are all text. */
export const fromQuery = {
  optional: true,
  read: (given: unknown): unknown =>
    typeof given === 'string' && /^(?:true|false|\d+)$/.test(given) ? JSON.parse(given.replace(/^0+\B/, '')) : given,
} as const;
