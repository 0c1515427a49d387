import type { Limit, Standing, Target } from '../decision/call.js';
import { matchesOn } from '../odrl/evaluate/rule-index.js';
import { mapInSteps, type Steps } from '../steps.js';
import { limitOf } from './counting.js';
import { LiveScene } from './scene.js';
import type { LiveShelf, Terms } from './terms.js';

export interface RuleLimit extends Limit {
  rule: string;
  /** As the rule lists it; null when it lists none. */
  target: string | null;
}

/** The shelves that some intent is on, each once. */
export function* shelvesInUse(terms: Terms, targets: readonly Target[]): Steps<LiveShelf[]> {
  const all = yield* mapInSteps(targets, (target) => terms.shelvesFor(target));
  return [
    ...new Set([...all.flatMap(({ permissions }) => permissions), ...all.flatMap(({ prohibitions }) => prohibitions)]),
  ];
}

/** Each limit that the agent is under, as it stands. One that two rules set on one counter is listed once. */
export function* limitsOf(terms: Terms, standing: Standing, targets: readonly Target[]): Steps<RuleLimit[]> {
  const scene = new LiveScene(terms.policy, terms.know(standing.agent), standing);
  const limits = new Map<string, RuleLimit>();
  for (const shelf of yield* shelvesInUse(terms, targets)) {
    for (const { compiled, targets: listed } of matchesOn([shelf], scene.parties)) {
      yield;
      const { tally, party, name } = compiled;
      if (!tally.ceilings.length || party(scene.turnTo(tally, listed, 'aside')) === false) continue;
      scene.turnTo(tally, listed);
      for (const ceiling of tally.ceilings) {
        const limit = limitOf(ceiling, scene, 0);
        const key = [scene.counterIds[0]?.get(ceiling.gauge), limit.limit, limit.period].join();
        if (!limits.has(key)) limits.set(key, { ...limit, rule: name, target: listed[0]?.id ?? null });
      }
    }
  }
  return [...limits.values()];
}
