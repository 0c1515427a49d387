/** The rows that records build. Member names are the tables' column names, and times are epoch milliseconds. */
import type { webcrypto } from 'node:crypto';
import type { Balance, Counter, Party, TrackedDuty } from '../terms/call.js';
import type { Lineage } from '../terms/lineage.js';
import type { Algorithm } from '../../lib/jws/keys.js';

export const API_KEY_ROLES = ['admin', 'enforcer', 'auditor'] as const;
export type ApiKeyRole = (typeof API_KEY_ROLES)[number];

export interface ServiceDescription {
  'service-info': { name: string; description: string; service_url: string };
  'uim-license'?: string;
  'uim-compliance'?: object;
}

export interface ServiceRow {
  /** Names this ledger in its checkpoints. */
  origin: string;
  /** Every public URL that the service has had: a rule that names an old one must keep matching. */
  issuers: string[];
  description: ServiceDescription | null;
  /** Those of the latest release that has written to the ledger. */
  format: number;
  semantics: number;
}

export interface IntentParameter {
  name: string;
  type: string;
  required?: boolean;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  pattern?: string;
  format?: string;
}

export interface Intent {
  intent_uid: string;
  intent_name: string;
  description: string;
  input_parameters: IntentParameter[];
  output_parameters: IntentParameter[];
  endpoint?: { url: string; method: string; content_type: string };
  tags?: string[];
  category?: string;
  version?: string;
  action?: string;
  part_of?: string[];
  tool?: string;
  upstream?: string;
}

export interface IntentRow {
  uid: string;
  definition: Intent;
}

interface Revocable {
  /** The index of the latest record that revoked this, or 0. It ends what was issued before it. */
  revoked_record: number;
}

export interface PolicyRow extends Revocable {
  name: string;
  /** The newest version, which may be pending. */
  version: number;
  digest: string;
  /** The newest version's own `uid`, by which another policy can inherit from it. */
  uid: string | null;
  public: boolean;
  /** The end of the grace that was asked for with the newest version. A version's own `ends_at` is what decides. */
  grace_until: number | null;
  /** The earlier versions that outlast the publishing of the newest, newest first. All others have ended. */
  earlier_versions: number[];
}

export interface PolicyVersionRow extends Revocable {
  /** `name@version`. */
  id: string;
  name: string;
  version: number;
  digest: string;
  published_at: number;
  lineage: Lineage | null;
  /** From when it binds. Null if it was withdrawn: another version was published before that time. */
  effective_at: number | null;
  /** From when it buys no tokens. Null for the newest version, and no other. */
  ends_at: number | null;
  record: number;
}

export interface PolicyDocumentRow {
  digest: string;
  text: string;
}

export interface AgentSettings extends Party {
  status: 'active' | 'suspended';
  policies: string[];
}

export interface AgentRow extends AgentSettings, Revocable {
  /** It came in by open enrolment, and no administrator has saved or approved it since. */
  self_enrolled: boolean;
  created_at: number;
}

export interface AgentKeyRow extends Revocable {
  thumbprint: string;
  agent_id: string;
  jwk: webcrypto.JsonWebKey;
}

/** An agent's latest agreement to one version. The signed bytes are in its record. */
export interface AgreementRow {
  agent_id: string;
  version_id: string;
  policy: string;
  key_thumbprint: string;
  purpose: string | null;
  agreed_at: number;
  /** The agent's first agreement under the policy's name, to any version. */
  first_agreed_at: number;
  record: number;
}

export interface TokenRow extends Revocable {
  jti: string;
  agent_id: string;
  policy: string;
  version_id: string;
  /** The key that signed it. Null in a simulation, which signs nothing. */
  kid: string | null;
  scope: string[];
  /** Whether the scope was asked for, so that renewal must not widen it. */
  narrowed: boolean;
  audience: string | null;
  purpose: string | null;
  first_agreed_at: number;
  /** The `jti` of the first token in its chain of renewals, whose row holds the chain's revocation. */
  chain: string;
  chain_ends_at: number;
  issued_at: number;
  expires_at: number;
  record: number;
}

export interface ApiKeyRow extends Revocable {
  digest: string;
  id: string;
  name: string;
  role: ApiKeyRole;
  created_at: number;
}

export interface SigningKeyRow extends Revocable {
  kid: string;
  use: 'token' | 'checkpoint';
  algorithm: Algorithm;
  jwk: webcrypto.JsonWebKey;
  /** The name under which the private half is sealed. */
  secret: string;
  signs_from: number;
  record: number;
}

export interface CounterRow extends Counter {
  agent_id: string;
}

export interface BalanceRow extends Balance {
  agent_id: string;
  /** The latest record that moved it. */
  record: number;
}

export interface DutyRow extends Pick<TrackedDuty, 'id' | 'state' | 'due_at'> {
  agent_id: string;
  duty: TrackedDuty;
}

/** A deduplication key: it notes that something which may happen only once, such as a payment, has happened. */
export interface DedupKeyRow {
  id: string;
  /** After this the thing could not happen again anyway, and the key is swept. Null if never. */
  until: number | null;
  record: number;
  /** What a repeat is compared with. Only format 1 stored an `answer`. */
  value: { digest: string; answer?: object } | null;
}
