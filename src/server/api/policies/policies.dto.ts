import { Type, type Static } from '@sinclair/typebox';
import { VERSION_STATUSES } from '../../../domain/kernel/versions.js';
import { EvaluationRequest, World } from '../../../lib/odrl/evaluate/schemas.js';
import { Flag, fromQuery, Matching, Moment, Whole } from '../../http/fields.js';
import { PageQuery } from '../../http/paging.js';
import { AnyObject, Nullable, OneOf, Time, TimeOf } from '../../http/schemas.js';

export const PolicyName = (field = {}): PropertyDecorator =>
  Matching(
    '^[a-zA-Z0-9][a-zA-Z0-9._-]{0,63}$',
    'a name of up to 64 letters, digits, dots, hyphens and underscores',
    field,
  );

export class PolicyParams {
  @PolicyName() name!: string;
}

export class VersionParams extends PolicyParams {
  @Whole(1, 1e9, { read: fromQuery.read }) version!: number;
}

export const RESET = 'Start afresh the used limits and paid fees that publishing would otherwise ask about with 409.';

export class PublishQuery {
  @Flag({ ...fromQuery, description: 'Only check.' }) dry_run?: boolean;
  @Flag({ ...fromQuery, description: RESET }) reset?: boolean;
  @Flag({ ...fromQuery, description: 'Whether agents can fetch it by name. Stays as it is when left out.' })
  public?: boolean;

  @Matching(
    '^P(?=\\d|T\\d)(\\d\\dM|\\dM)?(\\d{1,2}W)?(\\d{1,3}D)?(T(?=\\d)(\\d{1,4}H)?(\\d{1,5}M)?(\\d{1,6}S)?)?$',
    'an ISO 8601 duration such as P7D',
    {
      optional: true,
      description: 'How long after this version takes effect the one before still buys tokens.',
    },
  )
  grace?: string;

  @Moment({ optional: true, description: 'From when the version binds; at once by default. It can be signed before.' })
  effective_at?: number;
}

export class VersionEnd {
  @Moment({ description: 'From when it buys no tokens. A time that has passed means now.' }) ends_at!: number;
}

export class PolicyAgentsQuery extends PageQuery {
  @Flag({ ...fromQuery, description: 'Only those that have, or have not, signed the newest version.' })
  accepted?: boolean;
}

export const PolicyText = Type.Union([AnyObject, Type.Array(AnyObject)], { description: 'An ODRL policy in JSON-LD.' });

export const FindingView = Type.Object({
  pointer: Type.String(),
  message: Type.String(),
  hint: Type.Optional(Type.String()),
  line: Type.Optional(Type.Integer()),
  column: Type.Optional(Type.Integer()),
});

const named = { name: Type.String(), version: Type.Integer(), digest: Type.String(), uri: Type.String() };
const summary = Type.Array(Type.String(), { description: 'The policy in plain sentences.' });

export const Published = Type.Object({
  ...named,
  summary,
  warnings: Type.Array(FindingView),
  carried_over: Type.Array(Type.String(), {
    description: 'The counts, fees and duties that go on from earlier versions.',
  }),
  starts_afresh: Type.Array(Type.String(), { description: 'Those that do not.' }),
  effective_at: Time,
  withdraws: Type.Optional(Type.Integer({ description: 'The pending version whose place this takes.' })),
  agents_to_sign_again: Type.Integer({
    description: 'Agents that are bound to an older version and have not signed this one.',
  }),
});
export type Published = Static<typeof Published>;

const effective_at = Nullable(TimeOf('From when it binds. Null if it was withdrawn before that.'));

export const PolicyView = Type.Object({
  ...named,
  public: Type.Boolean(),
  effective_at,
  version_in_effect: Nullable(Type.Integer({ description: 'Not `version` while that is pending.' })),
  grace_until: Nullable(TimeOf('The end of the version that this one replaces, if it has a grace period.')),
  ending: Type.Array(Type.Object({ version: Type.Integer(), ends_at: Time }), {
    description: 'The earlier versions that still buy tokens.',
  }),
});
export type PolicyView = Static<typeof PolicyView>;

export const VersionView = Type.Object({
  ...named,
  status: OneOf(VERSION_STATUSES),
  published_at: Time,
  effective_at,
  ends_at: Nullable(TimeOf('From when it buys no tokens. Null for the newest.')),
  record: Type.Integer(),
});
export type VersionView = Static<typeof VersionView>;

export const ListedVersion = Type.Object({
  ...VersionView.properties,
  agents: Type.Integer({ description: 'How many have a standing agreement to it.' }),
});
export type ListedVersion = Static<typeof ListedVersion>;

export const Signatory = Type.Object({
  agent_id: Type.String(),
  agreed_at: Time,
  record: Type.Integer({ description: "The agreement's record." }),
  live_tokens: Type.Integer(),
});
export type Signatory = Static<typeof Signatory>;

export const PolicyAgent = Type.Object({
  agent_id: Type.String(),
  accepted: Type.Boolean({ description: 'Whether it has signed the newest version.' }),
  version: Nullable(Type.Integer({ description: 'The version that binds it now.' })),
  deadline: Nullable(TimeOf('From then on, what it has signed buys no tokens.')),
});
export type PolicyAgent = Static<typeof PolicyAgent>;

export const VersionDetail = Type.Object({ ...VersionView.properties, summary, text: Type.String() });
export type VersionDetail = Static<typeof VersionDetail>;

export const PolicyDetail = Type.Object({ ...PolicyView.properties, ...VersionDetail.properties });
export type PolicyDetail = Static<typeof PolicyDetail>;

export const EvaluationBody = Type.Object(
  { policy: PolicyText, request: EvaluationRequest, world: Type.Optional(Type.Partial(World)) },
  { additionalProperties: false },
);
export type EvaluationBody = Static<typeof EvaluationBody>;
