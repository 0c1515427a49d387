/**
 * What policies mean, by version. A decision is replayed under the version that it was made under, so a release that
 * would decide some recorded call differently adds one. It gives `Semantics` a member for the point that changed, reads
 * that member where the point is decided (`terms.semantics`), and states the old behaviour below and nowhere else.
 */
export interface Semantics {
  readonly version: number;
  /**
   * Whether a tier goes by all calls to its target, a limit shares the period of its fee, and a price boundary is told
   * apart from a limit. Otherwise each rule has just its own calendar count, and a tier counts the calls that it would
   * cover but for its count.
   */
  readonly alignsCounters: boolean;
  /** Whether a fee's periods keep their first anchor. Otherwise each starts with the call that pays for it. */
  readonly anchorsPeriods: boolean;
  /** Whether any agent may sign, and get tokens under, a version in its grace period, and not only those bound to it. */
  readonly graceIsOpenToAll: boolean;
  /** Whether a shorter time for a pending obligation runs from when it was opened, and not from the new token. */
  readonly backdatesDeadlines: boolean;
}

export const CURRENT_SEMANTICS: Semantics = {
  version: 2,
  alignsCounters: true,
  anchorsPeriods: true,
  graceIsOpenToAll: false,
  backdatesDeadlines: false,
};

/** Used only to replay. Each says how it differs from the version after it. */
const SEMANTICS_1: Semantics = {
  ...CURRENT_SEMANTICS,
  version: 1,
  alignsCounters: false,
  anchorsPeriods: false,
  graceIsOpenToAll: true,
  backdatesDeadlines: true,
};

const ALL = [SEMANTICS_1, CURRENT_SEMANTICS];

export function semanticsOf(version: number): Semantics {
  const semantics = ALL.find((one) => one.version === version);
  if (!semantics) throw new Error(`There is no semantics ${version}.`);
  return semantics;
}
