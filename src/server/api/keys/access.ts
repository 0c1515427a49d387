import { createParamDecorator, Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyRequest, onRequestHookHandler } from 'fastify';
import { Refusal } from '../../../lib/refusal.js';
import type { ApiKeyRole } from '../../../domain/kernel/rows.js';
import { withProbeTimeout } from '../../../platform/outage.js';
import { beforeBody, rulesOf } from '../../http/adapter.js';
import type { RouteRules } from '../../http/route.js';
import { ApiKeys, type Caller } from './api-keys.service.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** Set on routes that take an API key. */
    caller: Caller;
  }
}

/** The id of the API key that is acting, for a record's `by`. */
export const By = createParamDecorator((_, context) => context.switchToHttp().getRequest<FastifyRequest>().caller.id);

export const bearerOf = ({ headers }: FastifyRequest): string =>
  /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? '';

/** Holds each route to the callers that it states. A hook rather than a Nest guard, so that it runs before the body is read. */
@Injectable()
export class AccessControl {
  constructor(
    { httpAdapter }: HttpAdapterHost,
    private readonly apiKeys: ApiKeys,
  ) {
    const fastify = httpAdapter.getInstance<FastifyInstance>();
    fastify.decorateRequest('caller');
    fastify.addHook('onRoute', (route) => {
      const rules = rulesOf(route);
      const { access } = rules;
      if (access === 'client') beforeBody(route, this.recogniseKey);
      else if (access !== 'public')
        beforeBody(route, access === 'agent' ? requireToken : this.requireKey(access, rules));
    });
  }

  /**
   * Puts an OAuth request with a known API key in that key's queue, not the anonymous one. The handler checks the key.
   */
  private readonly recogniseKey: onRequestHookHandler = (request, _reply, done) => {
    const caller = this.apiKeys.recognise(bearerOf(request));
    if (caller) request.caller = caller;
    done();
  };

  private async identifyOrRecall(key: string): Promise<Caller> {
    try {
      return await withProbeTimeout(this.apiKeys.identify(key));
    } catch (error) {
      const known = error instanceof Refusal && error.code === 'unavailable' && this.apiKeys.recognise(key);
      if (known) return known;
      throw error;
    }
  }

  private requireKey(
    roles: readonly ApiKeyRole[],
    { confirmsKey, keyHeader, outlastsDatabase }: RouteRules,
  ): onRequestHookHandler {
    return (request, _reply, done) => {
      const admit = (caller: Caller): void => {
        request.caller = caller;
        done(roleRefusal(caller, roles));
      };
      const key = keyHeader ? (request.headers[keyHeader]?.toString() ?? '') : bearerOf(request);
      const recognised = confirmsKey ? this.apiKeys.recognise(key) : undefined;
      if (recognised) admit(recognised);
      else if (key) (outlastsDatabase ? this.identifyOrRecall(key) : this.apiKeys.identify(key)).then(admit, done);
      else
        done(
          new Refusal(
            'unauthenticated',
            `Send an API key as \`${keyHeader ? `${keyHeader}:` : 'Authorization: Bearer'} <key>\`.`,
          ),
        );
    };
  }
}

// The token itself is checked by the ledger command that acts on it.
const requireToken: onRequestHookHandler = (request, _reply, done) =>
  done(
    bearerOf(request) ? undefined : new Refusal('token_missing', 'Send the PAT as `Authorization: Bearer <token>`.'),
  );

export function roleRefusal({ role }: Caller, roles: readonly ApiKeyRole[]): Refusal | undefined {
  if (role === 'admin' || roles.includes(role)) return undefined;
  const needed = [...new Set([...roles, 'admin'])].join(' or ');
  return new Refusal('forbidden', `This key has the role ${role}; the route needs ${needed}.`);
}
