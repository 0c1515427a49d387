/** The trust evidence that agreements, tokens and decisions are recorded with. */
import type { AgentRow } from '../kernel/rows.js';
import { INTEGRITY_RESULTS } from '../terms/call.js';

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
