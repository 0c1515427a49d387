import { Type, type Static } from '@sinclair/typebox';
import { AGENT_ID_PATTERN } from '../../../domain/agents/agent.js';
import type { RevocationRequest } from '../../../domain/tokens/revocation.js';
import { DIGEST_PATTERN } from '../../../lib/digest.js';
import { MAX_TOKEN_TTL } from '../../../platform/config/environment.js';
import { Flag, Text, Whole } from '../../http/fields.js';
import { OrderedPageQuery } from '../../http/paging.js';
import { Nullable, OneOf, Time } from '../../http/schemas.js';

const optional = true;
const MOST_SCOPES = 200;
const SCOPE = 'Some of `<intent_uid>:execute`. By default, every intent that the policy could permit.';

export const TokenRequest = Type.Object({
  agent_id: Type.String({
    pattern: AGENT_ID_PATTERN,
    description: '1 to 256 printable ASCII characters, other than `.` and `..`.',
  }),
  signed_policy: Type.String({ description: 'A compact JWS, or a detached signature in hex or base64.' }),
  agent_public_key: Type.Unsafe<string | Record<string, string>>({
    type: ['string', 'object'],
    maxLength: 16_000,
    description: 'PEM, base64 of PEM, base64 DER, or a JWK.',
  }),
  scope: Type.Optional(
    Type.Array(Type.String({ maxLength: 256 }), { minItems: 1, maxItems: MOST_SCOPES, description: SCOPE }),
  ),
  policy: Type.Optional(Type.String({ pattern: DIGEST_PATTERN, description: "The signed version's digest." })),
});
export type TokenRequest = Static<typeof TokenRequest>;

export const IssuedToken = Type.Object({ 'uim-pat': Type.String(), expires_at: Time });
export type IssuedToken = Static<typeof IssuedToken>;

export class AdminTokenBody {
  @Text(256, { optional, list: MOST_SCOPES, description: SCOPE }) scope?: string[];
  @Whole(1, MAX_TOKEN_TTL, { optional, description: 'Seconds. No renewal of the token lives longer.' }) ttl?: number;
  @Text(64, { optional, description: 'Which policy, if the agent has agreed to several.' }) policy?: string;
}

export class GrantsQuery extends OrderedPageQuery {
  @Text(256, { optional }) agent_id?: string;
  @Text(64, { optional }) policy?: string;
}

export class RevocationBody implements RevocationRequest {
  @Text(256, { optional, description: 'Ends this token and its chain of renewals.' }) jti?: string;
  @Text(256, { optional, description: "Ends the agent's tokens and agreements. It may sign again unless suspended." })
  agent_id?: string;
  @Text(256, { optional, description: 'Ends what the key signed for. It never signs again.' }) key_thumbprint?: string;
  @Text(64, { optional, description: "Ends the policy's tokens and agreements." }) policy?: string;
  @Whole(1, 1e9, { optional, description: 'With `policy`: only this version.' }) version?: number;
  @Text(1000) reason!: string;
  @Flag({ optional, description: 'Only count the tokens.' }) dry_run?: boolean;
}

export const Revoked = Type.Object({
  record: Nullable(Type.Integer()),
  tokens: Type.Integer({ description: 'How many live tokens matched just before.' }),
});
export type Revoked = Static<typeof Revoked>;

const grant = {
  agent_id: Type.String(),
  policy: Type.String(),
  version: Type.Integer(),
  digest: Type.String(),
  purpose: Nullable(Type.String()),
  record: Type.Integer(),
  revoked_by_record: Nullable(Type.Integer()),
};

export const GrantView = Type.Object(grant);
export type GrantView = Static<typeof GrantView>;

export const TokenView = Type.Object({
  jti: Type.String(),
  ...grant,
  status: OneOf(['active', 'expired', 'revoked']),
  scope: Type.Array(Type.String()),
  audience: Nullable(Type.String()),
  chain: Type.String({ description: 'The `jti` of the first token in its chain of renewals.' }),
  issued_at: Time,
  expires_at: Time,
});
export type TokenView = Static<typeof TokenView>;

export const AgreementView = Type.Object({
  ...grant,
  status: OneOf(['standing', 'revoked']),
  key_thumbprint: Type.String(),
  agreed_at: Time,
});
export type AgreementView = Static<typeof AgreementView>;
