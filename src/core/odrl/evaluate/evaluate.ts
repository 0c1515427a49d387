/** ODRL on its own: a policy, a request and a supplied world. */
import { canonicalAction } from '../vocabulary.js';
import { canGrant, type CompiledPolicy } from './compile.js';
import { standsInTheWay, stateOf } from './duty-state.js';
import { remembered } from './facts.js';
import { reportObligation, reportRule } from './report.js';
import { prohibitionsWin } from './rule.js';
import { matchesOn } from './rule-index.js';
import type { EvaluationRequest, Explanation, World } from './schemas.js';
import { WorldScene } from './world.js';

export { compilePolicy, type CompiledPolicy } from './compile.js';

const actionOf = remembered(canonicalAction);

function sceneOf({ policy }: CompiledPolicy, request: EvaluationRequest, world: World): WorldScene {
  const { assignee, action, target, context } = request;
  return new WorldScene(policy, world, { party: assignee, action: actionOf(action), target, context, at: world.now });
}

/** What no permission allows is denied, and so is everything for a party with a violated obligation. */
function allows(compiled: CompiledPolicy, scene: WorldScene): boolean {
  const { policy } = compiled;
  if (!canGrant(policy) || !isPermitted(compiled, scene)) return false;
  return !(prohibitionsWin(policy.conflict) && isProhibited(compiled, scene)) && !isInBreach(compiled, scene);
}

function isPermitted({ permissions }: CompiledPolicy, scene: WorldScene): boolean {
  for (const { test, compiled } of matchesOn(permissions.shelvesFor(scene.act.action, scene.assets), scene.parties)) {
    if (test(scene) === true && !compiled.duties.some((duty) => standsInTheWay(duty, scene))) return true;
  }
  return false;
}

function isProhibited({ prohibitions }: CompiledPolicy, scene: WorldScene): boolean {
  for (const { test } of matchesOn(prohibitions.shelvesFor(scene.act.action, scene.assets), scene.parties)) {
    if (test(scene) !== false) return true;
  }
  return false;
}

const isInBreach = ({ obligations }: CompiledPolicy, scene: WorldScene): boolean =>
  obligations.some((duty) => duty.party(scene) !== false && stateOf(duty, scene) === 'violated');

export const isAllowed = (compiled: CompiledPolicy, request: EvaluationRequest, world: World): boolean =>
  allows(compiled, sceneOf(compiled, request, world));

export function explain(compiled: CompiledPolicy, request: EvaluationRequest, world: World): Explanation {
  const { policy, actions, permissions, prohibitions, obligations } = compiled;
  const scene = sceneOf(compiled, request, world);
  const rules = [
    ...[...permissions.rules, ...prohibitions.rules].map((rule) => reportRule(rule, scene, actions)),
    ...obligations.map((duty) => reportObligation(duty, scene)),
  ];
  const isMet = (kind: string): boolean => rules.some((rule) => rule.kind === kind && rule.active);
  const conflict = isMet('permission') && isMet('prohibition') ? policy.conflict : undefined;
  return { allowed: allows(compiled, scene), conflict, rules };
}
