/** Checks of permissions, prohibitions and single comparisons. */
import { TRUST_CHANNELS } from './call.js';
import { comparisonsIn, isAboutUsage, isStart, operatorOf } from '../../lib/odrl/evaluate/constraint.js';
import type {
  Comparison,
  Finding,
  Findings,
  Permission,
  Placed,
  Policy,
  Prohibition,
  Rule,
} from '../../lib/odrl/model.js';
import { ORDERINGS } from '../../lib/odrl/vocabulary.js';
import { datesOf } from './dates.js';
import { thumbprintOf } from './call-context.js';
import { ceilingsIn, constraintsOf, measureOf } from './counting.js';

type Remark = [message: string, hint?: string];

const KEPT_BY_US = new Set(['count', 'meteredTime', 'timeInterval', 'payAmount', 'trustChannel', 'publicKey']);

export function findingAt({ pointer, inheritedFrom }: Placed, [message, hint]: Remark): Finding {
  return { pointer, message, hint, ...(inheritedFrom !== undefined && { inheritedFrom }) };
}

export function note(list: Finding[], part: Placed, remark: Remark | undefined): void {
  if (remark) list.push(findingAt(part, remark));
}

export function checkRule(rule: Permission | Prohibition, policy: Policy, findings: Findings): void {
  const comparisons = comparisonsIn(constraintsOf(rule));
  for (const comparison of comparisons) checkComparison(comparison, rule.kind, findings);
  if (rule.kind === 'prohibition' && !policy.memberships.size) {
    for (const comparison of comparisons.filter(({ operator }) => operator === 'isPartOf')) {
      note(findings.warnings, comparison, [
        'The policy states no "partOf" links, so this forbids only the listed values, and none of their parts.',
        'List the parts too.',
      ]);
    }
  }
  if (rule.actions.some(({ id }) => id === 'exceedRateLimit') && comparisons.some(measureOf)) {
    note(findings.faults, rule, [
      'No call has the action exceedRateLimit, so a limit that is set here would not be enforced.',
      'Put the limit on the permission, or on a prohibition of "execute".',
    ]);
  }
  for (const refinement of rule.assigners.flatMap(({ refinements }) => refinements)) {
    note(findings.warnings, refinement, ['The assigner is never compared, so this refinement decides no call.']);
  }
  note(findings.warnings, rule, whyIdle(rule, policy));
}

function whyIdle(rule: Permission | Prohibition, { conflict }: Policy): Remark | undefined {
  const { from, until } = datesOf(rule);
  if (from >= until) return [`This ${rule.kind} can never apply: its dates leave no time.`];
  if (rule.kind === 'prohibition') {
    if (conflict !== 'perm') return undefined;
    return [
      'Under "conflict": "perm" every permission overrides this prohibition, so it denies no call.',
      'Use "prohibit".',
    ];
  }
  const isShut = ceilingsIn(constraintsOf(rule), rule.kind).some(({ limit, firm }) => firm && limit === 0);
  return isShut
    ? ['This permission can never apply: its count allows no call.', 'A count includes the call itself.']
    : undefined;
}

export function checkComparison(comparison: Comparison, kind: Rule['kind'], { faults, warnings }: Findings): void {
  note(faults, comparison, faultIn(comparison, kind));
  note(warnings, comparison, doubtAbout(comparison, kind));
}

function faultIn(comparison: Comparison, kind: Rule['kind']): Remark | undefined {
  const { leftOperand, values, reference, unit } = comparison;
  const operator = operatorOf(comparison, kind);
  if (isAboutUsage(comparison)) {
    if (operator === 'eq' || (kind === 'duty' && ORDERINGS.includes(operator))) return undefined;
    return [
      `A call is the usage itself, so "event ${operator} policyUsage" cannot be enforced here.`,
      'On a duty, it says when the duty is owed.',
    ];
  }
  if (reference !== undefined && KEPT_BY_US.has(leftOperand)) {
    return [
      `A request could change a referenced value, so the value for ${leftOperand} must be in the policy.`,
      'Use "rightOperand".',
    ];
  }
  switch (leftOperand) {
    case 'count':
    case 'meteredTime':
    case 'timeInterval':
      if (kind === 'duty' || ORDERINGS.includes(operator)) return undefined;
      return [`"${operator}" sets no limit on ${leftOperand}.`, 'Use "lteq", "lt", "gt" or "gteq".'];
    case 'payAmount':
      if (unit === undefined) return ['The amount has no currency.', 'Add a "unit" such as "USD".'];
      if (kind === 'duty' || operator.startsWith(kind === 'permission' ? 'gt' : 'lt')) return undefined;
      return [
        `On a ${kind}, payAmount is all that the agent has paid so far, and only a minimum can be asked of it.`,
        'For a price, add a duty to "compensate". To cap spending, give the agent a credit limit.',
      ];
    case 'trustChannel':
      if (values.every((value) => value.type === 'text' && TRUST_CHANNELS.some((name) => name === value.text)))
        return undefined;
      return ['This is not a trust channel.', `Use ${TRUST_CHANNELS.join(', ')}.`];
    case 'publicKey':
      if (operator === 'use' || values.every(thumbprintOf)) return undefined;
      return ['This value is no public key.', 'Give the key as PEM, base64 DER or a JWK.'];
    case 'delayPeriod':
      if (!comparison.follows || isStart(comparison.follows)) return undefined;
      return [
        'This delay would run from when the constraint before it was met, and that moment is not known.',
        'Put "dateTime gteq" or "event gteq" before it. To wait from signing, put it first or use "and".',
      ];
    case 'unitOfCount':
      return ['unitOfCount cannot be enforced: counts and prices are per agent and per call.', 'Remove it.'];
    default:
      return undefined;
  }
}

function doubtAbout(comparison: Comparison, kind: Rule['kind']): Remark | undefined {
  const { leftOperand, operator, values } = comparison;
  if (leftOperand === 'publicKey' && operator === 'use' && !values.some(thumbprintOf)) {
    return ["This value is no public key, so it is taken to mean the agent's registered key."];
  }
  if (operator === 'isA') {
    return [
      'No classes are known on a live call, so "isA" holds only for this value itself.',
      'List the others with "isAnyOf".',
    ];
  }
  if (leftOperand === 'count' && kind === 'prohibition' && operator.startsWith('lt')) {
    return [
      'This forbids the first calls, and a denied call is not counted, so the count never gets past it.',
      'For a limit, use "gt".',
    ];
  }
  return undefined;
}
