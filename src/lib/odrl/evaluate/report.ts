/** Why each rule did or did not apply. */
import { timestampOrNull } from '../../time.js';
import { canonicalAction } from '../vocabulary.js';
import type { Actions } from './actions.js';
import type { WorldRule } from './compile.js';
import type { Check } from './constraint.js';
import { areDischarged, dueIn, blocksPermission, stateOf, type CompiledDuty } from './duty-state.js';
import { anyListed, assigneesMet, isFor, nameOf } from './rule.js';
import type { ConstraintReport, DutyReport, RuleReport } from './schemas.js';
import { showFact, showRight } from './show.js';
import { both, type Truth } from './truth.js';
import type { WorldContext } from './world.js';

function reportCheck({ constraint, test, read, members }: Check<WorldContext>, ctx: WorldContext): ConstraintReport {
  const { uid, pointer } = constraint;
  const truth = test(ctx);
  const report = {
    constraint: uid ?? pointer,
    pointer,
    satisfied: truth === true,
    truth: truth === undefined ? 'unknown' : truth ? 'true' : 'false',
  } as const;
  if (constraint.kind !== 'comparison') {
    return { ...report, operator: constraint.kind, members: reportChecks(members, ctx) };
  }
  return {
    ...report,
    operator: constraint.operator,
    left_operand: constraint.leftOperand,
    left: showFact(read?.(ctx), constraint),
    right: showRight(constraint, ctx),
  };
}

const reportChecks = (checks: readonly Check<WorldContext>[], ctx: WorldContext): ConstraintReport[] =>
  checks.map((check) => reportCheck(check, ctx));

function reportDuty(duty: CompiledDuty, ctx: WorldContext): DutyReport {
  const state = stateOf(duty, ctx);
  return {
    duty: nameOf(duty.rule),
    pointer: duty.rule.pointer,
    actions: duty.actions.map(({ id }) => id),
    active: state !== 'inactive',
    state,
    due_at: timestampOrNull(dueIn(duty, ctx)) ?? undefined,
    constraints: reportChecks(duty.conditions, ctx),
    consequences: duty.consequences.map((consequence) => reportDuty(consequence, ctx)),
  };
}

/** The parts of a rule that an act meets, and whether the rule then applies. */
function partsMet(compiled: WorldRule, ctx: WorldContext, hierarchy: Actions) {
  const reaches = hierarchy.reachOf(canonicalAction(ctx.act.action));
  const actions = compiled.actions.filter(({ id }) => reaches(compiled.rule.kind, id));
  const targets = compiled.targets.filter(({ id }) => ctx.assets.includes(id));
  const onTarget = !compiled.targets.length || anyListed(targets)(ctx);
  const truth: Truth = [compiled.party(ctx), anyListed(actions)(ctx), onTarget, compiled.holds(ctx)].reduce(both);
  return { actions, targets, truth };
}

export function reportRule(compiled: WorldRule, ctx: WorldContext, hierarchy: Actions): RuleReport {
  const { rule, duties } = compiled;
  const { actions, targets, truth } = partsMet(compiled, ctx, hierarchy);
  const assignees = assigneesMet(compiled, ctx.parties);
  const report = {
    rule: nameOf(rule),
    pointer: rule.pointer,
    kind: rule.kind,
    active: truth === true && !duties.some((duty) => blocksPermission(duty, ctx)),
    premises: {
      party: isFor(compiled, ctx.parties),
      action: actions.length > 0,
      target: !compiled.targets.length || targets.length > 0,
      refinements: [...actions, ...targets, ...assignees].flatMap(({ checks }) => reportChecks(checks, ctx)),
      constraints: reportChecks(compiled.constraints, ctx),
    },
    duties: duties.map((duty) => reportDuty(duty, ctx)),
  };
  if (rule.kind === 'permission') return report;

  // Doing all its remedies clears an infringement. The action stays prohibited.
  const isInfringed = ctx.performed.some((act) => partsMet(compiled, act, hierarchy).truth === true);
  const isRemedied = duties.length > 0 && areDischarged(duties, ctx);
  return {
    ...report,
    active: truth !== false,
    state: !isInfringed ? 'pending' : isRemedied ? 'fulfilled' : 'violated',
  };
}

export function reportObligation(duty: CompiledDuty, ctx: WorldContext): RuleReport {
  const { duty: rule, pointer, active, state, constraints, consequences } = reportDuty(duty, ctx);
  const assignees = assigneesMet(duty, ctx.parties);
  return {
    rule,
    pointer,
    kind: 'obligation',
    active: active && duty.party(ctx) !== false,
    premises: {
      party: isFor(duty, ctx.parties),
      refinements: assignees.flatMap(({ checks }) => reportChecks(checks, ctx)),
      constraints,
    },
    state,
    duties: consequences.map((consequence) => ({ ...consequence, consequences: [] })),
  };
}
