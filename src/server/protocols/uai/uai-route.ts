import { Type } from '@sinclair/typebox';
import type { FastifyRequest } from 'fastify';
import type { Thread } from '../../../store/entities/uai.js';
import { type ErrorShape, PROBLEM_MEMBERS } from '../../http/error-shapes.js';
import { Route, type RouteOptions } from '../../http/route.js';
import { OneOf } from '../../http/schemas.js';
import { correlationOf } from './codec/compose.js';
import { errorCodeOf } from './codec/errors.js';
import { BINDINGS, ERRORS } from './codec/tables.js';

/** The conversation that a request belongs to, once its message is read. */
export const threads = new WeakMap<FastifyRequest, Thread>();

/** The executor points into a call, whose parameters are in an envelope's body. */
const inEnvelope = (pointer: string): string => pointer.replace(/^\/parameters(?=\/|$)/, '/body$&');

const UAI_ERRORS: ErrorShape = {
  type: 'application/problem+json',
  schema: Type.Object({
    ...PROBLEM_MEMBERS,
    instance: Type.String(),
    code: OneOf(Object.keys(ERRORS)),
    retryable: Type.Boolean({ description: 'Whether the same message may succeed later.' }),
    retry_after_seconds: Type.Optional(Type.Integer()),
    errors: Type.Array(Type.Object({ path: Type.String(), code: Type.String(), message: Type.String() })),
    trace_id: Type.String(),
    correlation_id: Type.String(),
    evidence_ref: Type.Optional(Type.String({ description: "The decision's record." })),
  }),
  statusOf: (refusal) => ERRORS[errorCodeOf(refusal)].status,
  write(refusal, request) {
    const code = errorCodeOf(refusal);
    const { status, title, retryable } = ERRORS[code];
    const { errors = [], retry_after, record, ...more } = refusal.details;
    const thread = threads.get(request);
    return {
      type: `urn:pat-authority:problem:uai:${code}`,
      title,
      status,
      detail: refusal.message,
      instance: `urn:pat-authority:request:${request.id}`,
      code,
      retryable,
      retry_after_seconds: retry_after,
      errors: errors.map(({ pointer, ...fault }) => ({ path: inEnvelope(pointer), code, ...fault })),
      trace_id: thread?.trace_id ?? request.id,
      correlation_id: thread ? correlationOf(thread) : request.id,
      evidence_ref: typeof record === 'number' ? `/v1/records/${record}` : undefined,
      ...more,
    };
  },
};

export const UaiRoute = (options: RouteOptions): MethodDecorator =>
  Route({ produces: [BINDINGS.keyed.media_type], ...options, errors: UAI_ERRORS });
