import { versionId } from '../kernel/ids.js';
import { etagOf } from '../kernel/precondition.js';
import type { PolicyRow } from '../kernel/rows.js';
import type { State } from '../kernel/state.js';
import { newestVersion } from '../kernel/versions.js';

/** Covers all that an owner can change: the version, `public`, and the times. The clock alone never changes it. */
export function etagOfPolicy(state: State, policy: PolicyRow): string {
  const { name, version, digest, grace_until, earlier_versions } = policy;
  const ends = earlier_versions.map((number) => [number, state.versions.require(versionId(name, number)).ends_at]);
  return etagOf(name, version, digest, policy.public, newestVersion(state, policy).effective_at, grace_until, ends);
}
