/** How rows that have no single natural key are named. */
import { fingerprintOf } from '../../lib/digest.js';

export const versionId = (name: string, version: number): string => `${name}@${version}`;

export const dedupIds = {
  signature: (digest: string): string => `signed:${digest}`,
  signedRequest: (id: string): string => `request:${id}`,
  renewal: (jti: string): string => `renewed:${jti}`,
  repeat: (id: string): string => `repeat:${id}`,
  restore: (origin: string): string => `restored:${fingerprintOf(origin)}`,
  resumption: (origin: string): string => `resumed:${fingerprintOf(origin)}`,
  outcome: (decision: number): string => `outcome:${decision}`,
  payment: (agentId: string, reference: string): string => `payment:${fingerprintOf(agentId, reference)}`,
};

export const policyUri = (issuer: string, digest: string): string => `${issuer}/policies/${digest}`;

export const digestInUri = (uri: string): string | undefined => /\/policies\/(sha256:[0-9a-f]{64})$/.exec(uri)?.[1];
