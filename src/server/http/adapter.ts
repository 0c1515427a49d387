import { randomUUID } from 'node:crypto';
import type { INestApplication } from '@nestjs/common';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyInstance, onRequestHookHandler, RouteOptions } from 'fastify';
import { Refusal } from '../../lib/refusal.js';
import { MINUTE } from '../../lib/time.js';
import type { Settings } from '../../platform/config/settings.js';
import { BODY_LIMIT, readBodiesAsJson } from './body.js';
import { schemaRefusal } from './faults.js';
import { PublicRate } from './public-rate.js';
import { refuse } from './refusal.filter.js';
import { logRequests } from './request-log.js';
import type { RouteRules } from './route.js';
import { tlsOptions } from './tls.js';
import { refuseUnreadable } from './unreadable.js';

/** Lets Fastify call each `direct` route's method itself, skipping the per-call cost of Nest's pipeline. */
export function wireDirectRoutes(app: INestApplication): void {
  (app.getHttpAdapter().getInstance() as FastifyInstance).addHook('onRoute', (route) => {
    const { handler } = rulesOf(route);
    if (handler) route.handler = handler.method.bind(app.get(handler.controller));
  });
}

export function createAdapter(settings: Settings): FastifyAdapter {
  const processId = randomUUID().slice(0, 8);
  let requests = 0;
  const adapter = new FastifyAdapter({
    ...(settings.tls && { https: tlsOptions(settings.tls) }),
    skipMiddie: true,
    trustProxy: settings.trustedProxies.length > 0 && settings.trustedProxies,
    bodyLimit: BODY_LIMIT,
    requestTimeout: MINUTE,
    routerOptions: { maxParamLength: 1024 },
    genReqId: () => `${processId}-${++requests}`,
    ajv: {
      customOptions: {
        coerceTypes: false,
        removeAdditional: false,
        useDefaults: false,
        allowUnionTypes: true,
        verbose: true,
      },
    },
    schemaErrorFormatter: schemaRefusal,
    frameworkErrors: refuse,
    clientErrorHandler: refuseUnreadable,
    return503OnClosing: false,
  });
  const fastify = adapter.getInstance<FastifyInstance>();
  readBodiesAsJson(fastify);
  logRequests(fastify);

  const rate = new PublicRate(settings.publicRate);
  fastify.decorate('publicRate', rate);
  fastify.decorateRequest('sender');
  fastify.addHook('onRoute', (route) => {
    const { access, unmetered, bodyLimit, echoesHeader, handler } = rulesOf(route);
    route.bodyLimit = bodyLimit;
    if (echoesHeader) beforeBody(route, echo(echoesHeader));
    // Direct routes skip the idle timer: it costs time on each call, and their small replies cannot stall.
    if (!handler) beforeBody(route, endIfSilent);
    beforeBody(route, refuseNul);
    if (access === 'public' && !unmetered) beforeBody(route, (request, _reply, done) => done(rate.spend(request)));
  });
  return adapter;
}

/** A route that does not say who may call it stops the server from starting. */
export function rulesOf({ config, method, url }: RouteOptions): RouteRules {
  if (!config?.rules) throw new Error(`${String(method)} ${url} does not state who may call it. Add @Route.`);
  return config.rules;
}

export function beforeBody(route: RouteOptions, hook: onRequestHookHandler): void {
  route.onRequest = [route.onRequest ?? [], hook].flat();
}

const echo =
  (name: string): onRequestHookHandler =>
  ({ headers }, reply, done) => {
    if (headers[name]) reply.header(name, headers[name]);
    done();
  };

/** Closes the socket of a peer that stops reading. The timeout is long as a draft replay sends nothing for minutes. */
const endIfSilent: onRequestHookHandler = ({ socket }, _reply, done) => {
  socket.setTimeout(10 * MINUTE);
  done();
};

const refuseNul: onRequestHookHandler = ({ url }, _reply, done) =>
  done(url.includes('%00') ? new Refusal('malformed', 'The URL holds a NUL character.') : undefined);
