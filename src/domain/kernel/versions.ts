/** Where each version of a policy stands in time. */
import { versionId } from './ids.js';
import type { PolicyRow, PolicyVersionRow } from './rows.js';
import type { State, View } from './state.js';

export const VERSION_STATUSES = ['pending', 'in_effect', 'under_notice', 'ended', 'withdrawn'] as const;
export type VersionStatus = (typeof VERSION_STATUSES)[number];

export const hasTakenEffect = ({ effective_at }: PolicyVersionRow, now: number): boolean =>
  effective_at !== null && effective_at <= now;

export const hasEnded = ({ ends_at }: PolicyVersionRow, now: number): boolean => ends_at !== null && ends_at <= now;

export const newestVersion = (state: State, { name, version }: PolicyRow): PolicyVersionRow =>
  state.versions.require(versionId(name, version));

/** The version that was, or is, in effect before the newest. */
export function replacedVersion(state: State, { name, version }: PolicyRow): PolicyVersionRow | undefined {
  for (let number = version - 1; number > 0; number--) {
    const earlier = state.versions.require(versionId(name, number));
    if (earlier.effective_at !== null) return earlier;
  }
  return undefined;
}

/** The version that a new customer calls under. There is none while a policy's first version is pending. */
export function versionInEffect({ state, now }: View, policy: PolicyRow): PolicyVersionRow | undefined {
  const newest = newestVersion(state, policy);
  return hasTakenEffect(newest, now) ? newest : replacedVersion(state, policy);
}

/** What is shown to whoever asks for a policy by its name. */
export const versionOnOffer = (view: View, policy: PolicyRow): PolicyVersionRow =>
  versionInEffect(view, policy) ?? newestVersion(view.state, policy);

/** The versions of the policies with these names that someone may still sign, each policy's newest first. */
export function openVersions({ state, now }: View, names: readonly string[]): PolicyVersionRow[] {
  return names.flatMap((name) => {
    const policy = state.policies.of().get(name);
    if (!policy) return [];
    return [policy.version, ...policy.earlier_versions]
      .map((version) => state.versions.require(versionId(name, version)))
      .filter((version) => !hasEnded(version, now));
  });
}

export function statusOf(view: View, version: PolicyVersionRow): VersionStatus {
  if (version.effective_at === null) return 'withdrawn';
  if (!hasTakenEffect(version, view.now)) return 'pending';
  if (hasEnded(version, view.now)) return 'ended';
  return versionInEffect(view, view.state.policies.require(version.name))?.id === version.id
    ? 'in_effect'
    : 'under_notice';
}
