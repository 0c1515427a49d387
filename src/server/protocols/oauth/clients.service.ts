import { unescape } from 'node:querystring';
import { Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { AGENT_ID_PATTERN } from '../../../domain/agents/agent.js';
import { type Assertion, keyOfClient, spendAssertion, unknownClient } from '../../../domain/tokens/assertion.js';
import { Refusal } from '../../../lib/refusal.js';
import { openJwsAsync, unverifiedClaimsOf } from '../../../lib/jws/jws.js';
import type { ApiKeyRole } from '../../../domain/kernel/rows.js';
import type { Transaction } from '../../../domain/kernel/state.js';
import { bearerOf, roleRefusal } from '../../api/keys/access.js';
import { ApiKeys } from '../../api/keys/api-keys.service.js';
import { Ledger, STRANGERS } from '../../../store/ledger/ledger.js';
import { Settings } from '../../../platform/config/settings.js';
import type { Form } from './form.js';

const JWT_BEARER = 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer';
const AGENT_ID = new RegExp(AGENT_ID_PATTERN);

/** The owner's API key, or an agent, which may act only on its own tokens. */
export interface Client {
  by?: string;
  agentId?: string;
  /** To be called in the command that acts for the client. */
  confirm(tx: Transaction): unknown;
}

/** Finds who is calling an OAuth endpoint. */
@Injectable()
export class Clients {
  constructor(
    private readonly ledger: Ledger,
    private readonly apiKeys: ApiKeys,
    private readonly settings: Settings,
  ) {}

  async identify(request: FastifyRequest, form: Form, roles: readonly ApiKeyRole[]): Promise<Client> {
    const key = secretOf(request, form);
    const recognised = this.apiKeys.recognise(key);
    // Until it is known, a caller is held to the rate of the routes that need no key.
    const tooMany = recognised ? undefined : request.server.publicRate.spend(request);
    if (tooMany) throw tooMany;
    if (!key) {
      const assertion = await this.assertionIn(request, form);
      return { agentId: assertion.agentId, confirm: (tx) => spendAssertion(tx, assertion) };
    }
    if (form.get('client_assertion')) throw new Refusal('malformed', 'Send an API key or an assertion, not both.');
    const caller = recognised ?? (await this.apiKeys.identify(key));
    const rejection = roleRefusal(caller, roles);
    if (rejection) throw rejection;
    return { by: caller.id, confirm: ({ state }) => this.apiKeys.confirm(state, caller.digest) };
  }

  async assertionIn(request: FastifyRequest, form: Form): Promise<Assertion> {
    const jwt = form.get('client_assertion');
    if (!jwt || form.get('client_assertion_type') !== JWT_BEARER) {
      throw new Refusal(
        'unauthenticated',
        `An agent authenticates with private_key_jwt: send \`client_assertion\`, and ${JWT_BEARER} as its type.`,
      );
    }
    const agentId = form.get('client_id') ?? unverifiedClaimsOf(jwt).sub;
    if (typeof agentId !== 'string' || !AGENT_ID.test(agentId)) throw unknownClient();
    const key = await this.ledger.run(({ state }) => keyOfClient(state, agentId), STRANGERS);
    const signed = await openJwsAsync(jwt, key).catch((error: unknown) => {
      throw error instanceof Refusal ? unknownClient() : error;
    });
    const { issuer } = this.settings;
    const audiences: Assertion['audiences'] = [
      issuer,
      `${issuer}/oauth/token`,
      issuer + String(request.routeOptions.url),
    ];
    return { ...signed, agentId, key, audiences };
  }
}

/** An API key stands in for a client's secret, whatever the client id is. Empty if there is none. */
function secretOf(request: FastifyRequest, form: Form): string {
  const basic = /^Basic +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
  if (!basic) return bearerOf(request) || (form.get('client_secret') ?? '');
  const pair = Buffer.from(basic, 'base64').toString();
  return unescape(pair.slice(pair.indexOf(':') + 1));
}
