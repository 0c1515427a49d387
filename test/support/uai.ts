import { randomUUID } from 'node:crypto';
import canonicalize from 'canonicalize';
import { digestOf } from './agent.js';

// Written from docs/uai-1.md, with none of the server's code.
export const KEYED = 'application/vnd.uaix.uai+json';
export const KEYLESS = 'application/vnd.uaix.uai-keyless+json';

/** The message with its checksum made anew. */
export function seal(message) {
  const { checksum, ...integrity } = message.integrity;
  const made = digestOf(canonicalize({ ...message, integrity }));
  return { ...message, integrity: { ...integrity, checksum: made } };
}

/** A valid keyed intent request. Each object in `changes` is merged into the field of its name. */
export function intentRequest(agentId, intent, changes = {}) {
  const message = {
    uai_version: '1.0',
    profile: 'uai.intent.request.v1',
    message_id: randomUUID(),
    source: { type: 'agent', id: agentId },
    target: { type: 'service', id: 'example.com' },
    conversation: { conversation_id: 'conversation-1' },
    delivery: { mode: 'sync' },
    trust: { channel: 'credentialed', auth_scheme: 'bearer', principal: agentId, credential_ref: 'urn:example:pat' },
    body: { intent, subject: 'test', parameters: {} },
    provenance: { trace_id: 'trace-1', issued_at: new Date().toISOString() },
    integrity: { version: 2, algorithm: 'sha256', canonicalization: 'jcs' },
    extensions: [],
  };
  for (const [name, change] of Object.entries(changes))
    message[name] = typeof change === 'object' && !Array.isArray(change) ? { ...message[name], ...change } : change;
  return seal(message);
}

/** A keyed intent request in the keyless form. */
export function keyless(message) {
  const slots = (name, order) => order.split(' ').map((field) => message[name][field] ?? null);
  return [
    message.uai_version,
    message.profile,
    message.message_id,
    slots('source', 'type id ? uri'),
    slots('target', 'type id ? uri'),
    slots('conversation', 'conversation_id turn_id ? traceparent sequence'),
    slots('delivery', 'mode priority expires_at reply_requested ack_required'),
    slots('trust', 'channel auth_scheme principal credential_ref signature_ref replay_window_id'),
    slots('body', 'intent subject requested_profile parameters constraints response_profile'),
    slots('provenance', 'trace_id ? issued_at log_ref agent_id model_id confidence'),
    slots('integrity', 'version algorithm canonicalization checksum'),
    message.extensions,
  ];
}

export function send(agent, message, headers = {}, authority = agent.authority) {
  const type = Array.isArray(message) ? KEYLESS : KEYED;
  return authority.request('POST', '/uai/v1/messages', message, agent.pat, { 'content-type': type, ...headers });
}

export const signatureOf = async (agent, message) => ({
  'uim-signature': await agent.signRequest('', { digest: message.integrity.checksum }),
});
