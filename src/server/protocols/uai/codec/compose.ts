/** The messages that we send. They are always keyed, since an invented order would be misread. */
import { timestamp } from '../../../../lib/time.js';
import type { Thread } from '../../../../store/entities/uai.js';
import { sealed } from './integrity.js';
import { isError } from './issue.js';
import type { BodyOf, Envelope } from './schemas.js';
import { LIMITS, type Profile, PROFILES, UAI_VERSION } from './tables.js';
import { holdsToken } from './tokens.js';
import type { Validation } from './validate.js';

export interface ReplySource {
  issuer: string;
  message_id: string;
  now: number;
}

export const correlationOf = (thread: Thread): string => thread.correlation_id ?? thread.conversation_id;

export const compose = <Name extends Profile>(
  profile: Name,
  body: BodyOf<Name>,
  sender: ReplySource,
  thread?: Thread,
): Envelope => sealed(unsealed(profile, body, sender, thread));

export function unsealed<Name extends Profile>(
  profile: Name,
  body: BodyOf<Name>,
  { issuer, message_id, now }: ReplySource,
  thread?: Thread,
): Omit<Envelope, 'integrity'> {
  const { conversation_id = message_id, trace_id = message_id, correlation_id, traceparent } = thread ?? {};
  return {
    uai_version: UAI_VERSION,
    profile,
    message_id,
    source: { type: 'service', id: issuer, uri: issuer },
    target: thread?.source ?? { type: 'agent', id: 'anonymous' },
    conversation: { conversation_id, traceparent, correlation_id },
    delivery: { mode: 'sync' as const },
    // A reply is not signed, so it claims no more than the connection shows.
    trust: { channel: 'public-web' as const, auth_scheme: 'none', principal: issuer },
    body,
    provenance: { trace_id, issued_at: timestamp(now) },
    extensions: [],
  };
}

export function conformanceResult({ issues, message, artifacts }: Validation, sender: ReplySource): Envelope {
  const errors = issues.filter(isError).length;
  const body = {
    status: errors ? ('fail' as const) : ('pass' as const),
    checked_profile: repeatable(message?.profile) ?? 'unknown',
    checked_message_id: repeatable(message?.message_id),
    checked_at: timestamp(sender.now),
    issues,
    summary: { errors, warnings: issues.length - errors },
    artifacts: artifacts && { ...artifacts },
  };
  return compose(PROFILES.conformance, body, sender);
}

const repeatable = (id: unknown): string | undefined =>
  typeof id === 'string' && id && id.length <= LIMITS.id_length && !holdsToken(id) ? id : undefined;
