/**
 * Every call shares one thread, so a policy under which one call could be slow, or its record large, is not published.
 * Publishing cannot know an agent's groups, a later intent or a call's facts, so each live call is weighed again.
 */

import type { Call, Target, DutyTemplate } from './call.js';
import { testsIn } from '../../lib/odrl/evaluate/operators.js';
import { Refusal } from '../../lib/refusal.js';
import { quote } from '../../lib/json/parse.js';
import { comparisonsIn } from '../../lib/odrl/evaluate/constraint.js';
import { byId, type Listed } from '../../lib/odrl/evaluate/rule.js';
import type { Constraint, Finding } from '../../lib/odrl/model.js';
import { figure } from '../../lib/odrl/read/diagnostics.js';
import { type LiveDuty, testedIn } from './live-duty.js';
import { CallContext } from './call-context.js';
import type { LiveMatch, LiveBucket, LiveObligation, Terms } from './terms.js';

interface Cost {
  /** Rules that are tested. */
  rules: number;
  /** Their comparisons and duties. */
  conditions: number;
  /** Counts, charges and duties that the call's record may hold. */
  effects: number;
}

const MOST: Cost = { rules: 1000, conditions: 10_000, effects: 250 };
/** A live call may cost this many times more, so that only an extreme one is refused under a policy that was accepted. */
const LIVE_ALLOWANCE = 10;
/** An agent's usage lists each of them. */
const MOST_LIMITS = 100_000;

const COMPLAINTS: Record<keyof Cost, [verb: string, noun: string, hint: string]> = {
  rules: ['be tested against', 'rules', 'Give rules a target or an assignee, or join them with "isAnyOf".'],
  conditions: [
    'be tested against',
    'constraints and duties',
    'Give rules a target or an assignee, or join values with "isAnyOf".',
  ],
  effects: ['move', 'counts, charges and duties', 'Give counted rules a target or an assignee, or use fewer.'],
};

const NOTHING: Cost = { rules: 0, conditions: 0, effects: 0 };

const combine =
  (join: (a: number, b: number) => number) =>
  (a: Cost, b: Cost): Cost => ({
    rules: join(a.rules, b.rules),
    conditions: join(a.conditions, b.conditions),
    effects: join(a.effects, b.effects),
  });
const plus = combine((a, b) => a + b);
const MEASURES = Object.keys(MOST) as (keyof Cost)[];
const sum = (costs: readonly Cost[]): Cost => costs.reduce(plus, NOTHING);
const highest = (costs: readonly Cost[]): Cost => costs.reduce(combine(Math.max), NOTHING);

/** `targets` are the calls to consider. The agent is taken to be the assignee for whom the call costs most. */
export function costFaults(terms: Terms, targets: readonly Target[]): Finding[] {
  const obligations = costOfObligations(terms.obligations);
  const costs = new Map<LiveBucket, Cost>();
  const costOfAll = (buckets: readonly LiveBucket[]): Cost =>
    sum(buckets.map((bucket) => costs.getOrInsertComputed(bucket, costOfBucket)));
  for (const target of targets) {
    const buckets = terms.bucketsFor(target);
    const cost = costOfCall(costOfAll(buckets.permissions), costOfAll(buckets.prohibitions), obligations);
    const excess = MEASURES.find((measure) => cost[measure] > MOST[measure]);
    if (!excess) continue;
    const [verb, noun, hint] = COMPLAINTS[excess];
    const call = target.uid ? `One call to ${quote(target.uid)}` : 'One call';
    return [
      {
        pointer: '',
        message: `${call} could ${verb} ${figure(cost[excess])} ${noun}, and the limit is ${figure(MOST[excess])}.`,
        hint,
      },
    ];
  }
  return tooManyLimits(terms);
}

/** It is a refusal and not a denial, so nothing is recorded, and no replay depends on how costs are weighed. */
export function refuseCostlyCall(terms: Terms, { agent, target, context }: Call): void {
  const { parties, obligations } = terms.viewOf(agent);
  const { permissions, prohibitions } = terms.bucketsFor(target);
  const cost = costOfCall(
    costFor(parties, permissions),
    costFor(parties, prohibitions),
    knownCosts.getOrInsertComputed(obligations, () => costOfObligations(obligations)),
  );
  // A constraint is tested on each value of a list.
  if (cost.conditions) cost.conditions *= Math.max(longestListIn(context), longestListIn(agent.attributes));
  const excess = MEASURES.find((measure) => cost[measure] > MOST[measure] * LIVE_ALLOWANCE);
  if (!excess) return;
  const [verb, noun] = COMPLAINTS[excess];
  throw new Refusal(
    'conflict',
    `This call would ${verb} ${figure(cost[excess])} ${noun}, and the limit is ${figure(MOST[excess] * LIVE_ALLOWANCE)}. ` +
      "The rules for all the agent's groups and the intent's collections add up, and a list in a fact multiplies the constraints.",
  );
}

const knownCosts = new WeakMap<readonly (LiveMatch | LiveObligation)[], Cost>();

function costFor(parties: readonly string[], buckets: readonly LiveBucket[]): Cost {
  let cost = NOTHING;
  const add = (matches: readonly LiveMatch[] | undefined): void => {
    if (matches?.length)
      cost = plus(
        cost,
        knownCosts.getOrInsertComputed(matches, () => costOfMatches(matches)),
      );
  };
  for (const { open, byAssignee } of buckets) {
    add(open);
    if (byAssignee) for (const party of parties) add(byAssignee.get(party));
  }
  return cost;
}

/** A denial tests the obligations again under each permission. */
const costOfCall = (permissions: Cost, prohibitions: Cost, obligations: Cost): Cost =>
  plus(plus(permissions, prohibitions), { ...obligations, conditions: obligations.conditions * permissions.rules });

const costOfObligations = (obligations: readonly LiveObligation[]): Cost =>
  sum(obligations.map((duty) => plus(costOfDuty(duty), { ...NOTHING, effects: duty.counting.measures.length })));

function longestListIn(facts: Readonly<Record<string, unknown>> = {}): number {
  let longest = 1;
  for (const fact of Object.values(facts)) if (Array.isArray(fact)) longest = Math.max(longest, fact.length);
  return longest;
}

const testsOf = (constraints: readonly Constraint[]): number =>
  comparisonsIn(constraints).reduce((count, comparison) => count + testsIn(comparison), 0);

function tooManyLimits({ permissions, prohibitions }: Terms): Finding[] {
  const limits = [...permissions, ...prohibitions].reduce(
    (count, { counting, targets }) => count + counting.ceilings.length * Math.max(targets.length, 1),
    0,
  );
  if (limits <= MOST_LIMITS) return [];
  const message = `The policy sets ${figure(limits)} limits, one for each count and target, and may set ${figure(MOST_LIMITS)}.`;
  return [{ pointer: '', message, hint: 'Name a collection in place of a long list of targets.' }];
}

function costOfBucket({ open, byAssignee }: LiveBucket): Cost {
  return sum([costOfMatches(open), highest(Array.from(byAssignee?.values() ?? [], costOfMatches))]);
}

type Members = readonly Listed<CallContext>[];

const comparisonsOf = (members: Members): number =>
  testsOf(members.flatMap(({ checks }) => checks.map(({ constraint }) => constraint)));

const costliestAssignees = new WeakMap<Members, number>();
const costliestOf = (assignees: Members): number =>
  [...byId(assignees).values()].reduce((most, alike) => Math.max(most, comparisonsOf(alike)), 0);

/**
 * One permission is chosen, and only its effects count. The counters of every prohibition, and of every permission with
 * a threshold, move too.
 */
function costOfMatches(matches: readonly LiveMatch[]): Cost {
  let chosen = 0;
  const costs = matches.map(({ compiled, actions, targets }): Cost => {
    const { rule, counting, duties } = compiled;
    const owed = sum(duties.map(costOfDuty));
    const own = testsOf(rule.constraints) + comparisonsOf([...actions, ...targets]);
    const counts = counting.measures.length * Math.max(targets.length, 1);
    if (rule.kind === 'permission') chosen = Math.max(chosen, counts + owed.effects);
    const effects = rule.kind === 'prohibition' ? counts + owed.effects : counting.tiers.size ? counts : 0;
    return {
      rules: 1,
      conditions: own + costliestAssignees.getOrInsertComputed(compiled.assignees, costliestOf) + owed.conditions,
      effects,
    };
  });
  // Where permissions are alternatives, a call can also move the total of each of their measures.
  const permissions = matches.filter(({ compiled }) => compiled.rule.kind === 'permission');
  const totals =
    permissions.length > 1 ? new Set(permissions.flatMap(({ compiled }) => compiled.counting.measures)).size : 0;
  return sum([...costs, { ...NOTHING, effects: chosen + totals }]);
}

const dutiesIn = ({ consequences = [] }: DutyTemplate): number =>
  consequences.reduce((count, template) => count + dutiesIn(template), 1);

function costOfDuty({ duty, shape, steps, stepsOfOthers }: LiveDuty): Cost {
  const effects = [...steps, ...stepsOfOthers].reduce(
    (count, step) => count + (step.type === 'tracked' ? dutiesIn(step.template) : 1),
    0,
  );
  return { rules: 0, conditions: 1 + testsOf(testedIn(duty, shape)), effects };
}
