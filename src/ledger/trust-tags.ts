import type { Trust } from '../core/state/records.js';

/** The tags of a call with a bearer token and nothing more. They are too common to be worth an index entry. */
export const PLAIN_BEARER = 'verified:credentialed,integrity:unverifiable';

/** A record's trust evidence as its `trust` column holds it. */
export function trustTags({ declared, verified, attested, integrity }: Trust): string {
  const tags = verified.map((channel) => `verified:${channel}`);
  if (attested) tags.push(`attested:${attested.channel}`);
  if (declared !== null) tags.push(`declared:${declared}`);
  return `${tags.join()},integrity:${integrity}`;
}
