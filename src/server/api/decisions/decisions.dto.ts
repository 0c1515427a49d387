import { Type, type Static } from '@sinclair/typebox';
import { SIGNATURE_LENGTH, TRUST_CHANNELS } from '../../../domain/terms/call.js';
import { DIGEST_PATTERN } from '../../../lib/digest.js';
import { DAY, SECOND } from '../../../lib/time.js';
import { BATCH_LIMITS } from '../../../domain/decisions/batch.js';
import { PROBLEM_DETAILS } from '../../http/error-shapes.js';
import { AnyObject, MoneySchema, Nullable, OneOf, Time, TimeOf } from '../../http/schemas.js';

const closed = { additionalProperties: false };

export const AuthorizeBody = Type.Object(
  {
    token: Type.Optional(Type.String({ description: "The agent's PAT." })),
    intent_uid: Type.String({ pattern: '^[!-~]{1,256}$' }),
    context: Type.Optional(
      Type.Unsafe<Record<string, unknown>>({
        ...AnyObject,
        description: 'Facts by left operand; 2 KB at most. Auditors can read them.',
      }),
    ),
    audience: Type.Optional(Type.String({ maxLength: 512, description: 'The resource that the enforcer guards.' })),
    trust: Type.Optional(
      Type.Object(
        { channel: OneOf(TRUST_CHANNELS), principal: Type.Optional(Type.String({ maxLength: 512 })) },
        { ...closed, description: 'What the enforcer itself verified.' },
      ),
    ),
    signature: Type.Optional(
      Type.String({ maxLength: SIGNATURE_LENGTH, description: "The agent's `UIM-Signature` header." }),
    ),
    body_digest: Type.Optional(Type.String({ pattern: DIGEST_PATTERN })),
    idempotency_key: Type.Optional(Type.String({ minLength: 1, maxLength: 256 })),
    idempotency_ttl: Type.Optional(
      Type.Integer({
        minimum: 1,
        maximum: DAY / SECOND,
        description: 'Seconds for which the key is remembered; a day by default.',
      }),
    ),
    dry_run: Type.Optional(Type.Boolean()),
  },
  closed,
);
export type AuthorizeBody = Static<typeof AuthorizeBody>;

export const LimitView = Type.Object({
  limit: Type.Integer(),
  remaining: Type.Integer(),
  reset_at: Nullable(Time),
  period: Nullable(Type.Integer({ description: 'Seconds.' })),
});

export const DutySchema = Type.Object({
  id: Type.String(),
  action: Type.String(),
  state: OneOf(['pending', 'fulfilled', 'violated']),
  kind: OneOf(['precondition', 'on_use', 'obligation', 'consequence', 'remedy']),
  policy: Type.String(),
  pointer: Type.String(),
  declarable: Type.Boolean({ description: "Whether the agent's own word settles it." }),
  price: Type.Optional(MoneySchema),
  opened_at: Time,
  due_at: Type.Optional(Time),
  fulfilled_at: Type.Optional(Time),
  evidence: Type.Optional(OneOf(['checked', 'confirmed', 'declared'])),
});

export const NoticeView = Type.Object(
  {
    policy: Type.String(),
    version: Type.Integer({ description: 'The version to sign.' }),
    digest: Type.String(),
    effective_at: Time,
    deadline: TimeOf('From then on, what the agent has signed buys no tokens.'),
    sign_at: Type.String(),
  },
  { description: 'The agent has a newer version to sign.' },
);

export const AnswerView = Type.Object({
  allowed: Type.Boolean(),
  status: Type.Integer({ description: 'What the service should answer its caller.' }),
  code: Nullable(Type.String()),
  record: Nullable(Type.Integer()),
  agent_id: Nullable(Type.String()),
  reasons: Type.Array(
    Type.Object({ message: Type.String(), rule: Type.Optional(Type.String()), pointer: Type.Optional(Type.String()) }),
  ),
  limits: Type.Array(LimitView),
  charges: Type.Array(MoneySchema),
  duties: Type.Array(DutySchema),
  metered: Type.Optional(Type.Boolean({ description: "Report the call's outcome with `metered_ms`." })),
  replayed: Type.Optional(Type.Boolean()),
  notice: Type.Optional(NoticeView),
});

export const BatchBody = Type.Object(
  {
    calls: Type.Array(Type.Unknown({ description: 'A body of `/v1/authorize`. One that is not valid fails alone.' }), {
      maxItems: BATCH_LIMITS.calls,
    }),
  },
  closed,
);
export type BatchBody = Static<typeof BatchBody>;

export const BatchView = Type.Object({
  answers: Type.Array(
    Type.Object({
      ...AnswerView.properties,
      error: Type.Optional(
        Type.Unsafe<object>({
          ...PROBLEM_DETAILS.schema,
          description: 'What the call alone would have been refused with.',
        }),
      ),
    }),
  ),
});

export const OutcomeBody = Type.Object(
  {
    record: Type.Integer({ minimum: 0, description: "The decision's `record`." }),
    outcome: OneOf(['succeeded', 'failed']),
    metered_ms: Type.Optional(Type.Integer({ minimum: 0, maximum: DAY })),
  },
  closed,
);
export type OutcomeBody = Static<typeof OutcomeBody>;

export const OutcomeView = Type.Object({
  record: Type.Integer(),
  credits: Type.Array(MoneySchema),
  replayed: Type.Optional(Type.Boolean()),
});
export type OutcomeView = Static<typeof OutcomeView>;
