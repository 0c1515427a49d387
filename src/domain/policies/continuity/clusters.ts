import type { Item, Scope } from './items.js';

/** Earlier items, and the new ones that overlap them. */
export interface Cluster {
  earlier: Item[];
  later: Item[];
}

/** Splits items into the smallest groups such that an earlier and a later one with an intent in common are together. */
export function clustersOf(earlier: readonly Item[], later: readonly Item[]): Cluster[] {
  const sides = [earlier, later].map((items) => {
    const byIntent = new Map<string, Scope[]>();
    for (const scope of new Map(items.map(({ scope }) => [scope.key, scope])).values())
      for (const intent of scope.intents) byIntent.getOrInsertComputed(intent, () => []).push(scope);
    return byIntent;
  }) as [Map<string, Scope[]>, Map<string, Scope[]>];
  const shared = new Set(sides[0].keys().filter((intent) => sides[1].has(intent)));

  const clusterByScope = new Map<string, string>();
  for (const start of shared) {
    const reached = new Set([start]);
    for (const intent of reached) {
      shared.delete(intent);
      for (const scope of sides.flatMap((side) => side.get(intent) ?? [])) {
        if (clusterByScope.has(scope.key)) continue;
        clusterByScope.set(scope.key, start);
        for (const next of scope.intents) if (shared.has(next)) reached.add(next);
      }
    }
  }
  const clusterOf = ({ scope }: Item): string | undefined => clusterByScope.get(scope.key);
  const olds = Map.groupBy(earlier, clusterOf);
  return [...Map.groupBy(later, clusterOf)].flatMap(([cluster, items]) =>
    cluster === undefined ? [] : { earlier: olds.get(cluster) ?? [], later: items },
  );
}
