/** Duties as the Recommendation has them, with their state taken from a supplied world. */
import type { Comparison, Duty } from '../model.js';
import { canonicalAction } from '../vocabulary.js';
import type { Actions } from './actions.js';
import { allHold, compileConstraints, type Check } from './constraint.js';
import { dueAt, mannerOf, shapeOf, type DutyShape } from './duty-shape.js';
import { durationOf } from './order.js';
import { compileRule, type CompiledRule } from './rule.js';
import type { DutyReport } from './schemas.js';
import type { WorldContext } from './world.js';

export interface CompiledDuty extends CompiledRule<WorldContext, Duty> {
  shape: DutyShape;
  conditions: readonly Check<WorldContext>[];
  /** For each of its actions, whether an act counts as that. */
  steps: readonly ((act: WorldContext) => boolean)[];
  consequences: readonly CompiledDuty[];
}

export function compileDuty(duty: Duty, actions: Actions): CompiledDuty {
  const shape = shapeOf(duty);
  const compiled = compileRule<WorldContext, Duty>(duty);
  const site = { kind: 'duty', subject: 'request' } as const;
  const steps = duty.actions.map(({ id, refinements }) => {
    const manner = mannerOf(refinements, shape);
    const isRight = allHold(compileConstraints(id === 'compensate' ? [...manner, ...amountOf(duty)] : manner, site));
    return (act: WorldContext): boolean =>
      actions.reachOf(canonicalAction(act.act.action))('duty', id) &&
      compiled.party(act) === true &&
      (!act.assets.length || !duty.targets.length || duty.targets.some((target) => act.assets.includes(target.id))) &&
      isRight(act) === true;
  });
  return {
    ...compiled,
    shape,
    conditions: compileConstraints(shape.conditions, site),
    steps,
    consequences: duty.consequences.map((consequence) => compileDuty(consequence, actions)),
  };
}

function amountOf({ price, pointer }: Duty): Comparison[] {
  if (!price) return [];
  const values = [{ type: 'number', decimal: price.amount } as const];
  return [{ kind: 'comparison', pointer, leftOperand: 'payAmount', operator: 'eq', values, unit: price.currency }];
}

/** A deadline given as a duration can be placed only when the request says, in `elapsedTime`, how much has run. */
export function dueIn({ shape }: CompiledDuty, ctx: WorldContext): number | null {
  const elapsed = shape.deadline && durationOf(ctx.fact('request', 'elapsedTime'));
  return dueAt(shape.deadline, elapsed && ctx.now - elapsed.until);
}

/** A duty that was missed is fulfilled only once it has been done late, and all its consequences too. */
export function stateOf(duty: CompiledDuty, ctx: WorldContext): DutyReport['state'] {
  if (duty.conditions.some(({ test }) => test(ctx) === false)) return 'inactive';
  const { uid, pointer } = duty.rule;
  const given = ctx.stateOf(uid ?? pointer) ?? ctx.stateOf(pointer);
  if (given === 'fulfilled') return given;

  const isDoneBefore = (time: number): boolean =>
    duty.steps.every((counts) => ctx.performed.some((act) => act.now < time && counts(act)));
  const due = dueIn(duty, ctx) ?? Infinity;
  if (given !== 'violated') {
    if (isDoneBefore(due)) return 'fulfilled';
    if (ctx.now < due) return 'pending';
  }
  return isDoneBefore(Infinity) && areDischarged(duty.consequences, ctx) ? 'fulfilled' : 'violated';
}

export const areDischarged = (duties: readonly CompiledDuty[], ctx: WorldContext): boolean =>
  duties.every((duty) => ['fulfilled', 'inactive'].includes(stateOf(duty, ctx)));

/** A permission's duty comes first, unless it is marked as owed after use. */
export function blocksPermission(duty: CompiledDuty, ctx: WorldContext): boolean {
  const state = stateOf(duty, ctx);
  return state === 'violated' || (state === 'pending' && !duty.shape.afterUse);
}
