/** ODRL on its own: a policy, a request and a supplied world. */
import { canonicalAction } from '../vocabulary.js';
import { canGrant, type CompiledPolicy } from './compile.js';
import { blocksPermission, stateOf } from './duty-state.js';
import { memoised } from './facts.js';
import { reportObligation, reportRule } from './report.js';
import { prohibitionsWin } from './rule.js';
import { matchesOn } from './rule-index.js';
import type { EvaluationRequest, Explanation, World } from './schemas.js';
import { instantOf, WorldContext } from './world.js';

export { compilePolicy, type CompiledPolicy } from './compile.js';

const actionOf = memoised(canonicalAction);

function contextOf(
  { policy }: CompiledPolicy,
  request: EvaluationRequest,
  world: Partial<World>,
  now: number,
): WorldContext {
  const { assignee, action, target, context } = request;
  return new WorldContext(policy, world, { party: assignee, action: actionOf(action), target, context }, now);
}

const nowIn = ({ now = '' }: Partial<World>): number => instantOf(now);

/** What no permission allows is denied, and so is everything for a party with a violated obligation. */
function allows(compiled: CompiledPolicy, ctx: WorldContext): boolean {
  const { policy } = compiled;
  if (!canGrant(policy) || !isPermitted(compiled, ctx)) return false;
  return !(prohibitionsWin(policy.conflict) && isProhibited(compiled, ctx)) && !isInBreach(compiled, ctx);
}

function isPermitted({ permissions }: CompiledPolicy, ctx: WorldContext): boolean {
  for (const { test, compiled } of matchesOn(permissions.bucketsFor(ctx.act.action, ctx.assets), ctx.parties)) {
    if (test(ctx) === true && !compiled.duties.some((duty) => blocksPermission(duty, ctx))) return true;
  }
  return false;
}

function isProhibited({ prohibitions }: CompiledPolicy, ctx: WorldContext): boolean {
  for (const { test } of matchesOn(prohibitions.bucketsFor(ctx.act.action, ctx.assets), ctx.parties)) {
    if (test(ctx) !== false) return true;
  }
  return false;
}

const isInBreach = ({ obligations }: CompiledPolicy, ctx: WorldContext): boolean =>
  obligations.some((duty) => duty.party(ctx) !== false && stateOf(duty, ctx) === 'violated');

/** `now` spares a caller that has the time as a number from writing it as text. */
export const isAllowed = (
  compiled: CompiledPolicy,
  request: EvaluationRequest,
  world: Partial<World>,
  now = nowIn(world),
): boolean => allows(compiled, contextOf(compiled, request, world, now));

export function explain(
  compiled: CompiledPolicy,
  request: EvaluationRequest,
  world: Partial<World>,
  now = nowIn(world),
): Explanation {
  const { policy, actions, permissions, prohibitions, obligations } = compiled;
  const ctx = contextOf(compiled, request, world, now);
  const rules = [
    ...[...permissions.rules, ...prohibitions.rules].map((rule) => reportRule(rule, ctx, actions)),
    ...obligations.map((duty) => reportObligation(duty, ctx)),
  ];
  const isMet = (kind: string): boolean => rules.some((rule) => rule.kind === kind && rule.active);
  const conflict = isMet('permission') && isMet('prohibition') ? policy.conflict : undefined;
  return { allowed: allows(compiled, ctx), conflict, rules };
}
