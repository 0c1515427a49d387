import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { Type } from '@sinclair/typebox';
import type { FastifyInstance, onRequestHookHandler } from 'fastify';
import { REFUSALS } from '../../../lib/refusal.js';
import { Settings } from '../../../platform/config/settings.js';
import type { ErrorShape } from '../../http/error-shapes.js';
import { Route, type RouteOptions } from '../../http/route.js';
import { AnyObject } from '../../http/schemas.js';

declare module 'fastify' {
  interface FastifyInstance {
    uimHelpPages: string;
  }
}

export const UIM_ERRORS: ErrorShape = {
  type: 'application/json',
  schema: Type.Object({
    error: Type.Object({
      code: Type.String({ examples: ['UIM-AUT-004'] }),
      message: Type.String(),
      details: Type.Optional(AnyObject),
      help_url: Type.String({ format: 'uri' }),
    }),
  }),
  write: ({ code, message, details }, { server }) => ({
    error: {
      code: REFUSALS[code].uim,
      message,
      details: Object.keys(details).length ? details : undefined,
      help_url: server.uimHelpPages + REFUSALS[code].uim,
    },
  }),
};

export const UimRoute = (options: RouteOptions): MethodDecorator => Route({ ...options, errors: UIM_ERRORS });

const echoHeaders: onRequestHookHandler = ({ headers, id }, reply, done) => {
  reply.headers({ 'uim-request-id': headers['uim-request-id'] ?? id, 'uim-version': '1.0' });
  done();
};

/** What every reply of a UIM route has, a refusal by an earlier hook included. */
@Injectable()
export class UimReplies {
  constructor({ httpAdapter }: HttpAdapterHost, { issuer }: Settings) {
    const fastify = httpAdapter.getInstance<FastifyInstance>();
    fastify.decorate('uimHelpPages', `${issuer}/uim/errors/`);
    fastify.addHook('onRoute', (route) => {
      if (route.config?.rules?.errors === UIM_ERRORS) route.onRequest = [echoHeaders, route.onRequest ?? []].flat();
    });
  }
}
