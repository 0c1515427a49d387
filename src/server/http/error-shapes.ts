import { Type, type TSchema } from '@sinclair/typebox';
import type { FastifyRequest } from 'fastify';
import { REFUSALS, type Refusal } from '../../lib/refusal.js';
import { OneOf } from './schemas.js';

/** How one protocol writes a refusal. */
export interface ErrorShape {
  type: string;
  schema: TSchema;
  /** For a protocol whose statuses are not those of `REFUSALS`. */
  statusOf?(refusal: Refusal): number;
  /** The `WWW-Authenticate` of a 401, if it is not always `Bearer`. */
  challenge?(request: FastifyRequest): string | undefined;
  write(refusal: Refusal, request: FastifyRequest): object;
}

export const PROBLEM_MEMBERS = {
  type: Type.String(),
  title: Type.String(),
  status: Type.Integer(),
  detail: Type.String(),
};

/** RFC 9457. */
export const PROBLEM_DETAILS: ErrorShape = {
  type: 'application/problem+json',
  schema: Type.Object({
    ...PROBLEM_MEMBERS,
    code: OneOf(Object.keys(REFUSALS)),
    errors: Type.Array(
      Type.Object({
        pointer: Type.String(),
        message: Type.String(),
        hint: Type.Optional(Type.String()),
        line: Type.Optional(Type.Integer()),
        column: Type.Optional(Type.Integer()),
      }),
    ),
  }),
  write: problemOf,
};

export function problemOf({ code, message, details }: Refusal): object {
  const { title, status } = REFUSALS[code];
  return { type: `urn:pat-authority:problem:${code}`, title, status, detail: message, code, errors: [], ...details };
}
