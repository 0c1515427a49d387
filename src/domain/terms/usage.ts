import type { Limit, AgentContext, Target } from './call.js';
import { matchesOn } from '../../lib/odrl/evaluate/rule-index.js';
import { mapInSteps, type Steps } from '../../lib/steps.js';
import { limitOf } from './counters.js';
import { CallContext } from './call-context.js';
import { alignCounters } from './judge.js';
import type { LiveBucket, LiveMatch, Terms } from './terms.js';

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
  const known = terms.viewOf(agentContext.agent);
  const limits = new Map<string, RuleLimit>();
  const seen = new Set<LiveMatch>();
  // A counter's period can follow from the other rules on the same calls, so each intent's are taken together.
  for (const target of targets) {
    yield;
    const buckets = terms.bucketsFor(target);
    const permissions = matchesOn(buckets.permissions, known.parties);
    const prohibitions = matchesOn(buckets.prohibitions, known.parties);
    const unseen = [...permissions, ...prohibitions].filter((match) => !seen.has(match));
    if (!unseen.length) continue;
    const ctx = new CallContext(terms, known, agentContext);
    alignCounters({ permissions, prohibitions, obligations: known.obligations }, ctx);
    for (const match of unseen) {
      yield;
      seen.add(match);
      const { compiled, targets: listed } = match;
      const { counting, party, name } = compiled;
      if (!counting.ceilings.length || party(ctx.selectRule(counting, listed, 'unknown')) === false) continue;
      for (const one of listed.length ? listed : [undefined]) {
        const { slots } = ctx.selectRule(counting, one ? [one] : []);
        for (const ceiling of counting.ceilings) {
          const limit = limitOf(ceiling, ctx, 0);
          const key = [slots.find(({ measure }) => measure === ceiling.measure)?.id, limit.limit, limit.period].join();
          if (!limits.has(key)) limits.set(key, { ...limit, rule: name, target: one?.id ?? null });
        }
      }
    }
  }
  return [...limits.values()];
}
