/** Checks of permissions, prohibitions and single comparisons. */
import { comparisonsIn, isAboutUsage, operatorOf } from '../../lib/odrl/evaluate/constraint.js';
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
import { ceilingsIn, constraintsOf } from './counting.js';
import { datesOf } from './dates.js';
import { measureOf, type Remark, serverOperandOf } from './operands.js';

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
  note(warnings, comparison, warningFor(comparison, kind));
}

function faultIn(comparison: Comparison, kind: Rule['kind']): Remark | undefined {
  const { leftOperand, reference } = comparison;
  const operand = serverOperandOf(comparison);
  const operator = operatorOf(comparison, kind);
  if (isAboutUsage(comparison)) {
    if (operator === 'eq' || (kind === 'duty' && ORDERINGS.includes(operator))) return undefined;
    return [
      `A call is the usage itself, so "event ${operator} policyUsage" cannot be enforced here.`,
      'On a duty, it says when the duty is owed.',
    ];
  }
  if (reference !== undefined && operand?.takesReference === false) {
    return [
      `A request could change a referenced value, so the value for ${leftOperand} must be in the policy.`,
      'Use "rightOperand".',
    ];
  }
  if (leftOperand === 'unitOfCount')
    return ['unitOfCount cannot be enforced: counts and prices are per agent and per call.', 'Remove it.'];
  return operand?.fault(comparison, operator, kind);
}

function warningFor(comparison: Comparison, kind: Rule['kind']): Remark | undefined {
  if (comparison.operator !== 'isA') return serverOperandOf(comparison)?.warning(comparison, kind);
  return [
    'No classes are known on a live call, so "isA" holds only for this value itself.',
    'List the others with "isAnyOf".',
  ];
}
