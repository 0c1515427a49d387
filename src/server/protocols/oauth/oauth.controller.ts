import { Controller, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { type Static, Type } from '@sinclair/typebox';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { askedIntents } from '../../../domain/tokens/scope.js';
import { rejectionOf, revocationOf } from '../../../domain/tokens/validity.js';
import { FORM } from '../../../domain/catalog/parameters/backend-request.js';
import { Refusal } from '../../../lib/refusal.js';
import { namesAudience } from '../../../domain/tokens/claims.js';
import { policyUri } from '../../../domain/kernel/ids.js';
import type { ApiKeyRole, TokenRow } from '../../../domain/kernel/rows.js';
import type { Transaction, View } from '../../../domain/kernel/state.js';
import { SECOND } from '../../../lib/time.js';
import { arrivalOf } from '../../execution/arrival.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { Settings } from '../../../platform/config/settings.js';
import { Route } from '../../http/route.js';
import { Issuer } from '../../api/tokens/issuer.service.js';
import { ownerOf, Pats, tokenFor } from '../../api/tokens/pats.service.js';
import { type Client, Clients } from './clients.service.js';
import { OAUTH_ERRORS } from './errors.js';
import { Form, PresentedTokenForm, TokenForm } from './form.js';

type FormRequest = FastifyRequest<{ Body: string | undefined }>;

const ENDPOINT = { errors: OAUTH_ERRORS, textBody: true, consumes: FORM, bodyLimit: 64 * 1024, direct: true } as const;
const NO_STORE = { 'cache-control': 'no-store', pragma: 'no-cache' };
const LONGEST_RESOURCE = 512;

const AccessToken = Type.Object({
  access_token: Type.String({ description: 'A PAT.' }),
  token_type: Type.Literal('Bearer'),
  expires_in: Type.Integer(),
  scope: Type.String(),
});

const [Text, Seconds] = [Type.Optional(Type.String()), Type.Optional(Type.Integer())];
const Introspection = Type.Object({
  active: Type.Boolean(),
  ...{ scope: Text, client_id: Text, token_type: Text, sub: Text, aud: Text, iss: Text, jti: Text, pol: Text },
  ...{ exp: Seconds, iat: Seconds, nbf: Seconds },
});
type Introspection = Static<typeof Introspection>;

@ApiTags('OAuth')
@Controller('oauth')
export class OAuthController {
  constructor(
    private readonly clients: Clients,
    private readonly issuer: Issuer,
    private readonly pats: Pats,
    private readonly ledger: Ledger,
    private readonly settings: Settings,
  ) {}

  @Post('token')
  @Route({
    ...ENDPOINT,
    access: 'public',
    summary: "Get a PAT under the agent's standing agreement",
    body: TokenForm,
    returns: AccessToken,
  })
  async token(request: FormRequest, reply: FastifyReply): Promise<Static<typeof AccessToken>> {
    reply.headers(NO_STORE);
    const form = new Form(request.body);
    if (form.require('grant_type') !== 'client_credentials') {
      throw Refusal.at('/grant_type', 'The only grant type is client_credentials.');
    }
    const scopes = form.get('scope')?.match(/\S+/g) ?? undefined;
    const asked = {
      intents: askedIntents(scopes),
      audience: resourceIn(form, this.settings.issuer),
      policy: form.get('policy'),
    };
    const assertion = await this.clients.assertionIn(request, form);
    const { token, claims } = await this.issuer.forAssertion(assertion, { ...asked, arrival: arrivalOf(request) });
    return {
      access_token: token,
      token_type: 'Bearer',
      expires_in: claims.exp - claims.iat,
      scope: claims.scope.join(' '),
    };
  }

  @Post('introspect')
  @Route({
    ...ENDPOINT,
    access: 'client',
    confirmsKey: true,
    summary: 'Whether a PAT is still good',
    description: 'It says nothing of limits, prices or duties. An API key needs the role enforcer.',
    body: PresentedTokenForm,
    returns: Introspection,
  })
  introspect(request: FormRequest, reply: FastifyReply): Promise<Introspection> {
    reply.headers(NO_STORE);
    return this.withToken(request, ['enforcer'], (view, token, client) =>
      token && isOwn(token, client) && !rejectionOf(view, token) ? this.describe(view, token) : { active: false },
    );
  }

  @Post('revoke')
  @Route({
    ...ENDPOINT,
    access: 'client',
    summary: 'Revoke a PAT, with its chain of renewals',
    description: 'An API key needs the role admin.',
    body: PresentedTokenForm,
  })
  async revoke(request: FormRequest, reply: FastifyReply): Promise<void> {
    await this.withToken(request, ['admin'], (tx, token, client) => {
      if (!token) return;
      if (!isOwn(token, client)) throw new Refusal('forbidden', 'The token was issued to another client.');
      if (revocationOf(tx.state, token) !== undefined) return;
      const { jti, agent_id } = token;
      tx.append({ kind: 'revocation', by: client.by, jti, agent_id, reason: 'Presented at /oauth/revoke.' });
    });
    await reply.send();
  }

  /** The command gets no token if the one presented is not ours, or has expired. */
  private async withToken<Result>(
    request: FormRequest,
    roles: readonly ApiKeyRole[],
    command: (tx: Transaction, token: TokenRow | undefined, client: Client) => Result,
  ): Promise<Result> {
    const form = new Form(request.body);
    const client = await this.clients.identify(request, form, roles);
    const text = form.require('token');
    const presented = await this.pats.open(text);
    return this.ledger.run(
      (tx) => {
        client.confirm(tx);
        const token = tokenFor(tx, presented);
        return command(tx, 'code' in token ? undefined : token, client);
      },
      client.by === undefined ? client.agentId : ownerOf(presented),
    );
  }

  private describe({ state }: View, token: TokenRow): Introspection {
    const { issuer } = this.settings;
    const iat = Math.floor(token.issued_at / SECOND);
    return {
      active: true,
      scope: token.scope.join(' '),
      client_id: token.agent_id,
      token_type: 'Bearer',
      sub: token.agent_id,
      aud: token.audience ?? issuer,
      iss: issuer,
      jti: token.jti,
      pol: policyUri(issuer, state.versions.require(token.version_id).digest),
      exp: token.expires_at / SECOND,
      iat,
      nbf: iat,
    };
  }
}

const isOwn = (token: TokenRow, { agentId }: Client): boolean => agentId === undefined || agentId === token.agent_id;

/** The issuer is the audience of a token that is bound to no resource. */
function resourceIn(form: Form, issuer: string): string | undefined {
  const resource = form.get('resource');
  if (resource === undefined || namesAudience(resource, [issuer])) return undefined;
  const isUrl = /^https?:\/\/[!-~]+$/i.test(resource) && URL.canParse(resource) && !resource.includes('#');
  if (isUrl && resource.length <= LONGEST_RESOURCE) return resource;
  throw Refusal.at(
    '/resource',
    `\`resource\` must be a URL of at most ${LONGEST_RESOURCE} characters, with no fragment.`,
  );
}
