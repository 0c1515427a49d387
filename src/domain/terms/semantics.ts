/**
 * What policies mean, by version. A decision is replayed under the version that it was made under, so a release that
 * would decide some recorded call differently adds one. It gives `Semantics` a member for the point that changed, reads
 * that member where the point is decided (`terms.semantics`), and states the old behaviour below and nowhere else.
 */
export interface Semantics {
  readonly version: number;
  /** Whether any agent may sign, and get tokens under, a version in its grace period, and not only those bound to it. */
  readonly graceIsOpenToAll: boolean;
}

export const CURRENT_SEMANTICS: Semantics = { version: 2, graceIsOpenToAll: false };

/** Used only to replay. Each says how it differs from the version after it. */
const SEMANTICS_1: Semantics = { ...CURRENT_SEMANTICS, version: 1, graceIsOpenToAll: true };

const ALL = [SEMANTICS_1, CURRENT_SEMANTICS];

export function semanticsOf(version: number): Semantics {
  const semantics = ALL.find((one) => one.version === version);
  if (!semantics) throw new Error(`There is no semantics ${version}.`);
  return semantics;
}
