import { Type, type Static } from '@sinclair/typebox';
import { DutySchema } from '../decisions/decisions.dto.js';
import { fromQuery, Matching, Moment, Whole } from '../../http/fields.js';
import { AnyObject, Decimal, MoneySchema, Nullable, OneOf, Time } from '../../http/schemas.js';
import { PolicyText, Published, RESET } from '../policies/policies.dto.js';

const Size = (field = {}): PropertyDecorator => Whole(1, Number.MAX_SAFE_INTEGER, field);
const count = Type.Integer();

export class SizeQuery {
  @Size({ ...fromQuery, description: 'An earlier size of the ledger; by default the present one.' }) size?: number;
}

export class ConsistencyQuery {
  @Size({ read: fromQuery.read, description: 'The earlier size.' }) from!: number;
  @Size({ ...fromQuery, description: 'The later size; by default the present one.' }) to?: number;
}

export const Consistency = Type.Object({
  from: count,
  to: count,
  proof: Type.Array(Type.String(), { description: "RFC 9162's consistency path, each hash in base64." }),
  checkpoint: Type.String({ description: 'For the later size.' }),
});
export type Consistency = Static<typeof Consistency>;

export const StateDumpView = Type.Object({ size: count, flushed: count, now: count, tables: AnyObject });

export const MOST_KEPT = 2_000_000;

export class PruneBody {
  @Size({ description: "The archive's size: decisions before this index lose their bodies." }) before!: number;
  @Matching('^[A-Za-z0-9+/]{43}=$', 'a hash in base64', { description: "The root in the archive's checkpoint." })
  root!: string;

  @Whole(0, Number.MAX_SAFE_INTEGER, {
    list: MOST_KEPT,
    description: 'Decisions to keep, because a counter or duty still rests on them.',
  })
  keep!: number[];
}

export const Pruned = Type.Object({ record: count, pruned: count });
export type Pruned = Static<typeof Pruned>;

export class Period {
  @Moment({ optional: true }) from?: number;
  @Moment({ optional: true }) to?: number;
}

export const DraftBody = Type.Object(
  {
    policy: PolicyText,
    from: Type.Optional(Type.String({ description: 'Included. By default a week before `to`.' })),
    to: Type.Optional(Type.String({ description: 'Not included. By default now.' })),
    reset: Type.Optional(Type.Boolean({ description: RESET })),
  },
  { additionalProperties: false },
);
export type DraftBody = Static<typeof DraftBody>;

const Side = Type.Object({
  allowed: Type.Boolean(),
  code: Nullable(Type.String()),
  reasons: Type.Array(AnyObject),
  charges: Type.Array(MoneySchema),
});

export const DraftView = Type.Object({
  from: Time,
  to: Time,
  carried_over: Published.properties.carried_over,
  starts_afresh: Published.properties.starts_afresh,
  replayed: count,
  changed: count,
  newly_denied: count,
  newly_allowed: count,
  charged_otherwise: count,
  examples: Type.Array(
    Type.Object({
      record: count,
      time: Time,
      agent_id: Type.String(),
      intent_uid: Type.String(),
      change: OneOf(['newly_denied', 'newly_allowed', 'charged_otherwise']),
      recorded: Side,
      draft: Side,
    }),
  ),
  totals: Type.Array(Type.Object({ currency: Type.String(), recorded: Decimal, draft: Decimal, difference: Decimal })),
});

export const AdherenceReport = Type.Object({
  agent_id: Type.String(),
  from: Nullable(Time),
  to: Nullable(Time),
  terms: Type.Array(
    Type.Object({
      record: count,
      agreed_at: Time,
      policy: Type.String(),
      version: count,
      digest: Type.String(),
      key_thumbprint: Type.String(),
    }),
    { description: 'The agreements made before the period ended.' },
  ),
  calls: Type.Object({ allowed: count, denied: count }),
  denials: Type.Array(Type.Object({ code: Type.String(), reason: Type.String(), count })),
  limits_reached: Type.Array(
    Type.Object({ code: Type.String(), pointer: Nullable(Type.String()), count, first_at: Time, last_at: Time }),
  ),
  charges: Type.Array(MoneySchema, { description: 'Less credits.' }),
  duties: Type.Object(
    {
      open: Type.Array(DutySchema),
      overdue: Type.Array(DutySchema),
      met: Type.Array(DutySchema),
      deadlines_missed: count,
    },
    { description: 'Those open and overdue when the period ended, and those met within it.' },
  ),
  integrity: Type.Array(Type.Object({ result: Type.String(), calls: count })),
  trust_channels: Type.Array(
    Type.Object({ channel: Type.String(), known: OneOf(['declared', 'verified', 'attested']), calls: count }),
  ),
});
export type AdherenceReport = Static<typeof AdherenceReport>;
