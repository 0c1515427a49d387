import { DETAILS, SEARCH } from '../../test/support/policies.js';

export { DETAILS, SEARCH };
export const ORDER = 'example.com:order:v1';
export const EXPORT = 'example.com:export:v1';
export const REPORT = 'example.com:report:v1';
export const BROWSING = 'https://example.com/collections/browsing';

export const FIRST_ISSUER = 'https://auth.example.com';
export const SECOND_ISSUER = 'https://authority.example.com';

/** Only a report is ever forwarded, and only to the script's own backend. */
export const intentsFor = (backend) => ({
  [SEARCH]: { part_of: [BROWSING] },
  [DETAILS]: { part_of: [BROWSING] },
  [ORDER]: {},
  [EXPORT]: { action: 'extract' },
  [REPORT]: { upstream: `${backend.url}/report` },
});

/** A rule on the calls of some intents, or of all. */
export const on = (target, constraint = undefined, more = {}) => ({ action: 'use', target, constraint, ...more });
