/** Gives every spelling of a price one form. */
import { conjuncts } from '../evaluate/constraint.js';
import type { Comparison, Constraint, Duty, Term } from '../model.js';
import type { Document } from './document.js';
import type { GraphNode, Item } from './graph.js';
import { checkKeys, single } from './keys.js';
import { placed, type Diagnostics, type SourceLocation } from './diagnostics.js';
import { readValues } from './right-operand.js';
import { readUnit } from './units.js';

function equality(document: Document, item: Item, leftOperand: Term, unit?: string): Comparison {
  const values = readValues(document, [item], { leftOperand, operator: 'eq' }) ?? [];
  return { kind: 'comparison', ...placed(item), leftOperand, operator: 'eq', values, ...(unit && { unit }) };
}

function amountIn(document: Document, duty: GraphNode, actions: Duty['actions']): Comparison | undefined {
  const { diagnostics } = document;
  const [amount, unit] = [single(document, duty, 'amount'), single(document, duty, 'unit')];
  if (!amount) {
    if (unit) diagnostics.fault(unit, 'The duty has a `unit` but no `amount`.');
    return undefined;
  }
  if (actions.some(({ id }) => id !== 'compensate') || actions.length > 1) {
    diagnostics.fault(amount, '`amount` is only for a duty whose one action is `pay` or `compensate`.');
  }
  if (amount.node) checkKeys(document, amount.node, 'amount');
  const value = amount.node ? single(document, amount.node, 'value') : amount;
  const written = [unit, amount.node && single(document, amount.node, 'currency')].flatMap((item) => item ?? []);
  const currencies = new Set(written.flatMap((item) => readUnit(document, item, 'payAmount') ?? []));
  if (currencies.size > 1) diagnostics.fault(amount, '`unit` and `currency` name different currencies.', 'Keep one.');
  if (!value) diagnostics.fault(amount, 'The amount has no `value`.');
  return value && equality(document, value, 'payAmount', [...currencies][0]);
}

/** UIM's `amount` and `timeInterval` on a duty, as the constraints that they stand for. */
export function shorthandConstraints(document: Document, duty: GraphNode, actions: Duty['actions']): Comparison[] {
  const interval = single(document, duty, 'timeInterval');
  return [amountIn(document, duty, actions), interval && equality(document, interval, 'timeInterval')].flatMap(
    (comparison) => comparison ?? [],
  );
}

/** Moves an exact amount, and the interval at which it recurs, out of the constraints and into `price`. */
export function withPrice(duty: Duty, location: SourceLocation, diagnostics: Diagnostics): Duty {
  const [action, other] = duty.actions;
  if (action?.id !== 'compensate' || other) return duty;
  const exactly = (operand: Term): Comparison[] =>
    [...new Set(conjuncts([...action.refinements, ...duty.constraints]))].filter(
      (part): part is Comparison =>
        part.kind === 'comparison' && part.leftOperand === operand && part.operator === 'eq' && part.values.length > 0,
    );
  const [[amount, secondAmount], [interval, secondInterval]] = [exactly('payAmount'), exactly('timeInterval')];
  const [value, period] = [amount?.values[0], interval?.values[0]];
  if (!amount || value?.type !== 'number') return duty;

  const at = ({ pointer }: Comparison): SourceLocation => ({ pointer, origin: location.origin });
  const second = secondAmount ?? secondInterval;
  if (second)
    diagnostics.fault(at(second), 'The duty states its price or its interval twice.', 'Keep one, or make two duties.');
  if (!amount.unit) diagnostics.fault(at(amount), 'The price has no currency.', 'Add a `unit`, such as `USD`.');
  const rest = (constraints: Constraint[]): Constraint[] =>
    conjuncts(constraints).filter((part) => part !== amount && part !== interval);
  return {
    ...duty,
    actions: [{ ...action, refinements: rest(action.refinements) }],
    constraints: rest(duty.constraints),
    price: {
      amount: value.decimal,
      currency: amount.unit ?? '',
      ...(period?.type === 'duration' && { interval: period.iso }),
    },
  };
}
