/**
 * Every call shares one thread, so a policy under which one call could be slow, or its record large, is not published.
 */

import type { Target, DutyTemplate } from './call.js';
import { quote } from '../../lib/json/parse.js';
import { comparisonsIn } from '../../lib/odrl/evaluate/constraint.js';
import { getOrCreate } from '../../lib/maps.js';
import { byId, type Listed } from '../../lib/odrl/evaluate/rule.js';
import type { Finding } from '../../lib/odrl/model.js';
import { figure } from '../../lib/odrl/read/diagnostics.js';
import { type LiveDuty, testedIn } from './live-duty.js';
import { CallContext } from './call-context.js';
import type { LiveMatch, LiveBucket, Terms } from './terms.js';

interface Cost {
  /** Rules that are tested. */
  rules: number;
  /** Their comparisons and duties. */
  conditions: number;
  /** Counts, charges and duties that the call's record may hold. */
  effects: number;
}

const MOST: Cost = { rules: 1000, conditions: 10_000, effects: 250 };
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

const combine = (costs: readonly Cost[], join: (a: number, b: number) => number): Cost =>
  costs.reduce(
    (a, b) => ({
      rules: join(a.rules, b.rules),
      conditions: join(a.conditions, b.conditions),
      effects: join(a.effects, b.effects),
    }),
    NOTHING,
  );
const sum = (costs: readonly Cost[]): Cost => combine(costs, (a, b) => a + b);
const highest = (costs: readonly Cost[]): Cost => combine(costs, Math.max);

/** `targets` are the calls to consider. The agent is taken to be the assignee for whom the call costs most. */
export function costFaults(terms: Terms, targets: readonly Target[]): Finding[] {
  const obligations = sum(
    terms.obligations.map((duty) => sum([costOfDuty(duty), { ...NOTHING, effects: duty.counting.measures.length }])),
  );
  const costs = new Map<LiveBucket, Cost>();
  const costOfAll = (buckets: readonly LiveBucket[]): Cost =>
    sum(buckets.map((bucket) => getOrCreate(costs, bucket, costOfBucket)));
  for (const target of targets) {
    const buckets = terms.bucketsFor(target);
    const permissions = costOfAll(buckets.permissions);
    // A denial tests the obligations again under each permission.
    const owed = { ...obligations, conditions: obligations.conditions * permissions.rules };
    const cost = sum([permissions, costOfAll(buckets.prohibitions), owed]);
    const excess = (Object.keys(MOST) as (keyof Cost)[]).find((measure) => cost[measure] > MOST[measure]);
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
  comparisonsIn(members.flatMap(({ checks }) => checks.map(({ constraint }) => constraint))).length;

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
    const own = comparisonsIn(rule.constraints).length + comparisonsOf([...actions, ...targets]);
    const counts = counting.measures.length * Math.max(targets.length, 1);
    if (rule.kind === 'permission') chosen = Math.max(chosen, counts + owed.effects);
    const effects = rule.kind === 'prohibition' ? counts + owed.effects : counting.hasThreshold ? counts : 0;
    return {
      rules: 1,
      conditions: own + getOrCreate(costliestAssignees, compiled.assignees, costliestOf) + owed.conditions,
      effects,
    };
  });
  return sum([...costs, { ...NOTHING, effects: chosen }]);
}

const dutiesIn = ({ consequences = [] }: DutyTemplate): number =>
  consequences.reduce((count, template) => count + dutiesIn(template), 1);

function costOfDuty({ duty, shape, steps, stepsOfOthers }: LiveDuty): Cost {
  const effects = [...steps, ...stepsOfOthers].reduce(
    (count, step) => count + (step.type === 'tracked' ? dutiesIn(step.template) : 1),
    0,
  );
  return { rules: 0, conditions: 1 + comparisonsIn(testedIn(duty, shape)).length, effects };
}
