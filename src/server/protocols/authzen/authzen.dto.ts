/** AuthZEN 1.0 has a server ignore the members that it does not know, so these schemas are open. */
import { Type, type Static } from '@sinclair/typebox';
import { AnswerView } from '../../api/decisions/decisions.dto.js';
import { AnyObject, OneOf } from '../../http/schemas.js';

const MOST_EVALUATIONS = 1000;

const Name = (description: string) => Type.String({ maxLength: 256, description });

export const Evaluation = Type.Object({
  subject: Type.Object({
    type: Name('`agent`'),
    id: Name("The agent's id."),
    properties: Type.Optional(Type.Object({ policy: Type.Optional(Name('Asks of this policy alone.')) })),
  }),
  action: Type.Object({ name: Name("`execute`, or the intent's own action.") }),
  resource: Type.Object({ type: Name('`intent`'), id: Name("The intent's UID.") }),
  context: Type.Optional(AnyObject),
});
export type Evaluation = Static<typeof Evaluation>;

const Part = Type.Partial(Evaluation);

export const Evaluations = Type.Object({
  ...Part.properties,
  evaluations: Type.Optional(Type.Array(Part, { maxItems: MOST_EVALUATIONS })),
  options: Type.Optional(
    Type.Object({
      evaluations_semantic: Type.Optional(OneOf(['execute_all', 'deny_on_first_deny', 'permit_on_first_permit'])),
    }),
  ),
});
export type Evaluations = Static<typeof Evaluations>;

export const Decided = Type.Object({
  decision: Type.Boolean(),
  context: Type.Optional(
    Type.Object({
      code: Type.Optional(Type.String()),
      reasons: Type.Optional(AnswerView.properties.reasons),
      error: Type.Optional(Type.Object({ status: Type.Integer(), message: Type.String() })),
    }),
  ),
});
export type Decided = Static<typeof Decided>;

/** With no `evaluations` in the request, the answer is that of a single evaluation. */
export const AllDecided = Type.Partial(Type.Object({ ...Decided.properties, evaluations: Type.Array(Decided) }));
export type AllDecided = Static<typeof AllDecided>;
