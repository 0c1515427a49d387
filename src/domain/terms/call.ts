/** What the terms of a policy are applied to, and what comes of it. Times are epoch milliseconds. */
import type { Money } from '../../lib/money.js';
import type { Deadline } from '../../lib/odrl/evaluate/duty-shape.js';
import type { UimCode } from '../../lib/refusal.js';
import { timestamp } from '../../lib/time.js';

/** What a policy can see of an intent. */
export interface Target {
  uid: string;
  /** `execute`, or the intent's own action, as its owner wrote it. */
  action: string;
  /** Every IRI by which a rule can name the intent, its collections included. */
  names: readonly string[];
}

/** What a policy can see of an agent. */
export interface Party {
  id: string;
  key_thumbprint: string;
  groups: readonly string[];
  attributes: Readonly<Record<string, unknown>>;
  billing: { method: string; id: string } | null;
  credit_limit: Money | null;
}

/** A count, a time or a total that the terms keep for one agent. */
export interface Counter {
  id: string;
  value: number;
  /** When the counter lapses and may be swept; null if never. */
  until: number | null;
}

export interface Balance {
  currency: string;
  /** Charges less credits and payments. */
  owed: string;
  /** All recorded payments. */
  paid: string;
}

export type Evidence = 'checked' | 'confirmed' | 'declared';

/** A duty that one agent owes, or has met. */
export interface TrackedDuty {
  /** Safe in a URL, and different for each agent. */
  id: string;
  policy: string;
  pointer: string;
  kind: 'precondition' | 'on_use' | 'obligation' | 'consequence' | 'remedy';
  action: string;
  state: 'pending' | 'fulfilled' | 'violated';
  /** Whether the agent may declare it fulfilled, with no confirmation from the service. */
  declarable: boolean;
  opened_at: number;
  due_at: number | null;
  fulfilled_at: number | null;
  evidence: Evidence | null;
  /** For a payment that the service is to confirm. */
  price?: Money;
  /** What becomes owed if the deadline is missed. It is kept here, since a sweep has no terms at hand. */
  consequences?: DutyTemplate[];
}

/** One action of a duty, before anyone owes it. */
export interface DutyTemplate extends Pick<
  TrackedDuty,
  'pointer' | 'action' | 'declarable' | 'price' | 'consequences'
> {
  deadline?: Deadline;
}

/** All that is kept for one agent. */
export interface Account {
  counters: ReadonlyMap<string, Counter>;
  /** By currency. */
  balances: ReadonlyMap<string, Balance>;
  duties: ReadonlyMap<string, TrackedDuty>;
}

/** An agent under the terms that it signed, at one moment. */
export interface AgentContext {
  now: number;
  agent: Party;
  account: Account;
  /** The agent's first agreement under the policy's name. */
  agreedAt: number;
  /** As the agent signed it. */
  purpose: string | undefined;
  /** Where the offsets of time zones come from, if they are to be recorded or replayed. */
  zones?: { offsetOf(timeZone: string, at?: number): number };
}

export interface Call extends AgentContext {
  target: Target;
  /** The service's facts. Keys are left operands, as a full IRI or an ODRL or UIM term. */
  context: Readonly<Record<string, unknown>> | undefined;
  /** The trust channels that were verified. */
  channels: readonly string[];
  /** How the check of the request signature came out. */
  signature: 'absent' | 'valid' | 'invalid' | 'used';
}

export interface Reason {
  message: string;
  rule?: string;
  pointer?: string;
}

export interface Limit {
  limit: number;
  remaining: number;
  /** RFC 3339; null for a lifetime quota. */
  reset_at: string | null;
  /** The window's length in seconds; null for a lifetime quota. */
  period: number | null;
}

export interface Charge extends Money {
  /** Absent for the call's own price, which a failed call gets back. */
  fee?: 'recurring' | 'once';
}

export type TermsDenial = 'UIM-POL-002' | 'UIM-AUZ-004' | 'UIM-AUZ-005' | 'UIM-AUZ-006' | 'UIM-AUZ-007';

/** What comes of one call. Empty lists are left out, as they are in its record. */
export interface Decision {
  allowed: boolean;
  /** Why it is denied. */
  code?: UimCode;
  reasons?: Reason[];
  /** The permission that allowed it, by its uid or pointer. */
  rule?: string;
  /** Counters and duties hold their new values, not increments. */
  counters?: Counter[];
  changed_duties?: TrackedDuty[];
  charges?: Charge[];
  /** The counters to which this call's reported `metered_ms` is to be added. */
  meters?: string[];
  limits?: Limit[];
  /** The agent's open duties that bear on this call. */
  owed?: TrackedDuty[];
  /** The minutes ahead of UTC of each time zone that was read, so that a replay needs no list of zones. */
  zone_offsets?: Record<string, number>;
}

/** How `zone_offsets` names a zone's offset: now, or at the time when a window ends. */
export const offsetKey = (timeZone: string, at: number | undefined): string =>
  at === undefined ? timeZone : `${timeZone} ${timestamp(at)}`;

export const orAbsent = <Item>(list: Item[]): Item[] | undefined => (list.length ? list : undefined);

/** UAI-1's trust channels. They have no rank. */
export const TRUST_CHANNELS = ['public-web', 'private-api', 'mtls', 'signed-envelope', 'credentialed'] as const;

export const INTEGRITY_RESULTS = ['verified', 'mismatch', 'unverifiable'] as const;

/** The most characters in a request signature, since one that verifies goes into the ledger. */
export const SIGNATURE_LENGTH = 4096;
