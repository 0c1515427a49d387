/** How rows that have no single natural key are named. */
import { fingerprintOf } from '../digest.js';

export const versionId = (name: string, version: number): string => `${name}@${version}`;

export const markIds = {
  signature: (digest: string): string => `signed:${digest}`,
  signedRequest: (id: string): string => `request:${id}`,
  renewal: (jti: string): string => `renewed:${jti}`,
  repeat: (id: string): string => `repeat:${id}`,
  restore: (origin: string): string => `restored:${fingerprintOf(origin)}`,
  resumption: (origin: string): string => `resumed:${fingerprintOf(origin)}`,
  outcome: (decision: number): string => `outcome:${decision}`,
  payment: (agentId: string, reference: string): string => `payment:${fingerprintOf(agentId, reference)}`,
};
