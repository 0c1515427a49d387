/** OURS: a checksum is SHA-256 over the RFC 8785 form of the keyed message, less `integrity.checksum` itself. */
import canonicalize from 'canonicalize';
import type { Trust } from '../../../../domain/tokens/trust.js';
import { DIGEST_PATTERN, digestOf } from '../../../../lib/digest.js';
import { type Fields, asFields } from './issue.js';
import { INTEGRITY } from './tables.js';

const DIGEST = new RegExp(DIGEST_PATTERN);

/** Of a whole message, this is its identity in both forms. */
export const canonicalHash = (value: object): string => digestOf(canonicalize(value) ?? '');

export function checksumOf(message: Fields): string {
  const { checksum, ...integrity } = asFields(message.integrity);
  return canonicalHash({ ...message, integrity });
}

export function integrityOf(message: Fields, computed: string): Trust['integrity'] {
  const { algorithm, canonicalization, checksum } = asFields(message.integrity);
  const known = algorithm === INTEGRITY.algorithm && canonicalization === INTEGRITY.canonicalization;
  if (!known || typeof checksum !== 'string' || !DIGEST.test(checksum)) return 'unverifiable';
  return checksum === computed ? 'verified' : 'mismatch';
}

export function sealed<Message extends Fields>(
  message: Message,
): Message & { integrity: typeof INTEGRITY & { checksum: string } } {
  return { ...message, integrity: { ...INTEGRITY, checksum: checksumOf({ ...message, integrity: INTEGRITY }) } };
}
