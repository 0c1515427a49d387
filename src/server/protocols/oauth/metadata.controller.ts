import { Controller, Get } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Refusal } from '../../../lib/refusal.js';
import { Settings } from '../../../platform/config/settings.js';
import { Route } from '../../http/route.js';
import { AnyObject } from '../../http/schemas.js';
import { OAUTH_ERRORS } from './errors.js';

const WELL_KNOWN = '.well-known/oauth-authorization-server';
const ALGORITHMS = ['ES256', 'RS256', 'EdDSA', 'Ed25519'];
const AGENT_OR_KEY = ['private_key_jwt', 'client_secret_basic', 'client_secret_post'];

@ApiTags('OAuth')
@Controller()
export class MetadataController {
  constructor(private readonly settings: Settings) {}

  @Get(WELL_KNOWN)
  @Route({ access: 'public', summary: 'Authorization server metadata (RFC 8414)', returns: AnyObject })
  metadata(): object {
    const { issuer } = this.settings;
    return {
      issuer,
      // There is no such flow, but MCP's client refuses metadata that names no endpoint for it.
      authorization_endpoint: `${issuer}/oauth/authorize`,
      response_types_supported: [],
      grant_types_supported: ['client_credentials'],
      token_endpoint: `${issuer}/oauth/token`,
      token_endpoint_auth_methods_supported: ['private_key_jwt'],
      token_endpoint_auth_signing_alg_values_supported: ALGORITHMS,
      introspection_endpoint: `${issuer}/oauth/introspect`,
      introspection_endpoint_auth_methods_supported: AGENT_OR_KEY,
      introspection_endpoint_auth_signing_alg_values_supported: ALGORITHMS,
      revocation_endpoint: `${issuer}/oauth/revoke`,
      revocation_endpoint_auth_methods_supported: AGENT_OR_KEY,
      revocation_endpoint_auth_signing_alg_values_supported: ALGORITHMS,
      jwks_uri: `${issuer}/.well-known/jwks.json`,
      op_policy_uri: `${issuer}/uim-policy.json`,
    };
  }

  @Get(`${WELL_KNOWN}/*`)
  @Route({ access: 'public', summary: 'The same, where a client looks when the issuer has a path', hidden: true })
  metadataUnderPath(): object {
    return this.metadata();
  }

  @Get('oauth/authorize')
  @Route({ access: 'public', summary: 'Says that there is no browser flow', errors: OAUTH_ERRORS, hidden: true })
  authorize(): never {
    throw Refusal.at('/response_type', 'There is no browser flow. Use client_credentials with private_key_jwt.');
  }
}
