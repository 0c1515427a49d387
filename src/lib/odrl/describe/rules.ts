/** Permissions and prohibitions as sentences. */
import { conjuncts, operatorOf } from '../evaluate/constraint.js';
import type { Comparison, Constraint, Duty, Permission, Prohibition } from '../model.js';
import { conditions } from './conditions.js';
import { amountOf, dutySentences } from './duties.js';
import { agents, type Names } from './names.js';
import { every, inZone, listInWords, number, per } from './words.js';

interface Rate extends Pick<Comparison, 'unit' | 'timeZone'> {
  calls: number;
}

/** For each operator that makes a count a limit, the calls that are allowed beyond the number written. */
const SLACK = {
  permission: new Map(Object.entries({ lteq: 0, lt: -1 })),
  prohibition: new Map(Object.entries({ gt: 0, gteq: -1 })),
};

export function* permissionSentences(permission: Permission, names: Names): Generator<string> {
  const { rule, rates, others } = limitsIn(permission);
  const { targets, duties } = permission;
  const plain = duties.find(isPlainPrice);
  const price = plain?.price;
  const clauses = [
    [agents('Each', rule), 'may', names.acts(rule), often(rates, targets.length)].join(' ').trim(),
    price && `at ${amountOf(price)} ${price.interval === undefined ? 'a call' : every(price.interval)}`,
    others.length && `if ${conditions(others, 'permission')}`,
  ];
  yield `${clauses.filter(Boolean).join(', ')}.`;
  yield* dutySentences(
    duties.filter((duty) => duty !== plain),
    permission,
    'call',
    names,
  );
}

export function* prohibitionSentences(prohibition: Prohibition, names: Names): Generator<string> {
  const { rule, rates, others } = limitsIn(prohibition);
  const clauses = [
    `${agents('No', rule)} may ${names.acts(rule)}`,
    rates.length && `more than ${often(rates, rule.targets.length)}`,
    others.length && `if ${conditions(others, 'prohibition')}`,
  ];
  yield `${clauses.filter(Boolean).join(' ')}.`;
  yield* dutySentences(prohibition.remedies, prohibition, 'breach', names);
}

/** Sets a rule's limits apart from its other conditions. A lone action's refinements bind as constraints do. */
function limitsIn<R extends Permission | Prohibition>(given: R): { rule: R; rates: Rate[]; others: Constraint[] } {
  const [action, ...otherActions] = given.actions;
  const lone = otherActions.length ? undefined : action;
  const rates: Rate[] = [];
  const others: Constraint[] = [];
  const constraints = conjuncts([...(lone?.refinements ?? []), ...given.constraints]);
  // A tier from the 11th call to the 30th is not "30 times".
  const isThreshold = (one: Constraint): one is Comparison =>
    one.kind === 'comparison' && one.leftOperand === 'count' && one.operator.startsWith('gt');
  const tierUnits = new Set(given.kind === 'permission' ? constraints.filter(isThreshold).map(({ unit }) => unit) : []);
  for (const constraint of constraints) {
    const rate = rateIn(constraint, given.kind);
    if (rate && !tierUnits.has(rate.unit)) rates.push(rate);
    else others.push(constraint);
  }
  return { rule: lone ? { ...given, actions: [{ ...lone, refinements: [] }] } : given, rates, others };
}

function rateIn(constraint: Constraint, kind: keyof typeof SLACK): Rate | undefined {
  if (constraint.kind !== 'comparison' || constraint.leftOperand !== 'count') return undefined;
  const [value] = constraint.values;
  const calls =
    (value?.type === 'number' ? Number(value.decimal) : NaN) + (SLACK[kind].get(operatorOf(constraint, kind)) ?? NaN);
  return Number.isSafeInteger(calls) && calls >= 0 ? { ...constraint, calls } : undefined;
}

/** Each listed target has a counter of its own. */
function often(rates: readonly Rate[], targets: number): string {
  const limits = listInWords(
    rates,
    'and',
    ({ calls, unit, timeZone }) =>
      `${calls === 1 ? 'once' : `${number(calls)} times`} ${unit ? per(unit) + inZone(timeZone) : 'in all'}`,
  );
  return limits && targets > 1 ? `${limits} (counted separately for each)` : limits;
}

/** A price with nothing else to say about it fits in its permission's sentence. */
function isPlainPrice({ price, actions, assignees, related = [], constraints, consequences }: Duty): boolean {
  const details = [assignees, related, constraints, consequences, ...actions.map(({ refinements }) => refinements)];
  return price !== undefined && details.every(({ length }) => !length);
}
