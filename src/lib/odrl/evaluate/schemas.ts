/** What `isAllowed` and `explain` take and give, which is also the body and answer of `POST /v1/evaluate`. */
import { Type, type Static, type TUnsafe } from '@sinclair/typebox';

const closed = { additionalProperties: false };

const Choice = <const T extends string>(values: T[], description?: string): TUnsafe<T> =>
  Type.Unsafe<T>({ type: 'string', enum: values, description });

const Named = (description: string): TUnsafe<Record<string, unknown>> =>
  Type.Unsafe({ type: 'object', additionalProperties: true, description });

const Name = Type.String({ minLength: 1 });
const Time = Type.String({ format: 'date-time' });
const Facts = Named('Facts by left operand: a value, a list of values, or `{value, unit}`.');

export const EvaluationRequest = Type.Object(
  { assignee: Type.Optional(Name), action: Name, target: Name, context: Type.Optional(Facts) },
  closed,
);
export type EvaluationRequest = Static<typeof EvaluationRequest>;

export const Act = Type.Object(
  {
    action: Name,
    party: Type.Optional(Name),
    target: Type.Optional(Name),
    recipient: Type.Optional(Name),
    at: Time,
    context: Type.Optional(Facts),
  },
  closed,
);
export type Act = Static<typeof Act>;

export const World = Type.Object(
  {
    now: Time,
    memberships: Type.Optional(Type.Array(Type.Object({ member: Name, of: Name }, closed))),
    types: Type.Optional(Type.Array(Type.Object({ instance: Name, of: Name }, closed), { description: 'For `isA`.' })),
    duties: Type.Optional(
      Type.Array(Type.Object({ duty: Name, state: Choice(['pending', 'fulfilled', 'violated']) }, closed), {
        description: 'A duty is named by its `uid` or its JSON Pointer.',
      }),
    ),
    performed: Type.Optional(
      Type.Array(Act, { maxItems: 100, description: 'Past acts, which can fulfil duties and infringe prohibitions.' }),
    ),
    attributes: Type.Optional(
      Type.Unsafe<Record<string, Record<string, unknown>>>({
        type: 'object',
        additionalProperties: Facts,
        description: 'Facts about each party and asset, by its IRI, for the refinements of collections.',
      }),
    ),
    references: Type.Optional(Named('The value of each `rightOperandReference`, and the time of each event, by IRI.')),
  },
  closed,
);
export type World = Static<typeof World>;

const Truth = Choice(['true', 'false', 'unknown']);

const comparison = {
  constraint: Type.String({ description: 'Its `uid`, or else its JSON Pointer.' }),
  pointer: Type.String(),
  satisfied: Type.Boolean(),
  truth: Truth,
  operator: Type.String(),
  left_operand: Type.Optional(Type.String()),
  left: Type.Optional(Type.String({ description: 'The fact; absent when it was not supplied.' })),
  right: Type.Optional(Type.String()),
};

export type ConstraintReport = Static<ReturnType<typeof Type.Object<typeof comparison>>> & {
  members?: ConstraintReport[];
};

const ConstraintReports = Type.Array(
  Type.Unsafe<ConstraintReport>(
    Type.Object({ ...comparison, members: Type.Optional(Type.Array(Named('A report like this one.'))) }),
  ),
);

const State = Choice(['inactive', 'pending', 'fulfilled', 'violated']);

const duty = {
  duty: Type.String(),
  pointer: Type.String(),
  actions: Type.Array(Type.String()),
  active: Type.Boolean({ description: 'False when its own constraints are, so that it is not owed.' }),
  state: State,
  due_at: Type.Optional(Time),
  constraints: ConstraintReports,
};

const DutyReport = Type.Object({ ...duty, consequences: Type.Array(Type.Object(duty)) });
export type DutyReport = Static<typeof DutyReport>;

const RuleReport = Type.Object({
  rule: Type.String({ description: 'Its `uid`, or else its JSON Pointer.' }),
  pointer: Type.String(),
  kind: Choice(['permission', 'prohibition', 'obligation']),
  active: Type.Boolean({ description: 'Whether it applies. What is unknown stops a permission, and no other rule.' }),
  premises: Type.Object({
    party: Type.Boolean(),
    action: Type.Optional(Type.Boolean()),
    target: Type.Optional(Type.Boolean()),
    refinements: ConstraintReports,
    constraints: ConstraintReports,
  }),
  state: Type.Optional(State),
  duties: Type.Array(DutyReport, { description: 'Its duties, remedies or consequences.' }),
});
export type RuleReport = Static<typeof RuleReport>;

export const Explanation = Type.Object({
  allowed: Type.Boolean(),
  conflict: Type.Optional(Choice(['perm', 'prohibit', 'invalid'], 'The strategy used, when both kinds of rule apply.')),
  rules: Type.Array(RuleReport),
});
export type Explanation = Static<typeof Explanation>;
