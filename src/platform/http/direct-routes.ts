import type { INestApplication } from '@nestjs/common';
import type { FastifyInstance } from 'fastify';
import { rulesOf } from './adapter.js';

/** Lets Fastify call each `direct` route's method itself. Nest's pipeline does nothing for them, and costs each call. */
export function wireDirectRoutes(app: INestApplication): void {
  (app.getHttpAdapter().getInstance() as FastifyInstance).addHook('onRoute', (route) => {
    const { handler } = rulesOf(route);
    if (handler) route.handler = handler.method.bind(app.get(handler.controller));
  });
}
