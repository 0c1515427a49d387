/** What each operator means. */
import { currencyCodeIn } from '../currencies.js';
import type { Comparison, Operator, Value } from '../model.js';
import { readValueAs } from '../values.js';
import { operandType } from '../vocabulary.js';
import { Alternatives, type EvaluationContext, interned, Span } from './facts.js';
import { isOrdered, orderAgainst, nonEmptyText } from './order.js';
import { agreed, allOf, anyOf, not, type Test, type Truth } from './truth.js';

export type FactTest = (fact: unknown, ctx: EvaluationContext) => Truth;

type Operands = Pick<Comparison, 'leftOperand' | 'operator' | 'values' | 'unit'>;

const UNKNOWN = (): Truth => undefined;

export function compileOperator(operands: Operands): FactTest {
  const { operator, values } = operands;
  const isText = operandType(operands.leftOperand) === 'text';
  const bare = (item: unknown): unknown => {
    const value = typeof item === 'object' ? unwrap(item, operands) : item;
    return isText && typeof value === 'number' ? String(value) : value;
  };
  if (operator === 'hasPart' || operator === 'isAllOf') {
    const contains = containsAll(values, operator === 'hasPart');
    return forEachAlternative((fact, ctx) => (fact === undefined ? undefined : contains([fact].flat().map(bare), ctx)));
  }
  const holds = forOneValue(operator, values);
  // Where a fact's several values or alternatives differ it is unknown: a permission needs all of them, and a
  // prohibition only one.
  const forSeveral = forEachAlternative((fact, ctx) =>
    Array.isArray(fact) ? agreed(fact, (item) => holds(bare(item), ctx)) : holds(bare(fact), ctx),
  );
  return (fact, ctx) =>
    typeof fact === 'string' || fact instanceof Span || (typeof fact === 'number' && !isText)
      ? holds(fact, ctx)
      : forSeveral(fact, ctx);
}

function forEachAlternative(test: FactTest): FactTest {
  const each: FactTest = (fact, ctx) =>
    fact instanceof Alternatives ? agreed(fact.each, (one) => each(one, ctx)) : test(fact, ctx);
  return each;
}

/** Opens `{value, unit}`, `{"@value"}` and `{"@id"}`. A bare value is in the policy's unit; no other is converted. */
function unwrap(item: object | null, { leftOperand, unit }: Operands): unknown {
  if (item instanceof Span) return item;
  const wrapped = (item ?? {}) as Record<string, unknown>;
  const given = wrapped.unit ?? wrapped.currency;
  const isSameUnit =
    given === undefined ||
    given === unit ||
    (leftOperand === 'payAmount' && unit !== undefined && typeof given === 'string' && currencyCodeIn(given) === unit);
  return isSameUnit ? (wrapped.value ?? wrapped['@value'] ?? wrapped['@id']) : undefined;
}

function forOneValue(operator: Exclude<Operator, 'hasPart' | 'isAllOf'>, values: readonly Value[]): FactTest {
  switch (operator) {
    case 'eq':
    case 'isAnyOf':
    case 'use':
      return among(values);
    case 'neq':
    case 'isNoneOf':
      return negated(among(values));
    case 'lt':
      return ordered(values, (order) => order < 0);
    case 'lteq':
      return ordered(values, (order) => order <= 0);
    case 'gt':
      return ordered(values, (order) => order > 0);
    case 'gteq':
      return ordered(values, (order) => order >= 0);
    case 'within':
      return within(values);
    case 'outside':
      return negated(within(values));
    // Both follow only the links that are known, and never look inside the text.
    case 'isA':
      return linked(values, (ctx, text) => ctx.classesOf(text));
    case 'isPartOf':
      return linked(values, (ctx, text) => ctx.wholesOf(text));
  }
}

const negated =
  (test: FactTest): FactTest =>
  (fact, ctx) =>
    not(test(fact, ctx));

/** Text and numbers are looked up, so a long list of them costs a call no more than a short one. */
const isLookedUp = ({ type }: Value): boolean => type === 'text' || type === 'number';

/** How many tests a comparison makes of each value of its fact. */
export function testsIn({ operator, values }: Operands): number {
  if (operator === 'hasPart' || operator === 'isAllOf') return Math.max(values.length, 1);
  return Math.max(values.filter((value) => !isLookedUp(value)).length, 1);
}

function among(values: readonly Value[]): Test<unknown> {
  const isEqualTo = (value: Value): Test<unknown> => by(value, (order) => order === 0);
  if (values.length === 1 && values[0]?.type === 'number') return isEqualTo(values[0]);
  const texts = new Set(values.flatMap((value) => (value.type === 'text' ? [interned(value.text)] : [])));
  const decimals = new Set(values.flatMap((value) => (value.type === 'number' ? [value.decimal] : [])));
  const tests = values.filter((value) => !isLookedUp(value)).map(isEqualTo);
  if (texts.size) tests.push((fact) => (nonEmptyText(fact) === undefined ? undefined : texts.has(fact as string)));
  if (decimals.size) {
    tests.push((fact) => {
      const number = readValueAs(fact, 'number');
      return number?.type === 'number' ? decimals.has(number.decimal) : undefined;
    });
  }
  return tests.length ? anyOf(tests) : UNKNOWN;
}

function by(value: Value, accepts: (order: number) => boolean): Test<unknown> {
  const orderOf = orderAgainst(value);
  return (fact) => {
    const order = orderOf(fact);
    return order === undefined ? undefined : accepts(order);
  };
}

function ordered([value, ...others]: readonly Value[], accepts: (order: number) => boolean): Test<unknown> {
  return value && !others.length && isOrdered(value) ? by(value, accepts) : UNKNOWN;
}

/** A range includes both its ends. A daily window includes its start only. */
function within(values: readonly Value[]): Test<unknown> {
  if (values.every(({ type }) => type === 'dailyWindow')) return among(values);
  return allOf([ordered(values.slice(0, 1), (order) => order >= 0), ordered(values.slice(1), (order) => order <= 0)]);
}

function linked(
  values: readonly Value[],
  follow: (ctx: EvaluationContext, text: string) => readonly string[],
): FactTest {
  const isListed = among(values);
  return (fact, ctx) => (typeof fact === 'string' && follow(ctx, fact).some(isListed)) || isListed(fact);
}

/** The fact's values, taken as a set, hold each of the policy's. For `hasPart`, a whole also holds its parts. */
function containsAll(
  values: readonly Value[],
  withParts: boolean,
): (items: unknown[], ctx: EvaluationContext) => Truth {
  const wanted = values.map((value) => ({ value, equals: among([value]) }));
  return (items, ctx) => {
    if (!items.length || !wanted.length) return undefined;
    const texts = new Set(items.map(nonEmptyText));
    const tests = wanted.map(({ value, equals }) => (): Truth => {
      if (value.type !== 'text') return anyOf(items.map((item) => () => equals(item)))(ctx);
      const holders = withParts ? ctx.wholesOf(value.text) : [value.text];
      return holders.some((text) => texts.has(text)) || (texts.has(undefined) ? undefined : false);
    });
    return allOf(tests)(ctx);
  };
}
