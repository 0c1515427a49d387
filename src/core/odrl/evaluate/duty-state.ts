/** Duties as the Recommendation has them, with their state taken from a supplied world. */
import type { Comparison, Duty } from '../model.js';
import { canonicalAction } from '../vocabulary.js';
import type { Actions } from './actions.js';
import { allHold, compileConstraints, type Check } from './constraint.js';
import { dueAt, mannerOf, shapeOf, type DutyShape } from './duty-shape.js';
import { durationOf } from './order.js';
import { compileRule, type CompiledRule } from './rule.js';
import type { DutyReport } from './schemas.js';
import type { WorldScene } from './world.js';

export interface CompiledDuty extends CompiledRule<WorldScene, Duty> {
  shape: DutyShape;
  conditions: readonly Check<WorldScene>[];
  /** For each of its actions, whether an act counts as that. */
  steps: readonly ((act: WorldScene) => boolean)[];
  consequences: readonly CompiledDuty[];
}

export function compileDuty(duty: Duty, actions: Actions): CompiledDuty {
  const shape = shapeOf(duty);
  const compiled = compileRule<WorldScene, Duty>(duty);
  const site = { kind: 'duty', subject: 'request' } as const;
  const steps = duty.actions.map(({ id, refinements }) => {
    const manner = mannerOf(refinements, shape);
    const isRight = allHold(compileConstraints(id === 'compensate' ? [...manner, ...amountOf(duty)] : manner, site));
    return (act: WorldScene): boolean =>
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
export function dueIn({ shape }: CompiledDuty, scene: WorldScene): number | null {
  const elapsed = shape.deadline && durationOf(scene.fact('request', 'elapsedTime'));
  return dueAt(shape.deadline, elapsed && scene.now - elapsed.until);
}

/** A duty that was missed is fulfilled only once it has been done late, and all its consequences too. */
export function stateOf(duty: CompiledDuty, scene: WorldScene): DutyReport['state'] {
  if (duty.conditions.some(({ test }) => test(scene) === false)) return 'inactive';
  const { uid, pointer } = duty.rule;
  const given = scene.stateOf(uid ?? pointer) ?? scene.stateOf(pointer);
  if (given === 'fulfilled') return given;

  const isDoneBefore = (time: number): boolean =>
    duty.steps.every((counts) => scene.performed.some((act) => act.now < time && counts(act)));
  const due = dueIn(duty, scene) ?? Infinity;
  if (given !== 'violated') {
    if (isDoneBefore(due)) return 'fulfilled';
    if (scene.now < due) return 'pending';
  }
  return isDoneBefore(Infinity) && areSettled(duty.consequences, scene) ? 'fulfilled' : 'violated';
}

export const areSettled = (duties: readonly CompiledDuty[], scene: WorldScene): boolean =>
  duties.every((duty) => ['fulfilled', 'inactive'].includes(stateOf(duty, scene)));

/** A permission's duty comes first, unless it is marked as owed after use. */
export function standsInTheWay(duty: CompiledDuty, scene: WorldScene): boolean {
  const state = stateOf(duty, scene);
  return state === 'violated' || (state === 'pending' && !duty.shape.afterUse);
}
