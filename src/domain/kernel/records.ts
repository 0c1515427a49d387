/** What the ledger records. A record is stored and hashed as its JSON text, so these shapes are a stored format. */
import type { JsonWebKey } from 'node:crypto';
import type { Charge, Counter, Evidence, Money, Reason, TrackedDuty } from '../terms/call.js';
import type { Digest } from '../../lib/merkle/tree.js';
import type { UimCode } from '../../lib/refusal.js';
import type { StoredSignature } from '../tokens/signed-policy.js';
import type { AgentSettings, Intent, ApiKeyRole, ServiceDescription, SigningKeyRow } from './rows.js';

export const RECORD_FORMAT = 1;

/** The key in `PAT_ADMIN_KEY` is never stored: it holds while it is set. This stands for its id. */
export const CONFIGURED_KEY = 'PAT_ADMIN_KEY';

interface Act<Kind extends string> {
  kind: Kind;
  /** The id of the API key that asked for this; absent when an agent or the server itself did. */
  by?: string;
}

/** The first record, and one more for each new public URL. */
export interface DeploymentEntry extends Act<'deployment'> {
  format: number;
  origin: string;
  issuer: string;
}

export interface ServiceEntry extends Act<'service'> {
  description: ServiceDescription;
}

export interface SigningKeyEntry
  extends Act<'signing_key'>, Omit<SigningKeyRow, 'signs_from' | 'record' | 'revoked_record'> {
  signs_from: string;
}

/** The key verifies nothing from here on, and the tokens that it signed end. */
export interface KeyWithdrawalEntry extends Act<'key_withdrawal'> {
  kid: string;
}

export interface ApiKeyEntry extends Act<'api_key'> {
  id: string;
  name: string;
  role: ApiKeyRole;
  /** Of 256 random bits, so it gives nothing away. */
  digest: string;
  revoked?: true;
}

export interface IntentEntry extends Act<'intent'> {
  intent_uid: string;
  /** Null when the intent is removed. */
  intent: Intent | null;
}

export interface PolicyEntry extends Act<'policy'> {
  policy: string;
  version: number;
  digest: string;
  uid: string | null;
  public: boolean;
  grace_until: string | null;
  /** Absent when only `public` or the grace period of the current version changes. */
  text?: string;
}

export interface AgentEntry extends Act<'agent'>, Omit<AgentSettings, 'id'> {
  agent_id: string;
  public_key: JsonWebKey;
}

export const INTEGRITY_RESULTS = ['verified', 'mismatch', 'unverifiable'] as const;

/** How far a request could be trusted, and how each part of that is known. */
export interface Trust {
  /** The channel that the message claimed. Only a UAI-1 envelope can claim one. */
  declared: string | null;
  declared_principal?: string;
  /** The channels that the authority checked itself, for `principal`. */
  verified: readonly string[];
  principal: string;
  /** Checked by the enforcer that asked. */
  attested?: { channel: string; principal?: string };
  /** Whether the message is the one that its checksum or signature was made for. */
  integrity: (typeof INTEGRITY_RESULTS)[number];
  /** The message's hash, where one is known. */
  hash?: string;
}

interface UnderVersion {
  agent_id: string;
  policy: string;
  version: number;
  digest: string;
  purpose?: string;
  trust: Trust;
}

export interface AgreementEntry extends Act<'agreement'>, UnderVersion {
  key_thumbprint: string;
  /** Always written last, so that a reader can stop before it. */
  signature: StoredSignature;
}

/** A signature that is good once: a signed policy by its key and signing input, an assertion by its agent and `jti`. */
export interface SpentSignature {
  digest: string;
  fresh_until: string;
}

/** An OAuth client assertion that was used for something other than a token. */
export interface AssertionEntry extends Act<'assertion'> {
  agent_id: string;
  signature: SpentSignature;
}

export interface TokenEntry extends Act<'token'>, UnderVersion {
  jti: string;
  /** The index of the agreement's record. */
  agreement: number;
  scope: string[];
  narrowed?: true;
  audience?: string;
  expires_at: string;
  chain_ends_at: string;
  /** The signature that bought the token. */
  signature?: SpentSignature;
  /** That signature was an OAuth client assertion, and not over the policy. */
  asserted?: true;
  /** The `jti` of the token that this one renews. */
  renews?: string;
  changed_duties?: TrackedDuty[];
}

export type RevocationSubject =
  | { jti: string; agent_id: string }
  | { key_thumbprint: string; agent_id: string }
  | { agent_id: string }
  | { policy: string; version?: number };

export type RevocationEntry = Act<'revocation'> & RevocationSubject & { reason: string };

/** How the check of a request signature came out. One that verified is kept, so that an auditor can check it again. */
export type SignatureCheck =
  { result: 'invalid'; cause: string; mismatch?: true } | { result: 'valid' | 'used'; id: string; jws: string };

/** All that a decision depends on, beside the state and the time. */
export interface Question {
  intent_uid: string;
  context?: Record<string, unknown>;
  audience?: string;
  trust: Trust;
  signature?: SignatureCheck;
  body_digest?: string;
}

/** What the decision function made of a question. Empty lists are left out. */
export interface Verdict {
  allowed: boolean;
  code?: UimCode;
  rule?: string;
  reasons?: Reason[];
  counters?: Counter[];
  charges?: Charge[];
  changed_duties?: TrackedDuty[];
  meters?: string[];
}

export interface DecisionEntry extends Act<'decision'>, Question, Verdict {
  /** The version of the rules by which policies are evaluated. */
  semantics: number;
  agent_id: string;
  jti: string;
  /** What ties the call to its sender's own logs. */
  trace?: { traceparent?: string; message_id?: string; correlation_id?: string };
  /** Present when the caller sent an idempotency key: what a repeat is known by, and gets. */
  repeat?: { id: string; digest: string; until: string; answer: object };
}

/** Denials that got no record of their own, because the agent was past its allowance for one minute. */
export interface TallyEntry extends Act<'tally'> {
  agent_id: string;
  minute: string;
  denials: Partial<Record<UimCode, number>>;
}

export interface OutcomeEntry extends Act<'outcome'> {
  agent_id: string;
  intent_uid: string;
  /** The index of the decision's record. */
  decision: number;
  outcome: 'succeeded' | 'failed';
  metered_ms?: number;
  credits?: Money[];
  counters?: Counter[];
}

export interface PaymentEntry extends Act<'payment'>, Money {
  agent_id: string;
  reference: string;
}

export interface DutyEntry extends Act<'duty'> {
  agent_id: string;
  duty: string;
  event: 'fulfilled' | 'missed';
  evidence?: { known: Evidence; detail?: unknown };
  changed_duties: TrackedDuty[];
}

/** From here on, the bodies of decisions before `before` may be missing from the database. */
export interface PruneEntry extends Act<'prune'> {
  before: number;
  /** The root of the tree over those records, which the archive that holds them must have. */
  root: string;
}

/** Records after `from` may be lost. The ledger goes on under a new origin, and every key, agreement and token ends. */
export interface RestoreEntry extends Act<'restore'> {
  origin: string;
  /** The log that this one continues, with the time of its last record. */
  from: { origin: string; size: number; root: string; time: string };
}

/** An administrator has redone what a restore lost, so agents may sign again. */
export type ResumptionEntry = Act<'resumption'>;

export type Entry =
  | RestoreEntry
  | ResumptionEntry
  | PruneEntry
  | DeploymentEntry
  | ServiceEntry
  | SigningKeyEntry
  | KeyWithdrawalEntry
  | AssertionEntry
  | ApiKeyEntry
  | IntentEntry
  | PolicyEntry
  | AgentEntry
  | AgreementEntry
  | TokenEntry
  | RevocationEntry
  | DecisionEntry
  | TallyEntry
  | OutcomeEntry
  | PaymentEntry
  | DutyEntry;

interface Stamp {
  index: number;
  time: string;
  /** The start of the leaf hash of the record before. The tree proves that a log is intact; this shows where it is not. */
  prev?: string;
}

export type Recorded<Kind extends Entry = Entry> = Stamp & Kind;

export const linkTo = (leaf: Digest): string => btoa(leaf.slice(0, 6));

/**
 * For each kind, whether it moves the head's version, so that other replicas forget all that they hold. Those do that can
 * change an existing row outside the usage tables, or take away records that a replica would catch up with.
 */
export const MOVES_VERSION: Record<Entry['kind'], boolean> = {
  deployment: true,
  restore: true,
  service: true,
  signing_key: true,
  key_withdrawal: true,
  api_key: true,
  intent: true,
  policy: true,
  agent: true,
  revocation: true,
  prune: true,
  agreement: false,
  token: false,
  assertion: false,
  decision: false,
  tally: false,
  outcome: false,
  payment: false,
  duty: false,
  resumption: false,
};

export const RECORD_KINDS = Object.keys(MOVES_VERSION);

export const orAbsent = <Item>(list: Item[]): Item[] | undefined => (list.length ? list : undefined);
