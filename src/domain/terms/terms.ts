/** A policy, compiled for live calls. */
import { Actions } from '../../lib/odrl/evaluate/actions.js';
import { canGrant, dutiesOf } from '../../lib/odrl/evaluate/compile.js';
import { reachable, readFacts } from '../../lib/odrl/evaluate/facts.js';
import { type Bucket, type Match, RuleIndex } from '../../lib/odrl/evaluate/rule-index.js';
import { type CompiledRule, compileRule, isFor, nameOf, prohibitionsWin } from '../../lib/odrl/evaluate/rule.js';
import type { Duty, Permission, Policy, Prohibition } from '../../lib/odrl/model.js';
import { canonicalAction } from '../../lib/odrl/vocabulary.js';
import { finish, mapInSteps, type Steps } from '../../lib/steps.js';
import type { AgentFacts, CallContext } from './call-context.js';
import type { Party, Target } from './call.js';
import { Counting } from './counting.js';
import { DutyKeys } from './duty-keys.js';
import type { Naming } from './lineage.js';
import { markTiers } from './tiers.js';
import { compileLiveDuty, type LiveDuty, testedIn } from './live-duty.js';
import { ownFacts } from './operands.js';
import { CURRENT_SEMANTICS, type Semantics } from './semantics.js';

export interface LiveRule extends CompiledRule<CallContext, Permission | Prohibition> {
  name: string;
  counting: Counting;
  /** Whether it has no price and no fee. */
  isFree: boolean;
  /** A permission's duties, or a prohibition's remedies. */
  duties: readonly LiveDuty[];
}

/** An obligation is the agent's, whatever it calls. Its conditions count all the agent's allowed calls. */
export interface LiveObligation extends LiveDuty {
  counting: Counting;
}

export type LiveMatch = Match<CallContext, LiveRule>;
export type LiveBucket = Bucket<CallContext, LiveRule>;

export interface CallBuckets {
  permissions: readonly LiveBucket[];
  prohibitions: readonly LiveBucket[];
}

export interface KnownAgent extends AgentFacts {
  /** Those that could be this agent's. */
  obligations: readonly LiveObligation[];
}

export interface Terms extends Naming {
  policy: Policy;
  semantics: Semantics;
  /** In the order in which they are tried. */
  permissions: readonly LiveRule[];
  /** Those that can deny a call. */
  prohibitions: readonly LiveRule[];
  obligations: readonly LiveObligation[];
  /** The permissions that wait for a duty to be fulfilled. */
  withPreconditions: readonly LiveRule[];
  hasRecurringFees: boolean;
  /** The agents and groups that a permission is for, or that the document puts in a collection. */
  namedParties: ReadonlySet<string>;
  bucketsFor(target: Target): CallBuckets;
  /** The agent as this policy sees it. Cached for each agent row. */
  viewOf(agent: Party): KnownAgent;
}

/** All that tells the terms of one document apart. */
export type TermsKey = Pick<Terms, 'name' | 'lineage' | 'semantics'>;

const hasRecurringFee = ({ steps }: LiveDuty): boolean =>
  steps.some((step) => step.type === 'price' && step.fee?.interval);

const hasPrecondition = ({ steps, stepsOfOthers }: LiveDuty): boolean =>
  [...steps, ...stepsOfOthers].some((step) => step.type === 'tracked' && step.kind === 'precondition');

/** By default, as the first version of its name. */
export const compileTerms = (
  policy: Policy,
  name: string,
  { lineage = {}, semantics = CURRENT_SEMANTICS }: Partial<TermsKey> = {},
): Terms => finish(compileTermsInSteps(policy, { name, lineage, semantics }));

/** `actionsInUse` are indexed now. Any other is indexed at its first call. */
export function* compileTermsInSteps(
  policy: Policy,
  { name, lineage, semantics }: TermsKey,
  actionsInUse: Iterable<string> = [],
): Steps<Terms> {
  const naming = { name, lineage };
  const keys = new DutyKeys(naming);
  const shared = { duty: new Map<Duty, LiveDuty>(), remedy: new Map<Duty, LiveDuty>() };
  const ruleOf = (rule: Permission | Prohibition): LiveRule => {
    const role = rule.kind === 'permission' ? 'duty' : 'remedy';
    const duties = dutiesOf(rule).map((duty) =>
      shared[role].getOrInsertComputed(duty, () => compileLiveDuty(duty, role, rule, keys)),
    );
    const counting = new Counting(
      naming,
      rule,
      duties.flatMap(({ duty, shape }) => testedIn(duty, shape)),
    );
    const isFree = duties.every(({ steps }) => steps.every(({ type }) => type !== 'price'));
    return { ...compileRule(rule, ownFacts), name: nameOf(rule), counting, isFree, duties };
  };

  // The first permission that allows a call is the one counted and charged. Those with no price are tried first, so
  // a free allowance is used up before anything is paid; then document order holds, so a price list reads downwards.
  const listed = yield* mapInSteps(canGrant(policy) ? policy.permissions : [], ruleOf);
  const permissions = [...listed.filter(({ isFree }) => isFree), ...listed.filter(({ isFree }) => !isFree)];
  markTiers(permissions);
  const prohibitions = yield* mapInSteps(prohibitionsWin(policy.conflict) ? policy.prohibitions : [], ruleOf);
  const obligations = yield* mapInSteps(policy.obligations, (duty) => {
    const live = compileLiveDuty(duty, 'obligation', undefined, keys);
    return { ...live, counting: new Counting(naming, duty, testedIn(duty, live.shape)) };
  });

  const actions = new Actions(policy.actionParents);
  const permitting = new RuleIndex<CallContext, LiveRule>(permissions, actions);
  const prohibiting = new RuleIndex<CallContext, LiveRule>(prohibitions, actions);
  for (const action of actionsInUse)
    for (const index of [permitting, prohibiting]) yield* index.prepare(canonicalAction(action));
  const bucketsOf = (target: Target): CallBuckets => {
    const [action, names] = [canonicalAction(target.action), reachable(target.names, policy.memberships)];
    return { permissions: permitting.bucketsFor(action, names), prohibitions: prohibiting.bucketsFor(action, names) };
  };
  const describeAgent = (agent: Party): KnownAgent => {
    const parties = reachable([agent.id, ...agent.groups], policy.memberships);
    return {
      parties,
      attributes: readFacts(agent.attributes),
      obligations: obligations.filter(({ compiled }) => isFor(compiled, parties)),
    };
  };
  const buckets = new WeakMap<Target, CallBuckets>();
  const agents = new WeakMap<Party, KnownAgent>();
  return {
    policy,
    name,
    lineage,
    semantics,
    permissions,
    prohibitions,
    obligations,
    withPreconditions: permissions.filter(({ duties }) => duties.some(hasPrecondition)),
    hasRecurringFees: [...shared.duty.values(), ...obligations].some(hasRecurringFee),
    namedParties: new Set([
      ...policy.permissions.flatMap(({ assignees }) => assignees.map(({ id }) => id)),
      ...policy.memberships.keys(),
    ]),
    bucketsFor: (target) => buckets.getOrInsertComputed(target, bucketsOf),
    viewOf: (agent) => agents.getOrInsertComputed(agent, describeAgent),
  };
}
