/** Which version of a policy binds an agent, and which it may sign. */
import { versionId, versionNumberIn } from '../kernel/ids.js';
import type { PolicyVersionRow } from '../kernel/rows.js';
import type { State, View } from '../kernel/state.js';
import { hasTakenEffect, openVersions, statusOf } from '../kernel/versions.js';
import { type Grant, standingAgreement } from './validity.js';

/** The versions that an agent has ever signed under a name, newest first. Each row is read only when it is reached. */
export function signedVersions(state: State, agentId: string, name: string): IteratorObject<PolicyVersionRow> {
  const numbers: number[] = [];
  for (const { policy, version_id } of state.agreements.of(agentId).values())
    if (policy === name) numbers.push(versionNumberIn(version_id));
  return numbers
    .sort((a, b) => b - a)
    .values()
    .map((number) => state.versions.require(versionId(name, number)));
}

/**
 * The newest version that the agent has signed and that has taken effect. A revoked signature counts: a new key or a
 * restore must neither cost a customer its notice, nor let it go back to an older price.
 */
export const boundVersion = ({ state, now }: View, agentId: string, name: string): PolicyVersionRow | undefined =>
  signedVersions(state, agentId, name).find((version) => hasTakenEffect(version, now));

/** What an agent may sign: a pending version, the one in effect, and its own while that is under notice. */
export function versionsOpenTo(view: View, agentId: string, names: readonly string[]): PolicyVersionRow[] {
  const open = openVersions(view, names);
  if (view.state.semantics.graceIsOpenToAll) return open;
  return open.filter(
    (version) =>
      statusOf(view, version) !== 'under_notice' || boundVersion(view, agentId, version.name)?.id === version.id,
  );
}

/**
 * The later version to which a token has moved, if it has: one that its agent signed early, and whose time has come.
 * Were the token to end at that time instead, it could not be renewed, and the agent would have to sign again.
 */
export function versionMovedTo({ state, now }: View, grant: Grant): PolicyVersionRow | undefined {
  const own = state.versions.require(grant.version_id);
  // Nearly every call is under the newest version, which has no end.
  if (own.ends_at === null) return undefined;
  for (const later of signedVersions(state, grant.agent_id, own.name)) {
    if (later.version <= own.version) break;
    const agreedAt = standingAgreement(state, grant.agent_id, later)?.agreed_at;
    if (agreedAt !== undefined && !hasTakenEffect(later, agreedAt) && hasTakenEffect(later, now)) return later;
  }
  return undefined;
}

/** The version that decides and prices calls under a grant. */
export const decidingVersion = (view: View, grant: Grant): PolicyVersionRow =>
  versionMovedTo(view, grant) ?? view.state.versions.require(grant.version_id);
