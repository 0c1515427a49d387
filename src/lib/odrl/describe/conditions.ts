/** Constraints as clauses, such as "the time of day is between 09:00 and 17:00 (UTC)". */
import { Info } from 'luxon';
import { isAboutUsage, operatorOf } from '../evaluate/constraint.js';
import type { Comparison, Constraint, LogicalConstraint, Operator, Rule, Value } from '../model.js';
import { thumbprintOf } from '../values.js';
import { counted, duration, inZone, joined, listInWords, spelt, valueInWords, verbatim } from './words.js';

const MOST_CONSTRAINTS = 40;

const WEEKDAYS = Info.weekdays('long', { locale: 'en' });

const SUBJECTS = new Map([
  ['dateTime', 'the time'],
  ['dayOfWeek', 'the day'],
  ['elapsedTime', 'the time since the agent first signed'],
  ['delayPeriod', 'the wait since the agent first signed'],
  ['timeInterval', 'the time since the last such call'],
  ['meteredTime', 'the total time of use'],
  ['payAmount', 'the amount paid'],
  ['spatial', 'the place'],
  ['systemDevice', 'the device'],
  ['media', 'the medium'],
  ['dataRetention', 'the time for which data is kept'],
  ['dataUsage', 'the use made of the data'],
  ['event', 'the moment'],
]);

const RELATIONS: Record<Operator, string> = {
  eq: 'is',
  neq: 'is not',
  lt: 'is less than',
  lteq: 'is at most',
  gt: 'is more than',
  gteq: 'is at least',
  isA: 'is a kind of',
  hasPart: 'includes',
  isPartOf: 'is part of',
  isAllOf: 'includes',
  isAnyOf: 'is',
  isNoneOf: 'is not',
  within: 'is between',
  outside: 'is not between',
  use: 'is',
};

const IN_TIME = { lt: 'is before', lteq: 'is no later than', gt: 'is after', gteq: 'is no earlier than' };

const OWN_RELATIONS = new Map<string, Partial<Record<Operator, string>>>([
  ['dateTime', IN_TIME],
  ['timeOfDay', IN_TIME],
  ['dayOfWeek', IN_TIME],
  ['event', { ...IN_TIME, eq: 'is during', neq: 'is not during' }],
]);

const TAKES_EVERY_VALUE: readonly Operator[] = ['hasPart', 'isAllOf', 'within', 'outside'];

const OPENINGS: Record<LogicalConstraint['kind'], string> = {
  and: 'all of these hold',
  or: 'at least one of these holds',
  xone: 'exactly one of these holds',
  andSequence: 'all of these hold',
};

/** All the constraints as one clause. `owner` is whose facts they test, as in "its". */
export function conditions(constraints: readonly Constraint[], kind: Rule['kind'], owner = 'the'): string {
  let left = MOST_CONSTRAINTS;
  const clausesOf = (members: readonly Constraint[]): string[] => {
    const clauses: string[] = [];
    for (const member of members) {
      if (left-- <= 0)
        return [...clauses, `${counted(members.length - clauses.length, 'further condition')} in the document`];
      if (member.kind === 'comparison')
        clauses.push(comparison({ ...member, operator: operatorOf(member, kind) }, owner));
      else clauses.push(`${OPENINGS[member.kind]} (${clausesOf(member.members).join('; ')})`);
    }
    return clauses;
  };
  return joined(clausesOf(constraints), 'and');
}

function comparison(constraint: Comparison, owner: string): string {
  const { leftOperand, operator } = constraint;
  const relation = OWN_RELATIONS.get(leftOperand)?.[operator] ?? RELATIONS[operator];
  return `${subjectOf(constraint, owner)} ${relation} ${rightSide(constraint)}${qualifierOf(constraint)}`;
}

function subjectOf({ leftOperand, unit, timeZone, follows }: Comparison, owner: string): string {
  if (follows) return 'the wait since then';
  if (leftOperand === 'count')
    return `the number of calls ${unit ? `in the ${unit.startsWith('P') ? `window of ${duration(unit)}` : verbatim(unit)}${inZone(timeZone)}` : 'so far'}, with this one,`;
  const subject = SUBJECTS.get(leftOperand) ?? `the ${leftOperand.includes(':') ? 'fact ' : ''}${spelt(leftOperand)}`;
  return owner + subject.slice('the'.length);
}

function rightSide(constraint: Comparison): string {
  const { leftOperand, operator, values, reference } = constraint;
  if (isAboutUsage(constraint)) return 'the call';
  if (leftOperand === 'publicKey' && operator === 'use' && !values.some(thumbprintOf)) return 'the one it registered';
  if (reference !== undefined) return `the value supplied as ${verbatim(reference)}`;
  const say = (value: Value): string => {
    if (leftOperand === 'dayOfWeek' && value.type === 'number')
      return WEEKDAYS[Number(value.decimal) - 1] ?? value.decimal;
    return valueInWords(value);
  };
  return listInWords(values, TAKES_EVERY_VALUE.includes(operator) ? 'and' : 'or', say);
}

function qualifierOf({ leftOperand, unit, timeZone = 'UTC' }: Comparison): string {
  if (leftOperand === 'timeOfDay' || leftOperand === 'dayOfWeek') return ` (${timeZone})`;
  return unit && leftOperand !== 'count' ? ` ${verbatim(unit)}` : '';
}
