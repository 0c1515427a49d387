import { Type, type Static } from '@sinclair/typebox';
import { TRUST_CHANNELS } from '../../../domain/terms/call.js';
import { AnyObject, MoneySchema, Nullable, OneOf, Time } from '../../http/schemas.js';
import { FindingView, PolicyText, Published } from './policies.dto.js';

const MOST_CALLS = 20_000;

export const DraftReview = Type.Object({
  faults: Type.Array(FindingView),
  warnings: Type.Array(FindingView),
  summary: Published.properties.summary,
  carried_over: Published.properties.carried_over,
  starts_afresh: Published.properties.starts_afresh,
  questions: Type.Array(FindingView, { description: 'With any of these, publishing needs `reset=true`.' }),
  version: Nullable(Type.Integer({ description: 'The version that publishing would give. Null if there are faults.' })),
  changed: Type.Boolean({ description: 'Whether that version would be a new one.' }),
  agents_to_sign_again: Published.properties.agents_to_sign_again,
});
export type DraftReview = Static<typeof DraftReview>;

export const TrialBody = Type.Object(
  {
    policy: PolicyText,
    intent_uid: Type.String({ maxLength: 256 }),
    agent_id: Type.Optional(
      Type.String({
        maxLength: 256,
        description: 'Lends its groups, attributes and billing. By default, an agent with only a billing account.',
      }),
    ),
    purpose: Type.Optional(Type.String({ minLength: 1, maxLength: 256, description: 'As the agent would sign it.' })),
    context: Type.Optional(AnyObject),
    at: Type.Optional(Type.String({ format: 'date-time', description: 'By default now.' })),
    calls: Type.Optional(
      Type.Integer({ minimum: 1, maximum: MOST_CALLS, description: 'How many at that moment; they stop at a denial.' }),
    ),
    channel: Type.Optional(OneOf(TRUST_CHANNELS)),
    signed: Type.Optional(Type.Boolean({ description: 'Whether each call has a request signature.' })),
  },
  { additionalProperties: false },
);
export type TrialBody = Static<typeof TrialBody>;

const Rule = Type.Object({ name: Type.String(), pointer: Type.String() });

export const Trial = Type.Object({
  call: Type.Integer({ description: 'Which of the calls this answers: the first denied, or else the last.' }),
  allowed: Type.Boolean(),
  status: Type.Integer(),
  code: Nullable(Type.String()),
  rule: Nullable({ ...Rule, description: 'The permission that allowed it. Pointers lead into the policy.' }),
  reasons: Type.Array(
    Type.Object({ message: Type.String(), rule: Type.Optional(Type.String()), pointer: Type.Optional(Type.String()) }),
  ),
  limits: Type.Array(Type.Object({ limit: Type.Integer(), remaining: Type.Integer(), reset_at: Nullable(Time) })),
  charges: Type.Array(MoneySchema),
  duties: Type.Array(Type.Object({ action: Type.String(), pointer: Type.String(), due_at: Type.Optional(Time) })),
});
export type Trial = Static<typeof Trial>;
