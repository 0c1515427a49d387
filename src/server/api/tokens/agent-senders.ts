import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Refusal } from '../../../lib/refusal.js';
import { bearerOf } from '../keys/access.js';
import { beforeBody, rulesOf } from '../../http/adapter.js';
import { identifySender } from '../../http/sender.js';
import { Pats } from './pats.service.js';

/**
 * Identifies the sender on the agents' routes before the body is read. A request without a genuine, unexpired token is
 * anonymous and held to the public rate limit. The handler still checks the token in full.
 */
@Injectable()
export class AgentSenders {
  constructor(
    { httpAdapter }: HttpAdapterHost,
    private readonly pats: Pats,
  ) {
    httpAdapter.getInstance<FastifyInstance>().addHook('onRoute', (route) => {
      if (rulesOf(route).access !== 'agent') return;
      beforeBody(route, (request, _reply, done) => void this.identify(request).then(done, done));
    });
  }

  private async identify(request: FastifyRequest): Promise<Refusal | undefined> {
    const token = await this.pats.open(bearerOf(request));
    if ('code' in token || Date.now() >= token.expiresAt) return request.server.publicRate.spend(request);
    identifySender(request, 'agent', token.agentId);
    return undefined;
  }
}
