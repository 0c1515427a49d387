/** Whether a comparison's operator suits its left operand and its values. */
import Big from 'big.js';
import { quote } from '../../json/parse.js';
import type { Comparison, Value } from '../model.js';
import { operandType, ORDERINGS, RANGES } from '../vocabulary.js';

export type Mismatch = [message: string, hint?: string];

const LIST_OPERATORS = ['isAnyOf', 'isNoneOf', 'isAllOf', 'isPartOf', 'hasPart'];
const ORDERED_TYPES = ['number', 'time', 'duration', 'timeOfDay'];

export function operatorMismatch({
  leftOperand,
  operator,
}: Pick<Comparison, 'leftOperand' | 'operator'>): Mismatch | undefined {
  const type = operandType(leftOperand);
  const message = `The operator ${quote(operator)} does not go with ${quote(leftOperand)}.`;
  if (operator === 'use') return leftOperand === 'publicKey' ? undefined : [message, 'It is only for `publicKey`.'];
  if (type === 'any') return undefined;
  if (type !== 'text') {
    return ['isA', 'hasPart', 'isAllOf'].includes(operator) ? [message, 'Compare it, or use `isAnyOf`.'] : undefined;
  }
  // Events are the one text with an order: before, during and after.
  const needsOrder = RANGES.includes(operator) || (ORDERINGS.includes(operator) && leftOperand !== 'event');
  return needsOrder ? [message, 'Text has no order. Use `eq`, `neq`, `isAnyOf` or `isNoneOf`.'] : undefined;
}

function rangeMismatch([start, end, extra]: Value[]): Mismatch | undefined {
  if (start?.type === 'dailyWindow' && !end) return undefined;
  if (!start || extra || start.type !== end?.type || !ORDERED_TYPES.includes(start.type)) {
    return ['A range has two ends of one kind.', 'Write `{"start": ..., "end": ...}`.'];
  }
  if (start.type === 'timeOfDay')
    return ['The window starts and ends at the same time.', 'For all day, remove the constraint.'];
  const isBackwards =
    (start.type === 'number' && end.type === 'number' && new Big(start.decimal).gt(end.decimal)) ||
    (start.type === 'time' && end.type === 'time' && start.from >= end.until);
  return isBackwards
    ? ['The range ends before it starts.', 'Swap its ends, or list the values with `isAnyOf`.']
    : undefined;
}

export function valuesMismatch({ leftOperand, operator, values }: Comparison): Mismatch | undefined {
  if (RANGES.includes(operator)) return rangeMismatch(values);
  if (values.some(({ type }) => type === 'dailyWindow')) {
    return [`A window does not go with ${quote(operator)}.`, 'Use `within` or `outside`.'];
  }
  if (LIST_OPERATORS.includes(operator)) return undefined;
  if (values.length > 1)
    return [`${quote(operator)} takes one value, not a list.`, 'Use `isAnyOf` or `isNoneOf` for a list.'];
  const isOrdered = leftOperand === 'event' || values.every(({ type }) => ORDERED_TYPES.includes(type));
  if (isOrdered || !ORDERINGS.includes(operator)) return undefined;
  return [`${quote(operator)} needs a number, a date, a time or a duration.`];
}
