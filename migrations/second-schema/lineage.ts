/** Null for the versions that are there, whose counters and duties go by the first release's names. */
export const LINEAGE = 'ALTER TABLE policy_versions ADD lineage json';
