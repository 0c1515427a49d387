import { Type, type Static } from '@sinclair/typebox';
import { EvaluationRequest, World } from '../../../lib/odrl/evaluate/schemas.js';
import { Flag, fromQuery, Matching, Whole } from '../../http/fields.js';
import { AnyObject, Nullable, Time } from '../../http/schemas.js';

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
      description: 'How long the previous version still buys tokens.',
    },
  )
  grace?: string;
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
  agents_to_sign_again: Type.Integer({
    description: 'Agents with a standing agreement to the version that this replaces.',
  }),
});
export type Published = Static<typeof Published>;

export const PolicyView = Type.Object({ ...named, public: Type.Boolean(), grace_until: Nullable(Time) });
export type PolicyView = Static<typeof PolicyView>;

export const VersionView = Type.Object({ ...named, published_at: Time, record: Type.Integer() });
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

export const VersionDetail = Type.Object({ ...VersionView.properties, summary, text: Type.String() });
export type VersionDetail = Static<typeof VersionDetail>;

export const PolicyDetail = Type.Object({ ...PolicyView.properties, ...VersionDetail.properties });
export type PolicyDetail = Static<typeof PolicyDetail>;

export const EvaluationBody = Type.Object(
  { policy: PolicyText, request: EvaluationRequest, world: Type.Optional(Type.Partial(World)) },
  { additionalProperties: false },
);
export type EvaluationBody = Static<typeof EvaluationBody>;
