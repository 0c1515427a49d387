import type { Obstacle } from '../authority/standing.js';
import type { Trust } from '../state/records.js';

/** What a policy's `trustChannel` reads. What a message merely declares is never among them. */
export const channelsOf = ({ verified, attested }: Trust): readonly string[] =>
  attested ? [...verified, attested.channel] : verified;

/** Whatever the policy says, a message that was changed, or that claims more than it proves, changes nothing. */
export function trustObstacle(trust: Trust): Obstacle | undefined {
  const { declared, declared_principal, principal, integrity } = trust;
  if (integrity === 'mismatch') {
    return {
      code: 'integrity_failed',
      message: 'The message is not the one that its checksum or signature was made for.',
    };
  }
  if (declared === null) return undefined;
  if (integrity !== 'verified')
    return { code: 'integrity_failed', message: "The message's checksum cannot be verified." };
  if (declared_principal !== principal) {
    return {
      code: 'insufficient_trust',
      message: `The message's principal must be the token's agent, "${principal}".`,
    };
  }
  if (channelsOf(trust).includes(declared)) return undefined;
  return {
    code: 'insufficient_trust',
    message: `The message declares the channel ${declared}, but proves only ${channelsOf(trust).join(', ')}.`,
  };
}
