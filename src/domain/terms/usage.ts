import type { Limit, AgentContext, Target } from './call.js';
import { matchesOn } from '../../lib/odrl/evaluate/rule-index.js';
import { mapInSteps, type Steps } from '../../lib/steps.js';
import { limitOf } from './counters.js';
import { CallContext } from './call-context.js';
import type { LiveBucket, Terms } from './terms.js';

export interface RuleLimit extends Limit {
  rule: string;
  /** As the rule lists it; null when it lists none. */
  target: string | null;
}

/** The buckets of rules that at least one of these intents reaches, each once. */
export function* bucketsInUse(terms: Terms, targets: readonly Target[]): Steps<LiveBucket[]> {
  const all = yield* mapInSteps(targets, (target) => terms.bucketsFor(target));
  return [
    ...new Set([...all.flatMap(({ permissions }) => permissions), ...all.flatMap(({ prohibitions }) => prohibitions)]),
  ];
}

/** Each limit that the agent is under, as it stands. One that two rules set on one counter is listed once. */
export function* limitsOf(terms: Terms, agentContext: AgentContext, targets: readonly Target[]): Steps<RuleLimit[]> {
  const ctx = new CallContext(terms, terms.viewOf(agentContext.agent), agentContext);
  const limits = new Map<string, RuleLimit>();
  for (const bucket of yield* bucketsInUse(terms, targets)) {
    for (const { compiled, targets: listed } of matchesOn([bucket], ctx.parties)) {
      yield;
      const { counting, party, name } = compiled;
      if (!counting.ceilings.length || party(ctx.selectRule(counting, listed, 'unknown')) === false) continue;
      ctx.selectRule(counting, listed);
      for (const ceiling of counting.ceilings) {
        const limit = limitOf(ceiling, ctx, 0);
        const key = [ctx.counterIds[0]?.get(ceiling.measure), limit.limit, limit.period].join();
        if (!limits.has(key)) limits.set(key, { ...limit, rule: name, target: listed[0]?.id ?? null });
      }
    }
  }
  return [...limits.values()];
}
