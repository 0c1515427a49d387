/** Compositions of class-validator's decorators with `@ApiProperty`, so that a DTO states each limit once. */
import { applyDecorators, type Type } from '@nestjs/common';
import { ApiProperty } from '@nestjs/swagger';
import {
  ArrayMaxSize,
  IsArray,
  IsBoolean,
  IsIn,
  IsInt,
  IsNumber,
  IsObject,
  isRFC3339,
  IsString,
  Matches,
  Max,
  MaxLength,
  Min,
  ValidateBy,
  ValidateIf,
  ValidateNested,
  type ValidationOptions,
} from 'class-validator';
import { DateTime } from 'luxon';
import { isPlainObject } from '../../lib/json/values.js';
import { FromSent, toInstance } from './dto-class.js';
import { RULES } from './faults.js';

export interface Field {
  optional?: true;
  nullable?: true;
  /** The member is a list of at most this many values. */
  list?: number;
  description?: string;
  example?: unknown;
  /** Turns another accepted spelling into the usual one, before it is checked. */
  read?: (given: unknown) => unknown;
}

const MAX_MATCHED_LENGTH = 2048;

/** The constraints run in the order given, and the first that fails is reported. */
function Member(field: Field, schema: object, ...constraints: PropertyDecorator[]): PropertyDecorator {
  const { optional, nullable, list, description, example, read } = field;
  const documented = list && !('isArray' in schema) ? { type: 'array', items: schema } : schema;
  return applyDecorators(
    ApiProperty({
      isArray: false,
      ...documented,
      required: !optional,
      nullable,
      description,
      example,
    }),
    FromSent(read),
    // `@IsOptional` would let null through as well.
    ValidateIf((_, value) => !(optional && value === undefined) && !(nullable && value === null)),
    ...(list ? [IsArray({ message: RULES.type('array') }), ArrayMaxSize(list, { message: RULES.maxItems(list) })] : []),
    ...constraints,
  );
}

/** A constraint's options: its message and, in a list, that it applies to each item. */
const saying = (message: string, { list }: Field): ValidationOptions => ({ message, each: !!list });

export const Text = (maxLength: number, field: Field = {}): PropertyDecorator =>
  Member(
    field,
    { type: 'string', maxLength },
    IsString(saying(RULES.type('string'), field)),
    MaxLength(maxLength, saying(RULES.maxLength(maxLength), field)),
    ...(field.optional ? [] : [Matches(/\S/, saying(RULES.notBlank, field))]),
  );

export const Matching = (pattern: string, expected: string, field: Field = {}): PropertyDecorator =>
  Member(
    field,
    { type: 'string', pattern },
    IsString(saying(RULES.type('string'), field)),
    Matches(new RegExp(pattern), saying(`must be ${expected}`, field)),
    MaxLength(MAX_MATCHED_LENGTH, saying(RULES.maxLength(MAX_MATCHED_LENGTH), field)),
  );

export const Choice = (values: readonly string[], field: Field = {}): PropertyDecorator =>
  Member(field, { type: 'string', enum: values }, IsIn(values, saying(RULES.oneOf(values), field)));

export function Whole(minimum: number, maximum: number, field: Field = {}): PropertyDecorator {
  const options = saying(RULES.integer(minimum, maximum), field);
  const schema = { type: 'integer', minimum, maximum };
  return Member(field, schema, IsInt(options), Min(minimum, options), Max(maximum, options));
}

export const Numeric = (field: Field = {}): PropertyDecorator =>
  Member(field, { type: 'number' }, IsNumber({}, saying(RULES.type('number'), field)));

export const Flag = (field: Field = {}): PropertyDecorator =>
  Member(field, { type: 'boolean' }, IsBoolean(saying(RULES.type('boolean'), field)));

/** Not `@IsUrl`, whose grammar differs both ways from that of `URL`, which later parses the value to route calls. */
export function HttpUrl(field: Field = {}): PropertyDecorator {
  const options = saying('must be an http or https URL with no password in it', field);
  const validate = (text: string): boolean => {
    const url = URL.parse(text);
    // URLs go into the ledger, which auditors read.
    return url !== null && !url.username && !url.password;
  };
  return Member(
    field,
    { type: 'string', format: 'uri' },
    IsString(saying(RULES.type('string'), field)),
    MaxLength(MAX_MATCHED_LENGTH, saying(RULES.maxLength(MAX_MATCHED_LENGTH), field)),
    Matches(/^https?:\/\/\S+$/, options),
    ValidateBy({ name: 'isUrlWithoutCredentials', validator: { validate } }, options),
  );
}

/** Read as epoch milliseconds. A date alone is its first moment in UTC. */
export function Moment(field: Field = {}): PropertyDecorator {
  const read = (given: unknown): unknown => {
    if (typeof given !== 'string') return given;
    // In a query string, the plus of an offset that nobody escaped arrives as a space.
    const text = given.replace(/ (?=\d\d:\d\d$)/, '+');
    return isRFC3339(text) || /^\d{4}-\d\d-\d\d$/.test(text)
      ? DateTime.fromISO(text, { zone: 'utc' }).toMillis()
      : given;
  };
  const rule = 'must be a date or an RFC 3339 time, such as 2027-01-31 or 2027-01-31T09:00:00Z';
  return Member({ ...field, read }, { type: 'string', format: 'date-time' }, IsNumber({}, saying(rule, field)));
}

function MaxJsonLength(limit: number, field: Field): PropertyDecorator {
  const validate = (value: unknown): boolean => value !== undefined && JSON.stringify(value).length <= limit;
  const options = saying(`${RULES.maxLength(limit)} as JSON`, field);
  return ValidateBy({ name: 'maxJsonLength', validator: { validate } }, options);
}

const OBJECT_SCHEMA = { type: 'object', additionalProperties: true };
const ANY_SCHEMA = {
  oneOf: [...['string', 'number', 'boolean'].map((type) => ({ type })), { type: 'array', items: {} }, OBJECT_SCHEMA],
};

/** Free-form JSON, passed on as it was sent. */
export const JsonValue = (maxLength: number, field: Field = {}): PropertyDecorator =>
  Member(field, ANY_SCHEMA, MaxJsonLength(maxLength, field));

/** An object with free-form members, passed on as it was sent. */
export const JsonObject = (maxLength: number, field: Field = {}): PropertyDecorator =>
  Member(field, OBJECT_SCHEMA, IsObject(saying(RULES.type('object'), field)), MaxJsonLength(maxLength, field));

/** Makes the instances with `toInstance`, because `@Type(() => dto)` would bypass its precautions. */
export function Nested(dto: Type<object>, field: Field = {}): PropertyDecorator {
  const instanceOf = (value: unknown): unknown => (isPlainObject(value) ? toInstance(dto, value) : value);
  const read = (given: unknown): unknown => {
    const value = field.read ? field.read(given) : given;
    return Array.isArray(value) && value.length <= (field.list ?? 0) ? value.map(instanceOf) : instanceOf(value);
  };
  const schema = { type: dto, isArray: !!field.list };
  return Member({ ...field, read }, schema, IsObject(saying(RULES.type('object'), field)), ValidateNested());
}

/** For query strings, whose values are all text. */
export const fromQuery = {
  optional: true,
  read: (given: unknown): unknown =>
    typeof given === 'string' && /^(?:true|false|\d+)$/.test(given) ? JSON.parse(given.replace(/^0+\B/, '')) : given,
} as const;
