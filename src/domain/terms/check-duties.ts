/** Checks that each part of a duty is enforced, or that its author is told who vouches for it. */
import { comparisonsIn, conjuncts, isAboutUsage, operatorOf } from '../../lib/odrl/evaluate/constraint.js';
import { type DutyShape, mannerOf, shapeOf } from '../../lib/odrl/evaluate/duty-shape.js';
import type { Comparison, Constraint, Duty, Findings, Permission, Policy } from '../../lib/odrl/model.js';
import { MET_BY_AUTHORITY } from '../../lib/odrl/vocabulary.js';
import { checkComparison, note } from './check-rules.js';
import { idsOf } from './identity.js';
import { type DutyRole, testedIn } from './live-duty.js';

export function checkDuties(policy: Policy, findings: Findings): void {
  for (const duty of new Set(policy.permissions.flatMap(({ duties }) => duties))) checkDuty(duty, 'duty', findings);
  for (const duty of new Set(policy.prohibitions.flatMap(({ remedies }) => remedies)))
    checkDuty(duty, 'remedy', findings);
  for (const duty of policy.obligations) checkDuty(duty, 'obligation', findings);
  for (const permission of policy.permissions) checkPricedTargets(permission.duties, [permission], findings);
  checkPricedTargets(policy.obligations, policy.permissions, findings);
}

/** A duty's target is what the duty acts on, but an author may take it for the calls that the price is for. */
function checkPricedTargets(duties: readonly Duty[], permissions: readonly Permission[], { warnings }: Findings): void {
  const priced = duties.filter(({ price, targets }) => price && targets.length);
  if (!priced.length) return;
  const permitted = [...new Set(permissions.flatMap(({ targets }) => (targets.length ? idsOf(targets) : [''])))];
  for (const duty of priced) {
    const named = new Set(idsOf(duty.targets));
    if (permitted.every((id) => named.has(id))) continue;
    note(warnings, duty, [
      "A duty's target does not narrow its price: calls to other targets are charged too.",
      'To price some intents only, make this the duty of a permission on just those.',
    ]);
  }
}

function checkDuty(duty: Duty, role: DutyRole | 'consequence', findings: Findings): void {
  const { faults, warnings } = findings;
  const shape = shapeOf(duty);
  const isPenalty = role === 'remedy' || role === 'consequence';
  for (const comparison of comparisonsIn(testedIn(duty, shape))) checkComparison(comparison, 'duty', findings);

  let isTracked = false;
  for (const action of duty.actions) {
    const manner = mannerOf(action.refinements, shape);
    const details = [...manner, ...duty.targets.flatMap(({ refinements }) => refinements)];
    if (action.id === 'signPayload') checkSigning(duty, shape, manner, isPenalty, findings);
    else if (MET_BY_AUTHORITY.has(action.id) || (action.id === 'compensate' && duty.price && !isPenalty)) {
      for (const one of role === 'obligation' ? manner : details) {
        note(faults, one, [
          `The authority meets the duty to ${action.id} itself, and cannot keep to this refinement.`,
          'If it says when the duty applies, make it a "constraint" of the duty.',
        ]);
      }
    } else {
      isTracked = true;
      for (const one of details) {
        note(warnings, one, ['The authority cannot see this. Whoever declares or confirms the duty vouches for it.']);
      }
    }
  }

  if (!isPenalty) checkAmounts(duty, findings);
  if (isTracked) checkTiming(duty, shape, findings);
  if (role === 'duty' && duty.price && shape.deadline && !shape.afterUse) {
    note(faults, duty, [
      'A time limit on a price could be when to pay it, or when it stops applying.',
      'Calls are charged as they are made. For a price that ends, put the time limit on its permission.',
    ]);
  }
  if (role === 'obligation' && duty.price && (shape.every ?? duty.price.interval) && shape.deadline?.at !== undefined) {
    note(faults, duty, [
      'An end date on a recurring fee could be when to pay it, or when it stops applying.',
      'For a fee that ends or changes on a date, make it the duty of a permission that has that date.',
    ]);
  }
  if (!isPenalty && duty.price && duty.related?.some((party) => party.role.startsWith('compensat'))) {
    note(warnings, duty, ["The price is charged to the agent's billing account, whoever is named to pay or be paid."]);
  }
  if (role === 'consequence') {
    for (const one of shape.conditions) {
      note(faults, one, ['A consequence becomes owed with no call to test this against.', 'Keep only its deadline.']);
    }
  }
  if (isPenalty && (shape.every ?? duty.price?.interval) !== undefined) {
    note(faults, duty, [`A ${role} is owed once, and cannot recur.`, 'Remove its timeInterval.']);
  }

  const recurs = role === 'obligation' && shape.every !== undefined;
  const canBeMissed = isTracked && (shape.deadline !== undefined || recurs);
  const hint = 'Give the duty a deadline, such as "elapsedTime lteq P7D".';
  if (!canBeMissed && duty.consequences.length) {
    note(warnings, duty, [
      'This duty cannot be missed, so its consequences are never owed.',
      isTracked ? hint : undefined,
    ]);
  } else if (!canBeMissed && isTracked && (role === 'obligation' || (role === 'duty' && shape.afterUse))) {
    note(warnings, duty, ['This duty has no deadline, so it can stay pending for ever and stop no call.', hint]);
  }
  for (const consequence of duty.consequences) checkDuty(consequence, 'consequence', findings);
}

/** An exact amount that was not read as the price would wait for one confirmation, and never be charged. */
function checkAmounts({ actions, constraints }: Duty, { faults }: Findings): void {
  const payments = actions.filter(({ id }) => id === 'compensate');
  if (!payments.length) return;
  for (const one of comparisonsIn([...constraints, ...payments.flatMap(({ refinements }) => refinements)])) {
    if (one.leftOperand !== 'payAmount' || one.operator !== 'eq') continue;
    note(faults, one, [
      'This amount cannot be charged: it is a reference, it stands inside "or" or "xone", or its duty has other actions.',
      'Give the payment a duty of its own, with one amount written in it. A policy\'s own "action" joins each obligation\'s.',
    ]);
  }
}

const runsOut = (comparison: Comparison): boolean =>
  ['dateTime', 'elapsedTime', 'event'].includes(comparison.leftOperand) &&
  operatorOf(comparison, 'duty').startsWith('lt') &&
  !isAboutUsage(comparison);

function checkTiming({ actions }: Duty, { timing, conditions }: DutyShape, { faults, warnings }: Findings): void {
  const refinements = actions.length > 1 ? conjuncts(actions.flatMap((action) => action.refinements)) : [];
  for (const one of refinements.filter((refinement) => timing.has(refinement))) {
    note(faults, one, [
      "This says when one action is owed, and would put off the duty's other actions too.",
      'Give that action a duty of its own.',
    ]);
  }
  for (const one of comparisonsIn(conditions).filter(runsOut)) {
    note(warnings, one, [
      'This is no deadline: it says whether the duty applies, so once it has passed the duty is not owed.',
      'A deadline has its date or duration in the policy, and stands outside "or" and "xone".',
    ]);
  }
}

function checkSigning(
  duty: Duty,
  shape: DutyShape,
  manner: Constraint[],
  isPenalty: boolean,
  findings: Findings,
): void {
  if (isPenalty || shape.timing.size) {
    note(findings.faults, duty, [
      'signPayload is checked on each call, so it cannot be owed later, by a date or now and then.',
    ]);
  }
  for (const comparison of comparisonsIn(manner)) {
    if (comparison.leftOperand === 'publicKey') checkComparison(comparison, 'duty', findings);
    else note(findings.faults, comparison, ['Of a signature, only its publicKey can be checked.']);
  }
}
