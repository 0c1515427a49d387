/** Why each rule did or did not apply. */
import { timestampOrNull } from '../../time.js';
import { canonicalAction } from '../vocabulary.js';
import type { Actions } from './actions.js';
import type { WorldRule } from './compile.js';
import type { Check } from './constraint.js';
import { areSettled, dueIn, standsInTheWay, stateOf, type CompiledDuty } from './duty-state.js';
import { anyListed, assigneesMet, isFor, nameOf } from './rule.js';
import type { ConstraintReport, DutyReport, RuleReport } from './schemas.js';
import { showFact, showRight } from './show.js';
import { both, type Truth } from './truth.js';
import type { WorldScene } from './world.js';

function reportCheck({ constraint, test, read, members }: Check<WorldScene>, scene: WorldScene): ConstraintReport {
  const { uid, pointer } = constraint;
  const truth = test(scene);
  const report = {
    constraint: uid ?? pointer,
    pointer,
    satisfied: truth === true,
    truth: truth === undefined ? 'unknown' : truth ? 'true' : 'false',
  } as const;
  if (constraint.kind !== 'comparison') {
    return { ...report, operator: constraint.kind, members: reportChecks(members, scene) };
  }
  return {
    ...report,
    operator: constraint.operator,
    left_operand: constraint.leftOperand,
    left: showFact(read?.(scene), constraint),
    right: showRight(constraint, scene),
  };
}

const reportChecks = (checks: readonly Check<WorldScene>[], scene: WorldScene): ConstraintReport[] =>
  checks.map((check) => reportCheck(check, scene));

function reportDuty(duty: CompiledDuty, scene: WorldScene): DutyReport {
  const state = stateOf(duty, scene);
  return {
    duty: nameOf(duty.rule),
    pointer: duty.rule.pointer,
    actions: duty.actions.map(({ id }) => id),
    active: state !== 'inactive',
    state,
    due_at: timestampOrNull(dueIn(duty, scene)) ?? undefined,
    constraints: reportChecks(duty.conditions, scene),
    consequences: duty.consequences.map((consequence) => reportDuty(consequence, scene)),
  };
}

/** The parts of a rule that an act meets, and whether the rule then applies. */
function meeting(compiled: WorldRule, scene: WorldScene, hierarchy: Actions) {
  const reaches = hierarchy.reachOf(canonicalAction(scene.act.action));
  const actions = compiled.actions.filter(({ id }) => reaches(compiled.rule.kind, id));
  const targets = compiled.targets.filter(({ id }) => scene.assets.includes(id));
  const onTarget = !compiled.targets.length || anyListed(targets)(scene);
  const truth: Truth = [compiled.party(scene), anyListed(actions)(scene), onTarget, compiled.holds(scene)].reduce(both);
  return { actions, targets, truth };
}

export function reportRule(compiled: WorldRule, scene: WorldScene, hierarchy: Actions): RuleReport {
  const { rule, duties } = compiled;
  const { actions, targets, truth } = meeting(compiled, scene, hierarchy);
  const assignees = assigneesMet(compiled, scene.parties);
  const report = {
    rule: nameOf(rule),
    pointer: rule.pointer,
    kind: rule.kind,
    active: truth === true && !duties.some((duty) => standsInTheWay(duty, scene)),
    premises: {
      party: isFor(compiled, scene.parties),
      action: actions.length > 0,
      target: !compiled.targets.length || targets.length > 0,
      refinements: [...actions, ...targets, ...assignees].flatMap(({ checks }) => reportChecks(checks, scene)),
      constraints: reportChecks(compiled.constraints, scene),
    },
    duties: duties.map((duty) => reportDuty(duty, scene)),
  };
  if (rule.kind === 'permission') return report;

  // Doing all its remedies clears an infringement. The action stays prohibited.
  const isInfringed = scene.performed.some((act) => meeting(compiled, act, hierarchy).truth === true);
  const isRemedied = duties.length > 0 && areSettled(duties, scene);
  return {
    ...report,
    active: truth !== false,
    state: !isInfringed ? 'pending' : isRemedied ? 'fulfilled' : 'violated',
  };
}

export function reportObligation(duty: CompiledDuty, scene: WorldScene): RuleReport {
  const { duty: rule, pointer, active, state, constraints, consequences } = reportDuty(duty, scene);
  const assignees = assigneesMet(duty, scene.parties);
  return {
    rule,
    pointer,
    kind: 'obligation',
    active: active && duty.party(scene) !== false,
    premises: {
      party: isFor(duty, scene.parties),
      refinements: assignees.flatMap(({ checks }) => reportChecks(checks, scene)),
      constraints,
    },
    state,
    duties: consequences.map((consequence) => ({ ...consequence, consequences: [] })),
  };
}
