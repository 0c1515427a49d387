import type { webcrypto } from 'node:crypto';
import { applyDecorators } from '@nestjs/common';
import { type Static, Type } from '@sinclair/typebox';
import { IsObject } from 'class-validator';
import { AGENT_ID_PATTERN, type AgentChoices } from '../../../domain/agents/agent.js';
import { RULES } from '../../http/faults.js';
import { Choice, Flag, JsonObject, JsonValue, Matching, Nested, Text } from '../../http/fields.js';
import { MoneyBody } from '../../http/money.dto.js';
import { PageQuery } from '../../http/paging.js';
import { AnyObject, MoneySchema, Nullable, OneOf, Time } from '../../http/schemas.js';
import { PolicyName } from '../policies/policies.dto.js';

const STATUSES = ['active', 'suspended'] as const;
const BILLING_METHODS = ['credit_card', 'invoice', 'paypal', 'stripe', 'other'];
const optional = true;
const removable = { optional, nullable: true, description: 'Stays when left out. Null removes it.' } as const;
const readOnly = { optional, description: 'Ignored. It is taken so that the body of a GET can be sent back.' } as const;

const AgentId = (field = {}): PropertyDecorator =>
  Matching(AGENT_ID_PATTERN, 'an id of 1 to 256 printable ASCII characters, other than . and ..', field);

const PublicKey = (field = {}): PropertyDecorator =>
  applyDecorators(
    IsObject({ validateIf: (_, key) => typeof key !== 'string', message: RULES.type('string', 'object') }),
    JsonValue(16_000, { description: 'PEM, base64 of PEM, base64 DER, or a JWK.', ...field }),
  );

export class AgentParams {
  @AgentId() id!: string;
}

export class AgentsQuery extends PageQuery {
  @Choice(STATUSES, { optional }) status?: AgentChoices['status'];
  @Text(256, { optional, description: 'Only ids that hold this text, in either case.' }) search?: string;
}

class Billing {
  @Choice(BILLING_METHODS) method!: string;
  @Text(200, { description: "The account's id in your billing system. It goes into the agent's tokens." }) id!: string;
}

/** What is left out stays as it is: each of these can be what holds an agent back, or what bills it. */
export class AgentTerms implements Partial<AgentChoices> {
  @Choice(STATUSES, { optional, description: 'At first `active`.' }) status?: AgentChoices['status'];
  @PolicyName({ optional, list: 20, description: 'The policies that it may sign; at first `default`.' })
  policies?: string[];
  @Text(512, { optional, list: 100, description: "IRIs that a rule's assignee can name." }) groups?: string[];
  @JsonObject(8000, { optional, description: 'Facts that no request can override.' })
  attributes?: Record<string, unknown>;
  @Nested(Billing, removable) billing?: Billing | null;
  @Nested(MoneyBody, removable) credit_limit?: MoneyBody | null;
}

export class AgentBody extends AgentTerms {
  @PublicKey() public_key!: string | webcrypto.JsonWebKey;
  @AgentId({ optional, description: 'The same as in the path.' }) id?: string;
  @Text(100, readOnly) key_thumbprint?: string;
  @Flag(readOnly) key_revoked?: boolean;
  @Text(100, readOnly) created_at?: string;
  @Flag({ optional, description: 'If true, a PUT that changes nothing does not count as approval.' })
  self_enrolled?: boolean;
}

export class AgentPatch extends AgentTerms {
  @PublicKey({ optional }) public_key?: string | webcrypto.JsonWebKey;
}

export class Approval extends AgentTerms {
  @AgentId({ optional, description: 'If given, the request must be for this id.' }) agent_id?: string;
}

const Jwk = Type.Unsafe<webcrypto.JsonWebKey>(AnyObject);

export const AgentView = Type.Object({
  id: Type.String(),
  status: OneOf(STATUSES),
  key_thumbprint: Type.String({ description: 'RFC 7638.' }),
  public_key: Jwk,
  key_revoked: Type.Boolean(),
  policies: Type.Array(Type.String()),
  groups: Type.Array(Type.String()),
  attributes: AnyObject,
  billing: Nullable(Type.Object({ method: Type.String(), id: Type.String() })),
  credit_limit: Nullable(MoneySchema),
  self_enrolled: Type.Boolean({
    description: 'It came in by open enrolment, and no administrator has saved or approved it since.',
  }),
  created_at: Time,
});
export type AgentView = Static<typeof AgentView>;

export const EnrolmentView = Type.Object({
  key_thumbprint: Type.String(),
  agent_id: Type.String(),
  public_key: Jwk,
  requested_at: Time,
  expires_at: Time,
});
export type EnrolmentView = Static<typeof EnrolmentView>;
