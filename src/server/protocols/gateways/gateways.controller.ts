import { All, Controller } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { isWithin } from '../../../domain/tokens/audience.js';
import { TRUST_CHANNELS } from '../../../domain/terms/call.js';
import { Refusal } from '../../../lib/refusal.js';
import { routeTableOf, type HttpCall } from '../../../domain/catalog/routing/route-table.js';
import { MINUTE } from '../../../lib/time.js';
import { Decisions, type Resolver } from '../../api/decisions/decisions.service.js';
import { traceparentOf } from '../../execution/arrival.js';
import { bearerOf } from '../../api/keys/access.js';
import { GatewayRoute } from './gateway-route.js';
import { misconfigured, NGINX_PATH, sendAnswer } from './replies.js';

const ENVOY_PREFIX = '/gateways/envoy';
const FORWARD_AUTH_PATH = '/gateways/forward-auth';

/** With one of these, a backend may run another method than the one that was decided. */
const METHOD_OVERRIDES = ['x-http-method-override', 'x-http-method', 'x-method-override'];

/** What the gateway itself says. It is read only from a part of the request that no agent can write. */
interface GatewayWord {
  call_id?: unknown;
  channel?: unknown;
}

/** Each route reads one set of headers, since an agent can supply any set that its gateway does not overwrite. */
@Controller()
export class GatewaysController {
  constructor(private readonly decisions: Decisions) {}

  @All(NGINX_PATH)
  @GatewayRoute("Decide a call for nginx's auth_request")
  nginx(request: FastifyRequest<{ Querystring: GatewayWord }>, reply: FastifyReply): Promise<void> {
    const call = {
      method: required(request, 'x-original-method'),
      host: required(request, 'x-original-host'),
      target: required(request, 'x-original-uri'),
    };
    return this.decide(request, reply, call, request.query);
  }

  @All(`${ENVOY_PREFIX}/*`)
  @GatewayRoute("Decide a call for Envoy's HTTP ext_authz")
  envoy(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const { method, url } = request;
    return this.decide(request, reply, {
      method,
      host: required(request, 'host'),
      target: url.slice(ENVOY_PREFIX.length),
    });
  }

  // The call id is in the path here, because Caddy can pass the agent's query string on.
  @All([FORWARD_AUTH_PATH, `${FORWARD_AUTH_PATH}/:call_id`])
  @GatewayRoute("Decide a call for Traefik's or Caddy's forward auth")
  forwardAuth(request: FastifyRequest<{ Params: GatewayWord }>, reply: FastifyReply): Promise<void> {
    const call = {
      method: required(request, 'x-forwarded-method'),
      host: required(request, 'x-forwarded-host'),
      target: required(request, 'x-forwarded-uri'),
    };
    return this.decide(request, reply, call, request.params);
  }

  private async decide(
    request: FastifyRequest,
    reply: FastifyReply,
    call: HttpCall,
    word: GatewayWord = {},
  ): Promise<void> {
    const { caller, headers } = request;
    const override = METHOD_OVERRIDES.find((name) => headers[name] !== undefined);
    if (override) throw new Refusal('malformed', `Send the call with its own method, and no \`${override}\` header.`);
    const idempotency_key = repeatKeyOf(word);
    const attested = attestationOf(word);
    const traceparent = traceparentOf(request);

    let intentUid = '';
    const resolve: Resolver = (state, token) => {
      const { intent_uid, url } = routeTableOf(state).match(call);
      intentUid = intent_uid;
      return {
        by: caller.id,
        intent_uid,
        audience: resourceHolding(url, token?.audience),
        attested,
        trace: traceparent ? { traceparent } : undefined,
        idempotency_key,
        repeat_window: MINUTE,
      };
    };
    const answer = await this.decisions.authorize(bearerOf(request), resolve, caller);
    sendAnswer(reply, answer, intentUid);
  }
}

function required({ headers }: FastifyRequest, name: string): string {
  const value = headers[name];
  if (typeof value !== 'string' || !value) throw misconfigured(`It must send the header \`${name}\`.`);
  return value;
}

/** The URL holds the call's parameters, so the record names only the token's resource, if the URL lies under it. */
const resourceHolding = (url: string, bound: string | null | undefined): string | undefined =>
  bound && isWithin(url, new URL(bound).href) ? bound : undefined;

// An empty or unexpanded variable would give all calls one id, and make each but the first free.
function repeatKeyOf({ call_id }: GatewayWord): string | undefined {
  if (call_id === undefined) return undefined;
  if (typeof call_id === 'string' && /^[\da-f-]{32,64}$/i.test(call_id)) return `gateway:${call_id}`;
  throw misconfigured('Its `call_id` must be a UUID, or 32 to 64 hexadecimal digits.');
}

function attestationOf(word: GatewayWord): { channel: string } | undefined {
  if (word.channel === undefined) return undefined;
  const channel = TRUST_CHANNELS.find((known) => known === word.channel);
  if (!channel) throw misconfigured(`Its \`channel\` must be one of ${TRUST_CHANNELS.join(', ')}.`);
  return { channel };
}
