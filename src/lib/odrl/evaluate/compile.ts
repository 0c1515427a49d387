import type { Duty, Permission, Policy, Prohibition } from '../model.js';
import { Actions } from './actions.js';
import { compileDuty, type CompiledDuty } from './duty-state.js';
import { compileRule, type CompiledRule } from './rule.js';
import { RuleIndex } from './rule-index.js';
import type { WorldContext } from './world.js';

export interface WorldRule extends CompiledRule<WorldContext, Permission | Prohibition> {
  /** A permission's duties, or a prohibition's remedies. */
  duties: readonly CompiledDuty[];
}

export interface CompiledPolicy {
  policy: Policy;
  actions: Actions;
  permissions: RuleIndex<WorldContext, WorldRule>;
  prohibitions: RuleIndex<WorldContext, WorldRule>;
  obligations: readonly CompiledDuty[];
}

export const dutiesOf = (rule: Permission | Prohibition): Duty[] =>
  rule.kind === 'permission' ? rule.duties : rule.remedies;

/** A Request asks and an Assertion claims. An Offer is evaluated as if accepted, which is what signing it does. */
export const canGrant = (policy: Policy): boolean => policy.class !== 'Request' && policy.class !== 'Assertion';

export function compilePolicy(policy: Policy): CompiledPolicy {
  const actions = new Actions(policy.actionParents);
  const shared = new Map<Duty, CompiledDuty>();
  const dutyOf = (duty: Duty): CompiledDuty => shared.getOrInsertComputed(duty, () => compileDuty(duty, actions));
  const indexOf = (rules: readonly (Permission | Prohibition)[]): RuleIndex<WorldContext, WorldRule> =>
    new RuleIndex(
      rules.map((rule) => ({ ...compileRule(rule), duties: dutiesOf(rule).map(dutyOf) })),
      actions,
    );
  return {
    policy,
    actions,
    permissions: indexOf(policy.permissions),
    prohibitions: indexOf(policy.prohibitions),
    obligations: policy.obligations.map(dutyOf),
  };
}
