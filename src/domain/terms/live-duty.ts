/** How each duty is met on a live call: by a charge, by a signature, by the authority itself, or by being tracked. */
import { exceeds, type Money } from '../../lib/money.js';
import { endAfter } from '../../lib/odrl/evaluate/calendar.js';
import { allHold, type Check, compileConstraints } from '../../lib/odrl/evaluate/constraint.js';
import { type DutyShape, shapeOf } from '../../lib/odrl/evaluate/duty-shape.js';
import { type CompiledRule, compileRule } from '../../lib/odrl/evaluate/rule.js';
import { ALWAYS, type Test } from '../../lib/odrl/evaluate/truth.js';
import type { Constraint, Duty, Refinable, Rule } from '../../lib/odrl/model.js';
import { MET_BY_AUTHORITY } from '../../lib/odrl/vocabulary.js';
import type { CallContext } from './call-context.js';
import type { DutyTemplate, TrackedDuty } from './call.js';
import type { DutyKey, DutyKeys } from './duty-keys.js';
import { type Fee, intervalOf } from './fees.js';
import { constraintFingerprints, idsOf } from './identity.js';
import { ownFacts } from './operands.js';

export type DutyRole = 'duty' | 'obligation' | 'remedy';

export interface PriceStep {
  type: 'price';
  price: Money;
  /** For a price that is not due on each call. */
  fee?: Fee;
}

export interface SignatureStep {
  type: 'signature';
  keys: readonly Check<CallContext>[];
}

export interface TrackedStep {
  type: 'tracked';
  /** The same in each version of the policy that keeps the duty. */
  key: DutyKey;
  kind: TrackedDuty['kind'];
  template: DutyTemplate;
  /** Whether it is owed afresh each time, once the last instance is done. */
  repeats: boolean;
  /** For a duty with a `timeInterval`: when an interval that starts at some time ends. */
  intervalEnd: ((start: number) => number) | undefined;
}

export type DutyStep = PriceStep | SignatureStep | TrackedStep;

export interface LiveDuty {
  duty: Duty;
  compiled: CompiledRule<CallContext>;
  shape: DutyShape;
  /** Whether the agent is its assignee. */
  party: Test<CallContext>;
  applies: Test<CallContext>;
  /** One for each action that takes any doing. */
  steps: readonly DutyStep[];
  /** What stands in for the steps when the duty is another party's. */
  stepsOfOthers: readonly TrackedStep[];
}

/** What only the agent can witness. */
const DECLARABLE = new Set(['attribute', 'delete', 'anonymize', 'watermark', 'inform']);

const SITE = { kind: 'duty', subject: 'request', own: ownFacts } as const;

/** The constraints of a duty that are tested against a call. */
export const testedIn = ({ assignees }: Duty, { conditions }: DutyShape): Constraint[] => [
  ...conditions,
  ...assignees.flatMap(({ refinements }) => refinements),
];

function templateOf(duty: Duty, shape: DutyShape, { id: action }: Refinable): DutyTemplate {
  const { pointer, price } = duty;
  const consequences = duty.consequences.flatMap((consequence) => {
    const itsShape = shapeOf(consequence);
    return consequence.actions.map((one) => templateOf(consequence, itsShape, one));
  });
  return {
    pointer,
    action,
    declarable: DECLARABLE.has(action),
    ...(price && action === 'compensate' && { price: { amount: price.amount, currency: price.currency } }),
    ...(shape.deadline && { deadline: shape.deadline }),
    ...(consequences.length > 0 && { consequences }),
  };
}

export function compileLiveDuty(duty: Duty, role: DutyRole, owner: Rule | undefined, keys: DutyKeys): LiveDuty {
  const shape = shapeOf(duty);
  const { conditions, manner, timing, deadline, afterUse, every } = shape;
  const interval = duty.price?.interval ?? every;
  const intervalEnd = interval === undefined ? undefined : endAfter(interval);

  const keyOf = (...parts: unknown[]): DutyKey => keys.keyOf(duty, owner, conditions, parts);

  const tracked = (action: Refinable, kind: TrackedDuty['kind']): TrackedStep => {
    const template = templateOf(duty, shape, action);
    // An obligation that recurs is due by the end of each interval.
    if (kind === 'obligation' && interval !== undefined) {
      template.deadline = { ...deadline, within: [...(deadline?.within ?? []), interval] };
    }
    // A new deadline leaves a duty the same. Another act, amount or manner makes a new one, even under the same uid.
    const refinements = action.refinements.filter((one) => !timing.has(one));
    const act = [
      action.id,
      idsOf(duty.targets),
      template.price,
      constraintFingerprints([...refinements, ...manner], new Set()),
    ];
    const repeats = kind === 'remedy' || (kind === 'on_use' && !intervalEnd && (afterUse || !!deadline?.within.length));
    return { type: 'tracked', key: keyOf(kind, act), kind, template, repeats, intervalEnd };
  };

  const stepsFor = (action: Refinable): DutyStep[] => {
    if (role === 'remedy') return [tracked(action, role)];
    if (MET_BY_AUTHORITY.has(action.id)) return [];
    if (action.id === 'signPayload') {
      return [{ type: 'signature', keys: compileConstraints([...manner, ...action.refinements], SITE) }];
    }
    if (action.id !== 'compensate' || !duty.price) {
      return [tracked(action, role === 'obligation' ? role : deadline || afterUse ? 'on_use' : 'precondition')];
    }
    const { amount, currency } = duty.price;
    if (!exceeds(amount, '0')) return [];
    if (role === 'duty' && !intervalEnd) return [{ type: 'price', price: { amount, currency } }];
    // Ranked by interval, so that a monthly and a yearly fee keep their own dates in whatever order they are listed.
    const key = keys.keyOf(duty, owner, conditions, ['fee', role, !intervalEnd], intervalEnd?.(0));
    const fee = { key, interval: interval === undefined ? undefined : intervalOf(interval) };
    return [{ type: 'price', price: { amount, currency }, fee }];
  };

  // An obligation, a remedy or a top-level duty binds only the parties that it names. A permission's own duty is a
  // precondition whoever is to perform it, and only the service can say that another party has.
  const namesOwnParties = duty.assignees.length > 0 && duty.assignees !== owner?.assignees;
  const bindsOthers = role === 'duty' && namesOwnParties && !duty.topLevel;
  const byOthers = (action: Refinable): TrackedStep => {
    const step = tracked(action, 'precondition');
    const template = { ...step.template, declarable: false, deadline: undefined };
    return {
      ...step,
      key: keyOf('by others', action.id, idsOf(duty.targets), idsOf(duty.assignees), template.price),
      template,
    };
  };
  const compiled = compileRule(duty, ownFacts);
  return {
    duty,
    compiled,
    shape,
    party: namesOwnParties ? compiled.party : ALWAYS,
    applies: allHold(compileConstraints(conditions, SITE)),
    steps: duty.actions.flatMap(stepsFor),
    stepsOfOthers: bindsOthers ? duty.actions.map(byOthers) : [],
  };
}
