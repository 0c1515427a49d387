import { isDeepStrictEqual } from 'node:util';
import type { Static } from '@sinclair/typebox';
import { canonicalAction, isKnownAction } from '../../lib/odrl/vocabulary.js';
import { Refusal } from '../../lib/refusal.js';
import { demandSame } from '../kernel/audit-fault.js';
import { demandApiKey, type RecordKind } from '../kernel/record-kind.js';
import { entryShape, ObjectOf, OrNull, Text } from '../kernel/record.js';
import type { Intent, PolicyVersionRow } from '../kernel/rows.js';
import type { State, Transaction } from '../kernel/state.js';
import { openVersions } from '../kernel/versions.js';
import { unmatchedProhibitions } from '../terms/check.js';
import { allNames, targetOf } from './targets.js';

const IntentEntry = entryShape('intent', {
  intent_uid: Text,
  /** Null when the intent is removed. */
  intent: OrNull(ObjectOf<Intent>()),
});
export type IntentEntry = Static<typeof IntentEntry>;

declare module '../kernel/record.js' {
  interface Entries {
    intent: IntentEntry;
  }
}

export const intent: RecordKind<IntentEntry> = {
  shape: IntentEntry,
  changes: 'configuration',
  concerns: 'everyone',
  visibleTo: 'auditors',
  totals: null,
  apply({ intents }, { intent_uid: uid, intent: definition }) {
    if (definition) intents.put({ uid, definition });
    else intents.delete(intents.require(uid));
  },
  verify(verifier, record) {
    demandApiKey(verifier, record);
    demandSame(
      'UID',
      record.intent_uid,
      (record.intent ?? requireIntent(verifier.state, record.intent_uid)).intent_uid,
    );
  },
  summary: (record) => `${record.intent ? 'Saved' : 'Removed'} ${record.intent_uid}`,
};

export function requireIntent(state: State, uid: string): Intent {
  const intent = state.intents.of().get(uid)?.definition;
  if (!intent) throw new Refusal('intent_not_found', `There is no intent "${uid}".`);
  return intent;
}

/**
 * Registers, changes or (with null) removes an intent, and tells whether it is new. `stillSigned` are the ids of older
 * policy versions under which tokens are live.
 */
export function saveIntent(
  tx: Transaction,
  uid: string,
  intent: Intent | null,
  stillSigned: string[],
  by: string,
): boolean {
  const { state } = tx;
  const before = intent ? state.intents.of().get(uid)?.definition : requireIntent(state, uid);
  if (isDeepStrictEqual(before, intent)) return false;
  refuseUnknownAction(intent?.action);

  const namesOf = (named: Intent | null | undefined): readonly string[] =>
    named ? targetOf(named, state.service.issuers).names : [];
  const losesName = namesOf(before).some((name) => !namesOf(intent).includes(name));
  const append = (): unknown => tx.append({ kind: 'intent', by, intent_uid: uid, intent });
  if (losesName) keepingProhibitions(tx, stillSigned, append);
  else append();
  return !before;
}

/** A prohibition on `use` could not reach an action whose place in the hierarchy is unknown. */
export function refuseUnknownAction(action: string | undefined): void {
  if (action === undefined || isKnownAction(canonicalAction(action))) return;
  throw Refusal.at('/action', `"${action}" is not an ODRL or UIM action. Use one such as execute, read or analyze.`);
}

/** Changes intents, and refuses if a prohibition in force loses its target by that. It costs two passes over the catalog. */
export function keepingProhibitions<Result>(tx: Transaction, stillSigned: string[], change: () => Result): Result {
  const versions = versionsInForce(tx, stillSigned);
  const unmatchedBefore = new Set(unmatchedIn(tx.state, versions));
  const result = change();
  const errors = unmatchedIn(tx.state, versions)
    .filter((message) => !unmatchedBefore.has(message))
    .map((message) => ({ pointer: '', message }));
  if (errors.length) throw Refusal.listing('conflict', errors);
  return result;
}

function versionsInForce(tx: Transaction, stillSigned: string[]): PolicyVersionRow[] {
  const open = openVersions(tx, [...tx.state.policies.of().keys()]);
  return [...new Set([...open, ...stillSigned.map((id) => tx.state.versions.require(id))])];
}

function unmatchedIn(state: State, versions: PolicyVersionRow[]): string[] {
  return versions.flatMap((version) =>
    unmatchedProhibitions(state.policyCache.outlineOf(version.digest).prohibited, allNames(state)).map(
      ({ pointer }) =>
        `The prohibition at ${pointer} in version ${version.version} of the policy "${version.name}" would match no intent. ` +
        'Publish a version without it, and let or make the old tokens end, first.',
    ),
  );
}
