/** What a policy's class asks of its rules' parties, and how duties inherit theirs. */
import { quote } from '../../json/parse.js';
import type { Duty, PolicyClass, Refinable, Rule } from '../model.js';
import { EVERYONE } from '../vocabulary.js';
import { isBlank, type Diagnostics, type SourceLocation } from './diagnostics.js';

const REQUIRED: Partial<Record<PolicyClass, ('assigner' | 'assignee')[]>> = {
  Offer: ['assigner'],
  Agreement: ['assigner', 'assignee'],
  Privacy: ['assigner', 'assignee'],
  Request: ['assignee'],
};

export function checkParties(
  rule: Rule,
  policyClass: PolicyClass,
  location: SourceLocation,
  diagnostics: Diagnostics,
): void {
  for (const party of REQUIRED[policyClass] ?? []) {
    if (rule[`${party}s`].length || diagnostics.lacksParent) continue;
    const message = `Each rule of a policy of type ${quote(policyClass)} needs an \`${party}\`.`;
    diagnostics.faultUnlessLenient(
      location,
      message,
      'Name it on the rule or on the policy, or make the policy a `Set`.',
    );
  }
  if (policyClass === 'Ticket' && rule.assignees.length) {
    diagnostics.fault(location, 'A `Ticket` is for whoever holds it, so it has no `assignee`.');
  }
  if (rule.kind !== 'permission' && rule.assignees.some(({ id }) => isBlank(id))) {
    diagnostics.fault(
      location,
      'An assignee has no `uid`, so this rule would bind nobody.',
      'Give the assignee a `uid`.',
    );
  }
}

function dutiesUnder(rule: Rule): Duty[] {
  if (rule.kind === 'permission') return rule.duties;
  return rule.kind === 'prohibition' ? rule.remedies : rule.consequences;
}

const sameParties = (some: Refinable[], others: Refinable[]): boolean =>
  some.length === others.length &&
  some.every(
    (party, at) =>
      party === others[at] ||
      (party.id === others[at]?.id && !party.refinements.length && !others[at].refinements.length),
  );

/**
 * A duty that names no party takes those of the rule that holds it. One that is shared by rules with different
 * parties stays without, and so falls on whoever uses them.
 */
export function handDownParties(rules: Rule[], diagnostics: Diagnostics): void {
  const holders = new Map<Duty, Rule[]>();
  for (const rule of rules)
    for (const duty of dutiesUnder(rule)) holders.getOrInsertComputed(duty, () => []).push(rule);
  for (const [duty, [first, ...others]] of holders) {
    if (!first || duty.assignees.length || duty.assigners.length) continue;
    diagnostics.spend({ pointer: '' }, (first.assignees.length + first.assigners.length) * (1 + others.length));
    for (const key of ['assignees', 'assigners'] as const) {
      if (others.every((other) => sameParties(first[key], other[key]))) duty[key] = first[key];
    }
  }
  if (holders.size) handDownParties([...holders.keys()], diagnostics);
  for (const rule of rules) {
    if (rule.assignees.some(({ id, refinements }) => id === EVERYONE && !refinements.length)) rule.assignees = [];
  }
}
