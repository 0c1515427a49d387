import type { FastifyRequest } from 'fastify';
import { TRACEPARENT } from '../core/uai/schemas.js';

/** W3C Trace Context has a receiver ignore a header that it cannot read. */
export const traceparentOf = ({ headers: { traceparent } }: FastifyRequest): string | undefined =>
  typeof traceparent === 'string' && TRACEPARENT.test(traceparent) ? traceparent : undefined;
