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
import { DutyKeys } from './identity.js';
import { compileLiveDuty, type LiveDuty, testedIn } from './live-duty.js';
import { ownFacts } from './operands.js';
import { CURRENT_SEMANTICS, type Semantics } from './semantics.js';

export interface LiveRule extends CompiledRule<CallContext, Permission | Prohibition> {
  name: string;
  counting: Counting;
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

export interface Terms {
  policy: Policy;
  name: string;
  semantics: Semantics;
  /** In the order in which they are tried. */
  permissions: readonly LiveRule[];
  /** Those that can deny a call. */
  prohibitions: readonly LiveRule[];
  obligations: readonly LiveObligation[];
  /** The permissions that wait for a duty to be fulfilled. */
  withPreconditions: readonly LiveRule[];
  hasThresholds: boolean;
  /** The agents and groups that a permission is for, or that the document puts in a collection. */
  namedParties: ReadonlySet<string>;
  bucketsFor(target: Target): CallBuckets;
  /** The agent as this policy sees it. Cached for each agent row. */
  viewOf(agent: Party): KnownAgent;
}

const isFree = ({ duties }: LiveRule): boolean =>
  duties.every(({ steps }) => steps.every(({ type }) => type !== 'price'));

const hasPrecondition = ({ steps, stepsOfOthers }: LiveDuty): boolean =>
  [...steps, ...stepsOfOthers].some((step) => step.type === 'tracked' && step.kind === 'precondition');

export const compileTerms = (policy: Policy, name: string, semantics = CURRENT_SEMANTICS): Terms =>
  finish(compileTermsInSteps(policy, name, semantics));

/** `actionsInUse` are indexed now. Any other is indexed at its first call. */
export function* compileTermsInSteps(
  policy: Policy,
  name: string,
  semantics: Semantics,
  actionsInUse: Iterable<string> = [],
): Steps<Terms> {
  const keys = new DutyKeys(name);
  const shared = { duty: new Map<Duty, LiveDuty>(), remedy: new Map<Duty, LiveDuty>() };
  const ruleOf = (rule: Permission | Prohibition): LiveRule => {
    const role = rule.kind === 'permission' ? 'duty' : 'remedy';
    const duties = dutiesOf(rule).map((duty) =>
      shared[role].getOrInsertComputed(duty, () => compileLiveDuty(duty, role, rule, keys)),
    );
    const counting = new Counting(
      name,
      rule,
      duties.flatMap(({ duty, shape }) => testedIn(duty, shape)),
    );
    return { ...compileRule(rule, ownFacts), name: nameOf(rule), counting, duties };
  };

  // The first permission that allows a call is the one counted and charged. Those with no price are tried first, so
  // a free allowance is used up before anything is paid; then document order holds, so a price list reads downwards.
  const listed = yield* mapInSteps(canGrant(policy) ? policy.permissions : [], ruleOf);
  const permissions = [...listed.filter(isFree), ...listed.filter((rule) => !isFree(rule))];
  const prohibitions = yield* mapInSteps(prohibitionsWin(policy.conflict) ? policy.prohibitions : [], ruleOf);
  const obligations = yield* mapInSteps(policy.obligations, (duty) => {
    const live = compileLiveDuty(duty, 'obligation', undefined, keys);
    return { ...live, counting: new Counting(name, duty, testedIn(duty, live.shape)) };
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
    semantics,
    permissions,
    prohibitions,
    obligations,
    withPreconditions: permissions.filter(({ duties }) => duties.some(hasPrecondition)),
    hasThresholds: permissions.some(({ counting }) => counting.hasThreshold),
    namedParties: new Set([
      ...policy.permissions.flatMap(({ assignees }) => assignees.map(({ id }) => id)),
      ...policy.memberships.keys(),
    ]),
    bucketsFor: (target) => buckets.getOrInsertComputed(target, bucketsOf),
    viewOf: (agent) => agents.getOrInsertComputed(agent, describeAgent),
  };
}
