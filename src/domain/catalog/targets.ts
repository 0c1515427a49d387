/** Intents as policies see them. The same objects come back until the catalog changes, so the terms can cache by them. */
import type { Target } from '../terms/call.js';
import type { Intent, ServiceRow } from '../kernel/rows.js';
import type { State } from '../kernel/state.js';
import { namesOf } from '../terms/check.js';

const targets = new WeakMap<Intent, { issuers: readonly string[]; target: Target }>();

export function targetOf(intent: Intent, issuers: readonly string[]): Target {
  const known = targets.get(intent);
  if (known?.issuers === issuers) return known.target;
  const names = new Set([intent.intent_uid, ...(intent.part_of ?? [])]);
  if (intent.endpoint) names.add(intent.endpoint.url);
  for (const issuer of issuers) {
    names.add(`${issuer}/api/intents`);
    for (const name of [intent.intent_name, encodeURIComponent(intent.intent_name)]) {
      names.add(`${issuer}/uim/execute/${name}`);
    }
  }
  const target = { uid: intent.intent_uid, action: intent.action ?? 'execute', names: [...names] };
  targets.set(intent, { issuers, target });
  return target;
}

/** Derives something from the intents, and again only when they or the service have changed. */
export function fromCatalog<Derived>(
  derive: (intents: Intent[], service: ServiceRow) => Derived,
): (state: State) => Derived {
  const cache = new WeakMap<State, { revision: number; service: ServiceRow; derived: Derived }>();
  return (state) => {
    const rows = state.intents.of();
    const {
      service,
      intents: { revision },
    } = state;
    const known = cache.get(state);
    if (known?.revision === revision && known.service === service) return known.derived;
    const derived = derive(
      Array.from(rows.values(), ({ definition }) => definition),
      service,
    );
    cache.set(state, { revision, service, derived });
    return derived;
  };
}

/** In the order of their UIDs. */
export const targetsOf = (intents: Intent[], issuers: readonly string[]): Target[] =>
  intents.sort((a, b) => (a.intent_uid < b.intent_uid ? -1 : 1)).map((intent) => targetOf(intent, issuers));

export const allTargets = fromCatalog((intents, { issuers }): readonly Target[] => targetsOf(intents, issuers));

const namesByCatalog = new WeakMap<readonly Target[], ReadonlySet<string>>();

export const allNames = (state: State): ReadonlySet<string> =>
  namesByCatalog.getOrInsertComputed(allTargets(state), namesOf);
