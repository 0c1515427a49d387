import { applyDecision, applyDuties, applyOutcome, applyPayment } from './apply-usage.js';
import { applyRestore, applyResumption } from './apply-restore.js';
import { applyAgent, applyAgreement, applyRevocation, applyToken, spendSignature } from './apply-standing.js';
import { versionId } from './ids.js';
import type {
  ApiKeyEntry,
  DeploymentEntry,
  IntentEntry,
  KeyWithdrawalEntry,
  PolicyEntry,
  Recorded,
  SigningKeyEntry,
} from './records.js';
import type { State } from './state.js';

/** The one place where state changes. `now` is the record's time. */
export function applyRecord(state: State, record: Recorded, now: number): void {
  switch (record.kind) {
    case 'decision':
      return applyDecision(state, record, now);
    case 'token':
      return applyToken(state, record, now);
    case 'agreement':
      return applyAgreement(state, record, now);
    case 'revocation':
      return applyRevocation(state, record);
    case 'agent':
      return applyAgent(state, record, now);
    case 'outcome':
      return applyOutcome(state, record, now);
    case 'payment':
      return applyPayment(state, record);
    case 'duty':
      return applyDuties(state, record.agent_id, record.changed_duties);
    case 'policy':
      return applyPolicy(state, record, now);
    case 'intent':
      return applyIntent(state, record);
    case 'api_key':
      return applyApiKey(state, record, now);
    case 'signing_key':
      return applySigningKey(state, record);
    case 'key_withdrawal':
      return applyKeyWithdrawal(state, record);
    case 'assertion':
      return spendSignature(state, record.signature, record.index);
    case 'service':
      return state.services.put({ ...state.service, description: record.description });
    case 'deployment':
      return applyDeployment(state, record);
    case 'restore':
      return applyRestore(state, record, now);
    case 'resumption':
      return applyResumption(state, record);
    case 'tally':
    case 'prune':
      return;
  }
}

function applyDeployment(state: State, { origin, issuer }: DeploymentEntry): void {
  const { issuers = [], description = null } = state.services.of().get(origin) ?? {};
  state.services.put({ origin, issuers: [...issuers, issuer], description });
}

function applySigningKey(state: State, record: Recorded<SigningKeyEntry>): void {
  const { kid, use, algorithm, jwk, secret, index } = record;
  const signs_from = Date.parse(record.signs_from);
  state.signingKeys.put({ kid, use, algorithm, jwk, secret, signs_from, record: index, revoked_record: 0 });
}

function applyKeyWithdrawal(state: State, { kid, index }: Recorded<KeyWithdrawalEntry>): void {
  const key = state.signingKeys.of().get(kid);
  if (!key) throw new Error(`There is no signing key "${kid}".`);
  state.signingKeys.put({ ...key, revoked_record: index });
}

function applyApiKey(state: State, record: Recorded<ApiKeyEntry>, now: number): void {
  const { digest, id, name, role } = record;
  const created_at = state.apiKeys.of().get(digest)?.created_at ?? now;
  state.apiKeys.put({ digest, id, name, role, created_at, revoked_record: record.revoked ? record.index : 0 });
}

function applyIntent(state: State, { intent_uid, intent }: IntentEntry): void {
  const stored = state.intents.of().get(intent_uid);
  if (intent) state.intents.put({ uid: intent_uid, definition: intent });
  else if (stored) state.intents.delete(stored);
}

function applyPolicy(state: State, record: Recorded<PolicyEntry>, now: number): void {
  const { policy: name, version, digest, uid, text } = record;
  state.policies.put({
    name,
    version,
    digest,
    uid,
    public: record.public,
    grace_until: record.grace_until === null ? null : Date.parse(record.grace_until),
    revoked_record: state.policies.of().get(name)?.revoked_record ?? 0,
  });
  if (text === undefined) return;
  state.documents.put({ digest, text });
  const id = versionId(name, version);
  state.versions.put({ id, name, version, digest, published_at: now, record: record.index, revoked_record: 0 });
}
