import { type Static, Type } from '@sinclair/typebox';
import { METHODS } from '../../../domain/catalog/parameters/backend-request.js';
import { FORMATS } from '../../../domain/catalog/parameters/value.js';
import type { IntentParameter } from '../../../domain/kernel/rows.js';
import { isPlainObject } from '../../../lib/json/values.js';
import {
  Choice,
  Flag,
  HttpUrl,
  JsonObject,
  JsonValue,
  Matching,
  Nested,
  Numeric,
  Text,
  Whole,
} from '../../http/fields.js';

export const Tools = Type.Object({
  tools: Type.Array(
    Type.Object({
      tool: Type.String(),
      intent_uid: Type.String(),
      endpoint: Type.Optional(Type.String({ description: 'Tells apart the servers that have a tool of one name.' })),
    }),
  ),
});
export type Tools = Static<typeof Tools>;

/** UIM's pattern, plus the capitals and underscores that its own examples use. */
const INTENT_UID_PATTERN = '^(?=.{5,200}$)[a-zA-Z0-9.-]+:[a-zA-Z0-9_-]+:v[0-9]+(\\.[0-9]+)*$';
const UID_FORM = 'written namespace:name:version, such as example.com:search:v1';

const TYPES = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null', 'any'];
const optional = true;

class Parameter implements IntentParameter {
  @Text(200) name!: string;
  @Choice(TYPES) type!: string;
  @Flag({ optional }) required?: boolean;
  @Text(200, { optional }) title?: string;
  @Text(4000, { optional }) description?: string;
  @JsonValue(4000, { optional }) default?: unknown;
  @JsonValue(1000, { optional, list: 1000 }) enum?: unknown[];
  @Numeric({ optional }) minimum?: number;
  @Numeric({ optional }) maximum?: number;
  @Whole(0, 1e9, { optional }) minLength?: number;
  @Whole(0, 1e9, { optional }) maxLength?: number;
  @Text(1000, { optional }) pattern?: string;
  @Choice(FORMATS, { optional }) format?: string;
  @JsonObject(16_000, { optional, description: 'Only describes.' }) items?: object;
  @JsonObject(16_000, { optional, description: 'Only describes.' }) properties?: object;
  @JsonValue(16_000, { optional, description: 'Only describes.' }) additionalProperties?: unknown;
}

class Endpoint {
  @HttpUrl() url!: string;
  @Choice(METHODS, { optional, description: 'POST by default.' }) method?: string;
  @Matching('^[\\w.+-]+/[\\w.+-]+$', 'a media type', { optional }) content_type?: string;
}

/** UIM's reference service keys parameters by name, where its schemas list them. */
function asList(given: unknown): unknown {
  if (!isPlainObject(given)) return given;
  return Object.entries(given).map(([name, parameter]) =>
    isPlainObject(parameter) ? { name, ...parameter } : parameter,
  );
}

export class IntentParams {
  @Matching(INTENT_UID_PATTERN, UID_FORM) uid!: string;
}

export class IntentBody {
  @Matching(INTENT_UID_PATTERN, UID_FORM, { optional, description: 'The same as in the path.' }) intent_uid?: string;
  @Text(200, { example: 'search' }) intent_name!: string;
  @Text(4000) description!: string;
  @Nested(Parameter, { optional, list: 200, read: asList }) input_parameters?: Parameter[];
  @Nested(Parameter, { optional, list: 200, read: asList }) output_parameters?: Parameter[];

  @Nested(Endpoint, {
    optional,
    read: (url) => (typeof url === 'string' ? { url } : url),
    description: 'Or just the URL.',
  })
  endpoint?: Endpoint;

  @Text(100, { optional, list: 100 }) tags?: string[];
  @Text(200, { optional }) category?: string;
  @Matching('^v[0-9]+(\\.[0-9]+)*$', 'a version such as v1.2', { optional }) version?: string;
  @Matching('^\\S+$', 'an ODRL action', { optional, description: '`execute` by default.' }) action?: string;

  @Matching('^\\S+$', 'an IRI', {
    optional,
    list: 100,
    description: 'Collections by which a rule can name this intent.',
  })
  part_of?: string[];

  @Text(200, { optional, description: 'The name of an MCP tool.' }) tool?: string;
  @HttpUrl({ optional, description: 'Where calls go, if not to the endpoint. Never shown to agents.' })
  upstream?: string;
  @Text(200, { optional, description: 'Not kept: limits come from the policy.' }) rate_limit?: string;
  @Text(200, { optional, description: 'Not kept: prices come from the policy.' }) price?: string;
}
