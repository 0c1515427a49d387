import type { FastifyInstance, onResponseHookHandler } from 'fastify';
import { log } from '../../platform/log.js';

/**
 * Logs each administrative change, and at `debug` every request. A line names the route's pattern, never its URL,
 * headers or body. Decisions are already in the ledger, so by default their routes have no logging hook.
 */
export function logRequests(fastify: FastifyInstance): void {
  fastify.addHook('onRoute', (route) => {
    const { access, handler } = route.config?.rules ?? {};
    const isChange =
      Array.isArray(access) && access[0] === 'admin' && !handler && !['GET', 'HEAD'].includes(String(route.method));
    const level = isChange ? 'info' : 'debug';
    if (!log.isLevelEnabled(level)) return;
    const write: onResponseHookHandler = ({ id, method }, { statusCode, elapsedTime }, done) => {
      log[level](
        { request_id: id, method, route: route.url, status: statusCode, ms: Math.round(elapsedTime) },
        'Answered.',
      );
      done();
    };
    route.onRequest = [
      (request, reply, done) => {
        reply.header('x-request-id', request.id);
        done();
      },
      ...[route.onRequest ?? []].flat(),
    ];
    route.onResponse = [route.onResponse ?? [], write].flat();
  });
}
