import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { Refusal, type RefusalName } from '../../../lib/refusal.js';
import { refuse } from '../../http/refusal.filter.js';
import { ENFORCERS, Route } from '../../http/route.js';
import { UIM_ERRORS } from '../uim/uim-route.js';
import { deny, identityOf, misconfigured } from './replies.js';

/** A shape of their own, by which these routes are known. */
const GATEWAY_ERRORS = { ...UIM_ERRORS };

/** These are about the gateway's key or call id. The agent must not take them for faults of its own. */
const GATEWAY_FAULTS: RefusalName[] = ['unauthenticated', 'forbidden', 'conflict'];

export const GatewayRoute = (summary: string): MethodDecorator =>
  Route({
    summary,
    access: ENFORCERS,
    keyHeader: 'x-pat-key',
    confirmsKey: true,
    direct: true,
    errors: GATEWAY_ERRORS,
    // A body that comes along is the backend's, and need not be JSON.
    textBody: true,
    // OpenAPI cannot describe a route that takes any method and path.
    hidden: true,
  });

/** Whatever a gateway's route throws may reach the agent, a refusal by an earlier hook included. */
@Injectable()
export class GatewayErrors {
  constructor({ httpAdapter }: HttpAdapterHost) {
    httpAdapter.getInstance<FastifyInstance>().addHook('onRoute', (route) => {
      if (route.config?.rules?.errors === GATEWAY_ERRORS) route.errorHandler = answerError;
    });
  }
}

function answerError(error: unknown, request: FastifyRequest, reply: FastifyReply): void {
  reply.headers(identityOf({ agent_id: null, record: null }));
  if (!(error instanceof Refusal)) refuse(error, request, reply);
  else deny(reply, GATEWAY_FAULTS.includes(error.code) ? misconfigured(error.message) : error);
}
