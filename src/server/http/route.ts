import { applyDecorators, HttpCode, type Type } from '@nestjs/common';
import { RouteConfig, RouteSchema } from '@nestjs/platform-fastify';
import {
  ApiBearerAuth,
  ApiBody,
  ApiConsumes,
  ApiExcludeEndpoint,
  ApiExtension,
  ApiHeader,
  ApiOperation,
  ApiResponse,
  type SchemaObject,
} from '@nestjs/swagger';
import type { TSchema } from '@sinclair/typebox';
import type { FastifyRequest, RouteHandlerMethod } from 'fastify';
import type { ApiKeyRole } from '../../domain/kernel/rows.js';
import { type ErrorShape, PROBLEM_DETAILS } from './error-shapes.js';

/**
 * Who may call: anyone, an agent with a PAT, or an API key with one of these roles. An `admin` key may do all.
 * An OAuth `client` is an API key or an agent's assertion, which the handler checks, as they can be in the body.
 */
export type Access = 'public' | 'agent' | 'client' | readonly ApiKeyRole[];

export const ADMINS: Access = ['admin'];
export const AUDITORS: Access = ['auditor'];
export const ENFORCERS: Access = ['enforcer'];

/** For a handler that gives JSON as text, because its exact bytes matter. */
export const JSON_TEXT = 'application/json; charset=utf-8';

export const PLAIN_TEXT = 'text/plain';

export interface RouteRules {
  access: Access;
  /** The handler confirms the API key inside its own ledger command, which spares it a separate read of the head. */
  confirmsKey?: true;
  /** While the database is away, a key that was good when last seen is let in. */
  outlastsDatabase?: true;
  /** The header that holds the API key, where `Authorization` holds the agent's token. */
  keyHeader?: string;
  /** Exempt from the per-address rate of public routes. */
  unmetered?: true;
  /** The handler takes the body as text, to keep or to parse it exactly. */
  textBody?: true;
  /** The request gets a `bodyDigest`, for a signature to be compared with. */
  digestsBody?: true;
  /** A header of the request that each reply repeats, a refusal too. */
  echoesHeader?: string;
  /** Bytes. */
  bodyLimit?: number;
  /** A lower limit that changes, asked for only when a body may be larger than the usual limit. */
  bodyLimitNow?: (request: FastifyRequest) => Promise<number>;
  /** For a JSON body that may be large: how many values it can hold. */
  mostValues?: number;
  /** The handler looks for values that cannot be stored, so that one fails only its own part of the body. */
  checksValues?: true;
  /**
   * What a request waits for, beside room for its body. By default a GET is a `read`, and all else a `call`.
   * - `call`: nothing. It is on the path of a live call, or a change, and its answer is small.
   * - `bulk`: room for a large answer. It reads only memory, streams, or works on another thread.
   * - `read`: that, and one of the few places among the reads that use the database at once.
   * - `probe`: not even room, as it has no body and must answer under any load.
   */
  lane?: 'call' | 'bulk' | 'read' | 'probe';
  errors?: ErrorShape;
  /** Set by `direct`. */
  handler?: { controller: Type; method: RouteHandlerMethod };
}

export interface RouteOptions extends Omit<RouteRules, 'handler'> {
  summary: string;
  description?: string;
  /** A compiled schema, for routes on the path of each call. Others take a class through `Valid`. */
  body?: TSchema;
  /** The body's media type, if it is not JSON. */
  consumes?: string;
  status?: number;
  /** The handler answers 201 instead when it has made something new. */
  creates?: true;
  /** The handler sets an `ETag` on its answer. */
  etag?: true;
  /** The handler takes `@IfMatch()`, and answers 412 if that fails. */
  conditional?: true;
  /** A GET that answers 304 to an `If-None-Match` with its present tag. */
  revalidates?: true;
  returns?: TSchema;
  /** Media types that the route can answer with, other than JSON. */
  produces?: string[];
  /** Left out of the OpenAPI document. */
  hidden?: true;
  /** For the path of each call: the method takes Fastify's request and reply, and no Nest decorator acts on it. */
  direct?: true;
}

declare module 'fastify' {
  interface FastifyContextConfig {
    rules?: RouteRules;
  }
  interface FastifyRequest {
    bodyDigest?: string;
  }
}

/** The options of a route that answers through `tagged`, and of one that does through `taggedRead`. */
export const TAGGED = { etag: true, conditional: true } as const;
export const TAGGED_READ = { ...TAGGED, revalidates: true } as const;

const ETAG_HEADER = {
  ETag: { description: 'A strong tag, to send in `If-Match` with a change.', schema: { type: 'string' } },
} as const;

const CONDITION_HEADERS = [
  { name: 'If-Match', description: 'Only if the resource has one of these `ETag`s; with `*`, only if it exists.' },
  { name: 'If-None-Match', description: 'Only if it has none of these `ETag`s; with `*`, only if it does not exist.' },
].map((header) => ({ ...header, required: false }));

/** States who may call a route and what it takes and gives, for the server and the OpenAPI document alike. */
export function Route(options: RouteOptions): MethodDecorator {
  const {
    summary,
    description,
    body,
    consumes,
    status = 200,
    returns,
    produces = [],
    creates,
    etag,
    conditional,
    revalidates,
    hidden,
    direct,
    ...rules
  } = options;
  const { access, errors = PROBLEM_DETAILS } = rules;
  const content: Record<string, { schema: SchemaObject }> = Object.fromEntries(
    produces.map((type) => [type, { schema: { type: 'string' } }]),
  );
  if (returns) content['application/json'] = { schema: asOpenApi(returns) };
  const callers = typeof access === 'string' ? [access] : [...new Set(['admin', ...access])];
  const headers = etag && ETAG_HEADER;
  const refusal = { [errors.type]: { schema: asOpenApi(errors.schema) } };
  return applyDecorators(
    HttpCode(status),
    direct ? DirectRoute(rules) : RouteConfig({ rules }),
    ...(hidden ? [ApiExcludeEndpoint()] : []),
    ApiOperation({
      summary,
      description: [description, `Who may call: ${callers.join(', ')}.`].join('\n\n').trim(),
    }),
    ApiExtension('x-callers', callers),
    ApiResponse({ status, description: summary, content, headers }),
    ...(creates ? [ApiResponse({ status: 201, description: 'Created', content, headers })] : []),
    ...(conditional ? CONDITION_HEADERS.map((header) => ApiHeader(header)) : []),
    ...(conditional ? [ApiResponse({ status: 412, description: 'The condition failed', content: refusal })] : []),
    ...(revalidates ? [ApiResponse({ status: 304, description: 'Not modified', headers })] : []),
    ApiResponse({ status: 'default', description: 'A refusal', content: refusal }),
    ...(access === 'public' ? [] : [ApiBearerAuth(access === 'agent' ? 'pat' : 'api-key')]),
    ...(body ? [ApiBody({ schema: asOpenApi(body) })] : []),
    ...(consumes ? [ApiConsumes(consumes)] : []),
    ...(body && !rules.textBody
      ? [RouteSchema({ body, response: rules.confirmsKey && returns && { 200: returns } })]
      : []),
  );
}

const DirectRoute =
  (rules: RouteRules): MethodDecorator =>
  (target, name, descriptor) => {
    const handler = { controller: target.constructor as Type, method: descriptor.value as RouteHandlerMethod };
    RouteConfig({ rules: { ...rules, handler } })(target, name, descriptor);
  };

const asOpenApi = (schema: TSchema): SchemaObject => JSON.parse(JSON.stringify(schema)) as SchemaObject;
