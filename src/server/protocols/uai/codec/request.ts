/** An intent request, as the service that is to run it reads it. */
import type { CallRequest } from '../../../../domain/decisions/authorize.js';
import { SECOND } from '../../../../lib/time.js';
import type { Thread } from '../../../../store/entities/uai.js';
import { correlationOf } from './compose.js';
import { UaiRefusal } from './errors.js';
import { canonicalHash } from './integrity.js';
import { error, isError, type Issue } from './issue.js';
import type { Envelope, IntentRequest } from './schemas.js';
import { LIMITS, PROFILES } from './tables.js';
import { validate } from './validate.js';

export interface Received {
  thread: Thread;
  mode: Envelope['delivery']['mode'];
  hash: string;
  idempotency_key?: string;
  /** What two messages with one idempotency key must share. */
  body_hash: string;
  call: CallRequest & { parameters: Record<string, unknown> };
  notices: string[];
  /** Why it is too late or too early to run. If it has run already, it still gets its outcome. */
  untimely: Issue[];
}

/** Refuses a message that cannot be run, except for a bad checksum: that goes on, so that its denial is recorded. */
export function readRequest(text: string, now: number, http: { mediaType?: string; traceparent?: string }): Received {
  const { issues, message, artifacts } = validate(text, now, http.mediaType);
  const faults = issues.filter(isError);
  if (!message || faults.some(({ code }) => code !== 'expired' && code !== 'checksum_mismatch')) {
    throw UaiRefusal.over(faults);
  }
  const envelope = message as Envelope;
  const { profile, delivery, trust } = envelope;
  const body = envelope.body as IntentRequest;
  const unsupported = unsupportedIn(profile, body);
  if (unsupported) throw UaiRefusal.over([unsupported]);

  const thread = threadOf(envelope, http.traceparent);
  const { checksum, canonical_hash: hash, integrity } = artifacts;
  const notices = issues.map(({ path, message }) => `${path}: ${message}`);
  if (body.constraints?.length) notices.push('/body/constraints: These are not enforced, nor passed to the backend.');
  return {
    thread,
    mode: delivery.mode,
    hash,
    idempotency_key: delivery.idempotency_key,
    body_hash: canonicalHash({ profile, body }),
    call: {
      intent_uid: body.intent,
      parameters: body.parameters ?? {},
      message: { declared: trust.channel, declared_principal: trust.principal, integrity, hash },
      body_digest: checksum,
      trace: { traceparent: thread.traceparent, message_id: thread.message_id, correlation_id: correlationOf(thread) },
    },
    notices,
    untimely: [...faults.filter(({ code }) => code === 'expired'), ...staleness(envelope, now)],
  };
}

function unsupportedIn(profile: string, { response_profile = PROFILES.response }: IntentRequest): Issue | undefined {
  const code = 'capability_not_supported';
  if (profile !== PROFILES.request) return error('/profile', code, `Only ${PROFILES.request} can be run.`);
  if (response_profile === PROFILES.response) return undefined;
  return error('/body/response_profile', code, `The answer is always a ${PROFILES.response}.`);
}

function threadOf({ message_id, source, conversation, provenance }: Envelope, header?: string): Thread {
  const { conversation_id, correlation_id } = conversation;
  return {
    message_id,
    source: { type: source.type, id: source.id },
    conversation_id,
    correlation_id,
    traceparent: conversation.traceparent ?? header,
    trace_id: provenance.trace_id,
  };
}

function staleness({ provenance }: Envelope, now: number): Issue[] {
  const { issued_before, issued_ahead } = LIMITS;
  const age = now - Date.parse(provenance.issued_at);
  if (age <= issued_before && -age <= issued_ahead) return [];
  const window = `at most ${issued_before / SECOND} seconds old and ${issued_ahead / SECOND} ahead`;
  return [error('/provenance/issued_at', 'expired', `\`issued_at\` must be ${window}. Check the sender's clock.`)];
}
