import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Refusal, REFUSALS } from '../../lib/refusal.js';
import { isOutage, unavailable } from '../../platform/outage.js';
import { log } from '../../platform/log.js';
import { metrics } from '../../platform/metrics.js';
import { bodyTooLarge } from './body.js';
import { PROBLEM_DETAILS } from './error-shapes.js';

/** Answers whatever was thrown in the error shape of the route's protocol. */
@Catch()
export class RefusalFilter implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    const http = host.switchToHttp();
    refuse(error, http.getRequest<FastifyRequest>(), http.getResponse<FastifyReply>());
  }
}

export function refuse(error: unknown, request: FastifyRequest, reply: FastifyReply): void {
  const refusal = asRefusal(error, request);
  metrics.refusals.inc({ code: refusal.code });
  const shape = request.routeOptions.config.rules?.errors ?? PROBLEM_DETAILS;
  const status = shape.statusOf?.(refusal) ?? REFUSALS[refusal.code].status;
  if (refusal.details.retry_after !== undefined) reply.header('retry-after', refusal.details.retry_after);
  const challenge = status === 401 && (shape.challenge ? shape.challenge(request) : 'Bearer');
  if (challenge) reply.header('www-authenticate', challenge);
  reply.removeHeader('content-disposition');
  reply
    .code(status)
    .type(shape.type)
    .send(JSON.stringify(shape.write(refusal, request)));
}

export function asRefusal(error: unknown, request: FastifyRequest): Refusal {
  if (error instanceof Refusal) return error;
  const status = error instanceof HttpException ? error.getStatus() : (error as { statusCode?: number }).statusCode;
  if (status === 404) {
    return new Refusal(
      'not_found',
      `There is no route ${request.method} ${request.url.split('?')[0] ?? ''}. See /docs.`,
    );
  }
  if (status === 413) return bodyTooLarge(request.routeOptions.bodyLimit);
  if (status && status < 500) return new Refusal('malformed', (error as Error).message);
  if (isOutage(error)) return unavailable();
  log.error({ err: error, route: request.routeOptions.url, request_id: request.id }, 'A request failed.');
  return new Refusal('internal', `The server failed. Its log has the cause under the request id "${request.id}".`);
}
