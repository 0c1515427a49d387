import { allTargets } from '../authority/catalog.js';
import { checkForPublishing } from '../authority/check-policy.js';
import { saveIntent } from '../authority/intents.js';
import { type Publication, publish } from '../authority/publish.js';
import { kept } from '../odrl/evaluate/maps.js';
import type { Finding, Policy } from '../odrl/model.js';
import type { Reading } from '../odrl/read/read-policy.js';
import { ENDPOINT_DEFAULTS } from '../parameters/backend-request.js';
import { applyRecord } from '../state/apply.js';
import { type Entry, RECORD_FORMAT, type Recorded } from '../state/records.js';
import type { Intent } from '../state/rows.js';
import { State } from '../state/state.js';
import type { Transaction } from '../state/transaction.js';
import { timestamp } from '../time.js';
import type { IntentSketch } from './format.js';

export const OWNER = 'owner';
export const POLICY_NAME = 'draft';

/** An authority in memory, whose clock its user moves. The server's own commands run on it. */
export class Stage implements Transaction {
  readonly state = new State(true);
  /** Only the latest record is kept, so a long rehearsal does not fill the memory. */
  latest: Recorded | undefined;

  constructor(
    readonly issuer: string,
    public now: number,
    intents: readonly IntentSketch[] = [],
  ) {
    this.append({ kind: 'deployment', format: RECORD_FORMAT, origin: 'rehearsal', issuer });
    for (const intent of intents) this.register(intent);
  }

  append<Kind extends Entry>(entry: Kind): Recorded<Kind> {
    const record = { index: (this.latest?.index ?? -1) + 1, time: timestamp(this.now), ...entry };
    applyRecord(this.state, record, this.now);
    this.state.changes.length = 0;
    this.latest = record;
    return record;
  }

  register(sketch: IntentSketch): void {
    const intent = intentFrom(sketch);
    saveIntent(this, intent.intent_uid, intent, [], OWNER);
  }

  publish(reading: Reading): Publication & { policy: Policy; warnings: Finding[] } {
    const { checked, terms, warnings } = checkForPublishing(reading, POLICY_NAME, allTargets(this.state));
    this.state.library.add(checked.digest, checked.outline, terms);
    return { ...publish(this, POLICY_NAME, checked, { by: OWNER }), policy: terms.policy, warnings };
  }
}

/** Fills in what a policy cannot see. */
export function intentFrom({ intent_uid, intent_name, action, part_of, endpoint }: IntentSketch): Intent {
  const url = typeof endpoint === 'string' ? endpoint : endpoint?.url;
  return {
    intent_uid,
    intent_name: intent_name ?? intent_uid.split(':')[1] ?? intent_uid,
    action,
    part_of,
    endpoint: url === undefined ? undefined : { url, ...ENDPOINT_DEFAULTS },
    description: '',
    input_parameters: [],
    output_parameters: [],
  };
}

/** The UIDs that a step can mean by a UID or an intent's name. */
export function intentsByName(sketches: readonly IntentSketch[]): Map<string, string[]> {
  const intents = sketches.map(intentFrom);
  const uids = new Map<string, string[]>();
  for (const { intent_uid, intent_name } of intents) kept(uids, intent_name, () => []).push(intent_uid);
  for (const { intent_uid } of intents) uids.set(intent_uid, [intent_uid]);
  return uids;
}
