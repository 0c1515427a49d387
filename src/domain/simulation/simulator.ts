import type { Reading } from '../../lib/odrl/read/read-policy.js';
import { timestamp } from '../../lib/time.js';
import { saveIntent } from '../catalog/intent.js';
import { ENDPOINT_DEFAULTS } from '../catalog/parameters/backend-request.js';
import { allTargets } from '../catalog/targets.js';
import { deploy } from '../history/deployment.js';
import type { Entry, Recorded } from '../kernel/record.js';
import type { Intent } from '../kernel/rows.js';
import { State, type Transaction } from '../kernel/state.js';

import { type CheckedDraft, checkForPublishing } from '../policies/check-policy.js';
import { type Publication, publish } from '../policies/policy.js';
import { applyRecord } from '../records/registry.js';
import type { IntentSpec } from './format.js';

export const OWNER = 'owner';
export const POLICY_NAME = 'draft';

/** An authority in memory, whose clock its user moves. The server's own commands run on it. */
export class Simulator implements Transaction {
  readonly state = new State(true);
  /** Only the latest record is kept, so a long simulation does not fill the memory. */
  latest: Recorded | undefined;

  constructor(
    readonly issuer: string,
    public now: number,
    intents: readonly IntentSpec[] = [],
  ) {
    deploy(this, issuer, 'simulation');
    for (const intent of intents) this.register(intent);
  }

  append<Kind extends Entry>(entry: Kind): Recorded<Kind> {
    const record = { index: (this.latest?.index ?? -1) + 1, time: timestamp(this.now), ...entry };
    applyRecord(this.state, record, this.now);
    this.state.changes.length = 0;
    this.latest = record;
    return record;
  }

  register(spec: IntentSpec): void {
    const intent = intentFrom(spec);
    saveIntent(this, intent.intent_uid, intent, [], OWNER);
  }

  async publish(reading: Reading): Promise<Publication & CheckedDraft> {
    const draft = await checkForPublishing(reading, POLICY_NAME, allTargets(this.state));
    const { checked, terms } = draft;
    this.state.policyCache.add(checked.digest, checked.outline, terms);
    const publication = publish(this, POLICY_NAME, checked, { by: OWNER });
    return { ...draft, ...publication };
  }
}

/** Fills in what a policy cannot see. */
export function intentFrom({ intent_uid, intent_name, action, part_of, endpoint }: IntentSpec): Intent {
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
export function intentsByName(specs: readonly IntentSpec[]): Map<string, string[]> {
  const intents = specs.map(intentFrom);
  const uids = new Map<string, string[]>();
  for (const { intent_uid, intent_name } of intents) uids.getOrInsertComputed(intent_name, () => []).push(intent_uid);
  for (const { intent_uid } of intents) uids.set(intent_uid, [intent_uid]);
  return uids;
}
