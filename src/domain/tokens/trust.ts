/** The trust evidence that agreements, tokens and decisions are recorded with. */
import type { Question, SignatureCheck, Trust } from '../kernel/records.js';
import type { AgentRow } from '../kernel/rows.js';

/** What the server saw of the way in which a request came. */
export interface Arrival {
  /** The thumbprint of the key in the TLS client certificate, on our own listener. */
  clientKey?: string;
  /** An API key came with the agent's own request, and was confirmed. */
  privateApi?: boolean;
}

/** What a UAI-1 envelope says of itself, and how its checksum came out. */
export type MessageEvidence = Pick<Trust, 'declared' | 'declared_principal' | 'integrity' | 'hash'>;

/** A certificate is bound to an agent by holding the agent's registered key, which the handshake proves possession of. */
function channelsOf({ clientKey, privateApi }: Arrival, agent: AgentRow, ...proven: string[]): string[] {
  if (clientKey === agent.key_thumbprint) proven.push('mtls');
  if (privateApi) proven.push('private-api');
  return proven;
}

export function trustInSignature(agent: AgentRow, hash: string, arrival: Arrival = {}): Trust {
  return {
    declared: null,
    verified: channelsOf(arrival, agent, 'signed-envelope'),
    principal: agent.id,
    integrity: 'verified',
    hash,
  };
}

export function trustInBearer(agent: AgentRow, arrival: Arrival = {}): Trust {
  return {
    declared: null,
    verified: channelsOf(arrival, agent, 'credentialed'),
    principal: agent.id,
    integrity: 'unverifiable',
  };
}

export const trustInApiKey = (id: string): Trust => ({
  declared: null,
  verified: ['private-api'],
  principal: id,
  integrity: 'unverifiable',
});

export interface CallEvidence extends Pick<Question, 'body_digest'> {
  arrival?: Arrival;
  message?: MessageEvidence;
  attested?: Trust['attested'];
}

export function trustInCall(agent: AgentRow, evidence: CallEvidence, signature: SignatureCheck | undefined): Trust {
  const trust = trustInBearer(agent, evidence.arrival);
  trust.attested = evidence.attested;
  trust.hash = evidence.body_digest;
  if (signature?.result === 'valid') {
    trust.verified = [...trust.verified, 'signed-envelope'];
    trust.integrity = 'verified';
  }
  Object.assign(trust, evidence.message);
  if (signature?.result === 'invalid' && signature.mismatch) trust.integrity = 'mismatch';
  return trust;
}
