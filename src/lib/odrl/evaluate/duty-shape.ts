/** A duty's constraints say three different things: whether it is owed, when, and what counts as doing it. */
import type { Comparison, Constraint, Duty } from '../model.js';
import { endAfter } from './calendar.js';
import { comparisonsIn, conjuncts, isAboutUsage, operatorOf } from './constraint.js';

/** The earlier of the two holds. It is plain data, since it is stored with a duty that is owed. */
export interface Deadline {
  /** The first moment that is too late. */
  at?: number;
  /** ISO 8601 durations, from when the duty is first owed. */
  within: string[];
}

export interface DutyShape {
  /** When these are false the duty is not owed. */
  conditions: Constraint[];
  /** What an act must be like to count, besides its action's own refinements. */
  manner: Constraint[];
  /** A deadline that passes makes the duty violated; as a condition it would make it vanish. */
  deadline: Deadline | undefined;
  /** `event gt policyUsage`. */
  afterUse: boolean;
  /** `timeInterval`: how often the duty comes back. */
  every: string | undefined;
  /** The constraints and refinements that gave the last three. */
  timing: ReadonlySet<Constraint>;
}

/** An amount or a key describes the act. As a condition, it would excuse whoever has not paid or has another key. */
const MANNER = new Map([
  ['compensate', 'payAmount'],
  ['signPayload', 'publicKey'],
]);

export function shapeOf(duty: Duty): DutyShape {
  const constraints = conjuncts(duty.constraints);
  const refinements = conjuncts(duty.actions.flatMap((action) => action.refinements));
  const timing = new Set<Constraint>();
  const starts: Constraint[] = [];
  const deadline: Deadline = { within: [] };
  let afterUse = false;
  let every: string | undefined;

  for (const constraint of [...constraints, ...refinements]) {
    if (constraint.kind !== 'comparison') continue;
    const { leftOperand, values } = constraint;
    const operator = operatorOf(constraint, 'duty');
    const duration = values[0]?.type === 'duration' ? values[0].iso : undefined;
    const end = endOfDates(constraint);
    if (isAboutUsage(constraint)) afterUse ||= operator === 'gt' || operator === 'gteq';
    else if (leftOperand === 'timeInterval' && constraint.operator === 'eq' && duration) every = duration;
    else if (leftOperand === 'elapsedTime' && operator.startsWith('lt') && duration) deadline.within.push(duration);
    else if (end === undefined) continue;
    else {
      deadline.at = Math.min(end, deadline.at ?? end);
      if (!operator.startsWith('lt')) starts.push({ ...constraint, operator: 'gteq', values: values.slice(0, 1) });
    }
    timing.add(constraint);
  }

  const ofTheAct = new Set(duty.actions.map(({ id }) => MANNER.get(id)));
  const isManner = (constraint: Constraint): boolean =>
    comparisonsIn([constraint]).some(({ leftOperand }) => ofTheAct.has(leftOperand));
  const others = constraints.filter((constraint) => !timing.has(constraint));
  return {
    conditions: [...others.filter((constraint) => !isManner(constraint)), ...starts],
    manner: others.filter(isManner),
    deadline: deadline.at === undefined && !deadline.within.length ? undefined : deadline,
    afterUse,
    every,
    timing,
  };
}

/** All that an act must be like to count as the action that has these refinements. */
export const mannerOf = (refinements: readonly Constraint[], { timing, manner }: DutyShape): Constraint[] => [
  ...conjuncts(refinements).filter((one) => !timing.has(one)),
  ...manner,
];

/** The first moment from which a comparison of the date can never hold again. */
export function endOfDates({ leftOperand, operator, values }: Comparison): number | undefined {
  const last = values.at(-1);
  if (leftOperand !== 'dateTime' || last?.type !== 'time') return undefined;
  if (operator === 'lt') return last.from;
  const isBounded = operator === 'lteq' || operator === 'within' || (operator === 'eq' && values.length === 1);
  return isBounded ? last.until : undefined;
}

export function dueAt(deadline: Deadline | undefined, owedFrom: number | undefined): number | null {
  const ends = owedFrom === undefined ? [] : (deadline?.within ?? []).map((iso) => endAfter(iso)(owedFrom));
  const due = ends.reduce((a, b) => Math.min(a, b), deadline?.at ?? Infinity);
  return due === Infinity ? null : due;
}
