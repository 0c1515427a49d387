/** The bodies of our replies. */
import { TRUST_CHANNELS } from '../../../domain/terms/call.js';
import { UaiRefusal } from './codec/errors.js';
import type { BodyOf } from './codec/schemas.js';
import * as tables from './codec/tables.js';
import type { FoundMessage } from './message-reader.js';
import type { Handled } from './messages.service.js';

const { BINDINGS, CHANNELS, PROFILES } = tables;

const taskUrl = (issuer: string, taskId: string): string => `${issuer}/uai/v1/tasks/${taskId}`;

/** Without its result, which is put in as text. A call that failed has no response, and is refused. */
export function intentResponse(
  issuer: string,
  request_message_id: string,
  { task_id, record, outcome }: Handled,
  notices: string[] = [],
): BodyOf<typeof PROFILES.response> {
  if (!outcome) return { status: 'accepted', request_message_id, task_ref: taskUrl(issuer, task_id), notices };
  if ('failure' in outcome) throw new UaiRefusal('call_failed', outcome.failure, { record });
  return { status: outcome.status < 400 ? 'completed' : 'rejected', request_message_id, notices };
}

export function taskStatus(issuer: string, { task_id, state, outcome }: FoundMessage): BodyOf<typeof PROFILES.task> {
  if (!outcome) return { task_id, state: state === 'queued' ? 'queued' : 'running', progress: 0 };
  if ('failure' in outcome) return { task_id, state: 'failed', notes: [outcome.failure] };
  const { status } = outcome;
  const result_refs = [`${taskUrl(issuer, task_id)}/result`];
  if (status < 400) return { task_id, state: 'completed', progress: 100, result_refs };
  return { task_id, state: 'failed', result_refs, notes: [`The backend rejected the call with status ${status}.`] };
}

/** `mtls` is offered only where we hold the TLS connection ourselves. */
export function capabilities(issuer: string, hasTls: boolean): BodyOf<typeof PROFILES.capabilities> {
  const channels = TRUST_CHANNELS.filter((channel) => hasTls || channel !== 'mtls');
  const endpoints = [
    { operation: 'run-intent', method: 'POST', url: `${issuer}/uai/v1/messages` },
    { operation: 'follow-task', method: 'GET', url: taskUrl(issuer, '{id}') },
    { operation: 'validate', method: 'POST', url: `${issuer}/uai/v1/validate` },
    { operation: 'read-tables', method: 'GET', url: `${issuer}/uai/v1/tables` },
    { operation: 'search-intents', method: 'GET', url: `${issuer}/uim/intents/search` },
    { operation: 'issue-token', method: 'POST', url: `${issuer}/pat/issue` },
  ];
  return {
    operations: endpoints.map(({ operation }) => operation),
    profiles: Object.values(PROFILES),
    endpoints,
    security_schemes: channels.map((channel) => ({ channel, ...CHANNELS[channel] })),
    transport_bindings: Object.values(BINDINGS).map(({ id }) => id),
    trust_channels: channels,
    conformance_levels: [],
  };
}

export const SERVED_TABLES = {
  version: tables.TABLES_VERSION,
  field_order: { envelope: tables.ENVELOPE_ORDER, ...tables.NESTED_ORDER },
  bindings: BINDINGS,
  integrity: tables.INTEGRITY,
  channels: CHANNELS,
  errors: tables.ERRORS,
  limits: tables.LIMITS,
};
