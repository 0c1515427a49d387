/** Constraints, compiled to closures. */
import { LRUCache } from 'lru-cache';
import { MINUTE } from '../../time.js';
import type { Comparison, Constraint, Operator, Rule, Value } from '../model.js';
import { readValue, readValueAs } from '../values.js';
import { dayOfWeekAt, timeOfDayAt } from './calendar.js';
import { type EvaluationContext, interned, Span, type Subject } from './facts.js';
import { compileOperator } from './operators.js';
import { allOf, anyOf, oneOf, type Test } from './truth.js';

export interface Check<Ctx> {
  constraint: Constraint;
  test: Test<Ctx>;
  /** The fact that a comparison looks at. */
  read?: (ctx: Ctx) => unknown;
  members: readonly Check<Ctx>[];
}

/** A fact that the caller keeps itself, and the values to hold it against, if not the ones written. */
export interface OwnFact<Ctx> {
  read: (ctx: Ctx) => unknown;
  values?: Value[];
}

export type OwnFacts<Ctx> = (comparison: Comparison) => OwnFact<Ctx> | undefined;

/** Where in a rule a constraint is, which decides how it is read. */
export interface ConstraintSite<Ctx> {
  kind: Rule['kind'];
  subject: Subject;
  own?: OwnFacts<Ctx>;
}

const COMBINE = { and: allOf, andSequence: allOf, or: anyOf, xone: oneOf };

export const allHold = <Ctx>(checks: readonly Check<Ctx>[]): Test<Ctx> => allOf(checks.map(({ test }) => test));

export function compileConstraints<Ctx extends EvaluationContext>(
  constraints: readonly Constraint[],
  site: ConstraintSite<Ctx>,
): Check<Ctx>[] {
  return constraints.map((constraint) => {
    if (constraint.kind === 'comparison') return compileComparison(constraint, site);
    // One request shows no order, so `andSequence` is `and`, apart from where a delay starts.
    const members = compileConstraints(constraint.members, site);
    return { constraint, members, test: COMBINE[constraint.kind](members.map(({ test }) => test)) };
  });
}

/** Nobody means one exact moment by `eq`: it is "up to" for an allowance, and "at least" for a wait. */
export function operatorOf({ leftOperand, operator }: Comparison, kind: Rule['kind']): Operator {
  if (operator !== 'eq') return operator;
  if (leftOperand === 'elapsedTime' || leftOperand === 'meteredTime') return 'lteq';
  if (leftOperand === 'delayPeriod' || leftOperand === 'timeInterval') return 'gteq';
  if (leftOperand === 'count' && kind !== 'duty') return kind === 'permission' ? 'lteq' : 'gteq';
  return operator;
}

export const isAboutUsage = ({ leftOperand, values: [value] }: Comparison): boolean =>
  leftOperand === 'event' && value?.type === 'text' && value.text === 'policyUsage';

/** `event lt X` means before X, whose time is supplied under its name. */
function eventOf({ leftOperand, operator, values: [value] }: Comparison): string | undefined {
  return leftOperand === 'event' && value?.type === 'text' && /^[lg]t/.test(operator) ? value.text : undefined;
}

type CompiledTest<Ctx> = Required<Pick<Check<Ctx>, 'read' | 'test'>>;

const sharedTests = new LRUCache<string, CompiledTest<EvaluationContext>>({
  max: 10_000,
  maxSize: 2e6,
  sizeCalculation: (_, key) => key.length,
});

function compileComparison<Ctx extends EvaluationContext>(
  constraint: Comparison,
  site: ConstraintSite<Ctx>,
): Check<Ctx> {
  const operator = operatorOf(constraint, site.kind);
  if (isAboutUsage(constraint)) {
    // The request is the usage. On a duty this says when it is owed, not whether.
    const truth = site.kind === 'duty' || ['eq', 'lteq', 'gteq'].includes(operator);
    return { constraint, members: [], test: () => truth };
  }

  const event = eventOf(constraint);
  const comparison = event === undefined ? constraint : { ...constraint, leftOperand: 'dateTime', reference: event };
  const own = site.own?.(comparison);
  if (own || comparison.follows)
    return { constraint, members: [], ...compileTest(comparison, operator, site.subject, own) };

  // Rules repeat their conditions. One closure for all of them stays in the processor's cache, however many rules there
  // are.
  const { leftOperand, reference, unit, timeZone, values } = comparison;
  const key = JSON.stringify([site.subject, leftOperand, operator, reference, unit, timeZone, values]);
  let shared = sharedTests.get(key);
  if (!shared) sharedTests.set(key, (shared = compileTest(comparison, operator, site.subject)));
  return { constraint, members: [], ...shared };
}

function compileTest<Ctx extends EvaluationContext>(
  comparison: Comparison,
  operator: Operator,
  subject: Subject,
  own?: OwnFact<Ctx>,
): CompiledTest<Ctx> {
  const { leftOperand, reference, unit } = comparison;
  const read =
    clockFact(comparison) ??
    delaySince(comparison.follows) ??
    own?.read ??
    suppliedFact(subject, interned(leftOperand));

  if (reference === undefined) {
    const holds = compileOperator({ leftOperand, operator, unit, values: own?.values ?? comparison.values });
    return { read, test: (ctx) => holds(read(ctx), ctx) };
  }
  const test: Test<Ctx> = (ctx) => {
    const values = [ctx.reference(reference)].flat().map((raw) => referredValue(raw, leftOperand, operator));
    if (!values.every((value) => value !== undefined)) return undefined;
    return compileOperator({ leftOperand, operator, unit, values })(read(ctx), ctx);
  };
  return { read, test };
}

const suppliedFact =
  (subject: Subject, operand: string) =>
  (ctx: EvaluationContext): unknown =>
    ctx.fact(subject, operand);

/** Text has no order, so where one is needed it is tried as a number and as a duration. */
function referredValue(raw: unknown, operand: string, operator: Operator): Value | undefined {
  const value = raw === '' ? undefined : readValue(raw, operand);
  if (value?.type !== 'text' || !/^[lg]t|^within$|^outside$/.test(operator)) return value;
  return readValueAs(value.text, 'number') ?? readValueAs(value.text, 'duration');
}

/** The clock comes before every supplied fact, whatever its subject. */
function clockFact({ leftOperand, timeZone }: Comparison): ((ctx: EvaluationContext) => unknown) | undefined {
  if (leftOperand === 'dateTime') return ({ now }) => (Number.isNaN(now) ? undefined : Span.at(now));
  if (leftOperand !== 'dayOfWeek' && leftOperand !== 'timeOfDay') return undefined;
  return (ctx) => {
    const wallClock = ctx.now + (timeZone === undefined ? 0 : ctx.offsetOf(timeZone) * MINUTE);
    if (Number.isNaN(wallClock)) return undefined;
    return leftOperand === 'dayOfWeek' ? dayOfWeekAt(wallClock) : Span.at(timeOfDayAt(wallClock));
  };
}

/** Whether a constraint holds from a moment that it names, so that a delay can run from there. */
export const isStart = (constraint: Constraint): constraint is Comparison =>
  constraint.kind === 'comparison' &&
  constraint.operator.startsWith('gt') &&
  (constraint.leftOperand === 'dateTime' || (eventOf(constraint) !== undefined && !isAboutUsage(constraint)));

function delaySince(start: Constraint | undefined): ((ctx: EvaluationContext) => Span | undefined) | undefined {
  if (!start || !isStart(start)) return undefined;
  const name = eventOf(start) ?? start.reference;
  return (ctx) => {
    const time = name === undefined ? start.values[0] : readValue(ctx.reference(name), 'dateTime');
    if (time?.type !== 'time' || Number.isNaN(ctx.now)) return undefined;
    return new Span(start.operator === 'gt' ? time.until : time.from, ctx.now);
  };
}

/** The constraints that must all hold, with each `and` opened. */
export const conjuncts = (constraints: readonly Constraint[]): Constraint[] =>
  constraints.flatMap((one) => (one.kind === 'and' || one.kind === 'andSequence' ? conjuncts(one.members) : [one]));

export const comparisonsIn = (constraints: readonly Constraint[]): Comparison[] =>
  constraints.flatMap((one) => (one.kind === 'comparison' ? [one] : comparisonsIn(one.members)));
