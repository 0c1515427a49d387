import { endOfDates } from '../../lib/odrl/evaluate/duty-shape.js';
import type { Comparison, Constraint, Rule } from '../../lib/odrl/model.js';

/** Epoch milliseconds, `from` included and `until` not. Either can be infinite. */
export interface Dates {
  from: number;
  until: number;
}

const ALL_TIME: Dates = { from: -Infinity, until: Infinity };

const overlap = (a: Dates, b: Dates): Dates => ({ from: Math.max(a.from, b.from), until: Math.min(a.until, b.until) });
const hull = (a: Dates, b: Dates): Dates => ({ from: Math.min(a.from, b.from), until: Math.max(a.until, b.until) });

function startOfDates({ leftOperand, operator, values }: Comparison): number | undefined {
  const [first] = values;
  if (leftOperand !== 'dateTime' || first?.type !== 'time') return undefined;
  if (operator === 'gt') return first.until;
  return operator === 'gteq' || operator === 'within' || (operator === 'eq' && values.length === 1)
    ? first.from
    : undefined;
}

function datesOfOne(constraint: Constraint): Dates {
  if (constraint.kind === 'comparison') {
    return { from: startOfDates(constraint) ?? -Infinity, until: endOfDates(constraint) ?? Infinity };
  }
  return constraint.members
    .map(datesOfOne)
    .reduce(constraint.kind === 'or' || constraint.kind === 'xone' ? hull : overlap);
}

const datesOfAll = (constraints: readonly Constraint[]): Dates => constraints.map(datesOfOne).reduce(overlap, ALL_TIME);

/** The dates outside which a rule cannot apply. */
export const datesOf = ({ constraints, actions }: Rule): Dates =>
  overlap(datesOfAll(constraints), actions.map(({ refinements }) => datesOfAll(refinements)).reduce(hull));
