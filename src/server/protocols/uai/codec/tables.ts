/**
 * UAI-1's vocabulary. Whatever is marked OURS is a local choice, and not taken from its machine registry.
 * The official records can replace these tables without a change elsewhere.
 */
import { SIGNATURE_LENGTH, type TRUST_CHANNELS } from '../../../../domain/terms/call.js';
import { DAY, MINUTE } from '../../../../lib/time.js';

export const TABLES_VERSION = 1;
export const UAI_VERSION = '1.0';

export const PROFILES = {
  request: 'uai.intent.request.v1',
  response: 'uai.intent.response.v1',
  capabilities: 'uai.capability.statement.v1',
  error: 'uai.error.v1',
  conformance: 'uai.conformance.result.v1',
  task: 'uai.task.status.v1',
} as const;

export type Profile = (typeof PROFILES)[keyof typeof PROFILES];

/** Published profiles whose bodies are not defined here. */
export const UNSUPPORTED_PROFILES = /^uai\.(?:agent\.[a-z_.-]+|capability\.(?:profile|negotiation))\.v1$/;

export const BINDINGS = {
  keyed: { id: 'https-json-envelope.v1', media_type: 'application/vnd.uaix.uai+json' },
  keyless: { id: 'https-json-keyless.v1', media_type: 'application/vnd.uaix.uai-keyless+json' },
} as const;

export type MessageForm = keyof typeof BINDINGS;

/** The field in each slot of a keyless array. `null` is a slot whose name we do not know. */
export type Slots = readonly (string | null)[];

const PARTY: Slots = ['type', 'id', null, 'uri'];

export const ENVELOPE_ORDER: Slots = [
  ...['uai_version', 'profile', 'message_id', 'source', 'target', 'conversation'],
  ...['delivery', 'trust', 'body', 'provenance', 'integrity', 'extensions'],
];

/** `body` is that of an intent request, the only one whose order is published. */
export const NESTED_ORDER: Readonly<Record<string, Slots>> = {
  source: PARTY,
  target: PARTY,
  conversation: ['conversation_id', 'turn_id', null, 'traceparent', 'sequence'],
  delivery: ['mode', 'priority', 'expires_at', 'reply_requested', 'ack_required'],
  trust: ['channel', 'auth_scheme', 'principal', 'credential_ref', 'signature_ref', 'replay_window_id'],
  body: ['intent', 'subject', 'requested_profile', 'parameters', 'constraints', 'response_profile'],
  provenance: ['trace_id', null, 'issued_at', 'log_ref', 'agent_id', 'model_id', 'confidence'],
  integrity: ['version', 'algorithm', 'canonicalization', 'checksum'],
};

export const INTEGRITY = { version: 2, algorithm: 'sha256', canonicalization: 'jcs' } as const;

/** OURS: what proves each channel, and the field of `trust` that should refer to the proof. */
export const CHANNELS: Record<(typeof TRUST_CHANNELS)[number], { proof: string; reference?: string }> = {
  'public-web': { proof: 'None. It is anonymous, so it cannot run an intent.' },
  'private-api': { proof: 'An enforcer or admin API key in `X-PAT-Key`, beside the PAT.' },
  mtls: { proof: "A TLS client certificate that holds the agent's registered key." },
  'signed-envelope': {
    proof: "A request signature in `UIM-Signature`, by the agent's key, over the envelope's checksum.",
    reference: 'signature_ref',
  },
  credentialed: { proof: 'A good PAT in `Authorization`.', reference: 'credential_ref' },
};

/** OURS: every status and `retryable`, and the codes that are not `published`. Those never go in a `uai.error.v1`. */
export const ERRORS = {
  invalid_message: { status: 400, retryable: false, published: true, title: 'The message is not valid' },
  unknown_profile: { status: 400, retryable: false, published: true, title: 'The profile is not known' },
  capability_not_supported: { status: 422, retryable: false, published: true, title: 'This is not offered' },
  auth_required: { status: 401, retryable: false, published: true, title: 'A good credential is needed' },
  insufficient_trust: { status: 403, retryable: false, published: true, title: 'The trust is not proven' },
  task_not_found: { status: 404, retryable: false, published: true, title: 'There is no such task' },
  payment_required: { status: 402, retryable: false, published: false, title: 'The call cannot be charged' },
  policy_denied: { status: 403, retryable: false, published: false, title: 'The signed policy denies this' },
  replay_conflict: { status: 409, retryable: false, published: false, title: 'The id belongs to another message' },
  payload_too_large: { status: 413, retryable: false, published: false, title: 'The message is too large' },
  rate_limited: { status: 429, retryable: true, published: false, title: 'A rate limit is reached' },
  call_failed: { status: 502, retryable: false, published: false, title: 'The call was allowed, but failed' },
  unavailable: { status: 503, retryable: true, published: false, title: 'The service is unavailable' },
} as const;

export type ErrorCode = keyof typeof ERRORS;

/** OURS. Times are in milliseconds. */
export const LIMITS = {
  message_bytes: 256 * 1024,
  id_length: 256,
  signature_length: SIGNATURE_LENGTH,
  issued_before: 5 * MINUTE,
  issued_ahead: MINUTE,
  outcome_kept: DAY,
  /** For each agent: the bytes of its queued parameters and stored results, and its async tasks that have not ended. */
  stored_bytes: 2 ** 30,
  open_tasks: 1000,
} as const;
