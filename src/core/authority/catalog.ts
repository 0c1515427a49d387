/** Intents as policies see them. The same objects come back until the catalog changes, so the terms can cache by them. */
import type { Target } from '../decision/call.js';
import type { Intent, IntentRow } from '../state/rows.js';
import type { State } from '../state/state.js';

const targets = new WeakMap<Intent, { issuers: readonly string[]; target: Target }>();
const catalogs = new WeakMap<State, { revision: number; issuers: readonly string[]; targets: Target[] }>();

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

/** Every intent, in the order of their UIDs. */
export function allTargets(state: State): readonly Target[] {
  const intents = state.intents.of();
  const { issuers } = state.service;
  const known = catalogs.get(state);
  if (known?.revision === state.intents.revision && known.issuers === issuers) return known.targets;
  const sorted = [...intents.values()].sort(byUid).map(({ definition }) => targetOf(definition, issuers));
  catalogs.set(state, { revision: state.intents.revision, issuers, targets: sorted });
  return sorted;
}

const byUid = (a: IntentRow, b: IntentRow): number => (a.uid < b.uid ? -1 : 1);
