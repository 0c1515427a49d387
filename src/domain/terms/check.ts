/** What publishing refuses or warns of, beyond what reading does: a valid policy that live calls cannot keep to. */
import type { Target } from './call.js';
import { canGrant } from '../../lib/odrl/evaluate/compile.js';
import { reachable } from '../../lib/odrl/evaluate/facts.js';
import { clip, quoteAsJson } from '../../lib/odrl/evaluate/show.js';
import type { Finding, Findings, Policy, Refinable, Rule } from '../../lib/odrl/model.js';
import { finish } from '../../lib/steps.js';
import { checkDuties } from './check-duties.js';
import { checkRule, findingAt } from './check-rules.js';
import { costFaults } from './cost.js';
import { idsOf } from './identity.js';
import type { LiveRule, LiveBucket, Terms } from './terms.js';
import { bucketsInUse } from './usage.js';

/** Without `targets` there is no server, and what depends on its intents is left out. */
export function checkTerms(terms: Terms, targets: readonly Target[] | undefined): Findings {
  const { policy } = terms;
  const findings: Findings = { faults: [], warnings: [] };
  if (!canGrant(policy)) {
    const message = `A policy of the class ${policy.class} grants nothing.`;
    findings.faults.push({ pointer: '', message, hint: 'Use Set, Offer or Agreement.' });
  }
  if (!policy.permissions.length) {
    findings.warnings.push({ pointer: '', message: 'The policy has no permission, so it denies every call.' });
  }
  for (const rule of [...policy.permissions, ...policy.prohibitions]) checkRule(rule, policy, findings);
  checkDuties(policy, findings);
  return {
    faults: distinct([
      ...findings.faults,
      ...(targets ? unmatchedProhibitions(prohibitedIn(policy), namesOf(targets)) : []),
      // An intent that a rule names may be registered later.
      ...costFaults(terms, [...(targets ?? []), ...standInsFor([...terms.permissions, ...terms.prohibitions])]),
    ]),
    warnings: distinct([
      ...findings.warnings,
      ...(targets ? idlePermissions(terms, targets) : []),
      ...feesOnSeveralTiers(terms),
      ...conflicts(terms, targets ?? standInsFor(terms.prohibitions)),
    ]),
  };
}

/** A part that several rules share is reported once. */
const distinct = (findings: Finding[]): Finding[] => [
  ...new Map(
    findings.map((finding) => [[finding.inheritedFrom, finding.pointer, finding.message].join(), finding]),
  ).values(),
];

const HOW_TO_MATCH =
  'Name an intent by its UID or endpoint URL, or add this IRI to the "part_of" of the intents it means.';

/** Every name by which a rule can reach one of these intents. */
export const namesOf = (targets: readonly Target[]): ReadonlySet<string> =>
  new Set(targets.flatMap(({ names }) => names));

/** Its cost grows with the policy, not with the catalog. */
function unmatchedAmong<Named extends { id: string }>(
  targets: readonly Named[],
  memberships: Policy['memberships'],
  names: ReadonlySet<string>,
): Named[] {
  const collections = new Set(
    reachable(
      [...memberships.keys()].filter((member) => names.has(member)),
      memberships,
    ),
  );
  return targets.filter(({ id }) => !names.has(id) && !collections.has(id));
}

const listedTargets = (rules: readonly Rule[]): Refinable[] => [
  ...new Set([...new Set(rules.map(({ targets }) => targets))].flat()),
];

/** All that it takes to tell whether a policy's prohibitions still have intents to forbid. */
export interface Prohibited {
  targets: Omit<Refinable, 'refinements'>[];
  memberships: Policy['memberships'];
}

export function prohibitedIn({ prohibitions, memberships }: Policy): Prohibited {
  const targets = listedTargets(prohibitions).map(({ refinements, ...target }) => target);
  return { targets, memberships: targets.length ? memberships : new Map() };
}

/** A prohibition that misses its target would forbid nothing, whatever its action. */
export function unmatchedProhibitions({ targets, memberships }: Prohibited, names: ReadonlySet<string>): Finding[] {
  return unmatchedAmong(targets, memberships, names).map((target) =>
    findingAt(target, [
      `The prohibition's target ${quoteAsJson(target.id)} matches no intent, so it would forbid nothing.`,
      HOW_TO_MATCH,
    ]),
  );
}

function idlePermissions(terms: Terms, targets: readonly Target[]): Finding[] {
  const unmatched = new Set(
    unmatchedAmong(listedTargets(terms.policy.permissions), terms.policy.memberships, namesOf(targets)),
  );
  const inUse = new Set(finish(bucketsInUse(terms, targets)).flatMap(({ all }) => all.map(({ compiled }) => compiled)));
  const isIdle = (live: LiveRule): boolean =>
    !inUse.has(live) &&
    (live.rule.targets.length ? live.rule.targets.some((one) => !unmatched.has(one)) : targets.length > 0);
  return [
    ...Array.from(unmatched, (target) =>
      findingAt(target, [`The permission's target ${quoteAsJson(target.id)} matches no intent.`, HOW_TO_MATCH]),
    ),
    ...terms.permissions
      .filter(isIdle)
      .map(({ rule }) =>
        findingAt(rule, [
          'No intent that this permission targets has its action, so it allows no call.',
          'A call is "execute", unless its intent has an "action" of its own.',
        ]),
      ),
  ];
}

/** That is how calls are sold by the block, but it may have been meant as one subscription. */
function feesOnSeveralTiers({ permissions }: Terms): Finding[] {
  const fees = permissions
    .filter(({ counting }) => counting.tiers.size)
    .flatMap(({ rule, duties }) =>
      duties.flatMap(({ duty }) =>
        duty.price?.interval && duty.uid === undefined && !duty.topLevel ? { rule, duty } : [],
      ),
    );
  const alike = Map.groupBy(fees, ({ rule, duty }) =>
    JSON.stringify([idsOf(rule.assignees), idsOf(rule.targets), duty.price]),
  );
  return [...alike.values()].flatMap(([first, ...others]) =>
    others
      .filter(({ rule }) => rule !== first?.rule)
      .map(({ duty }) =>
        findingAt(duty, [
          'Another tier has the same fee, so an agent pays it once for each tier that it reaches.',
          'To charge it once, make it an obligation, or give both the same "uid".',
        ]),
      ),
  );
}

/** Stand-ins for the intents that the rules name. */
const standInsFor = (rules: readonly LiveRule[]): Target[] =>
  [...new Set(rules.flatMap(({ targets }) => (targets.length ? targets.map(({ id }) => id) : [''])))].map((uid) => ({
    uid,
    action: 'execute',
    names: [uid],
  }));

/** Prohibitions that share a call with a permission. One that only sets a limit is answered as a limit instead. */
function conflicts(terms: Terms, targets: readonly Target[]): Finding[] {
  if (terms.policy.conflict !== 'invalid') return [];
  const rivals = new Map<LiveBucket, LiveRule>();
  for (const target of targets) {
    const { permissions, prohibitions } = terms.bucketsFor(target);
    const permission = permissions[0]?.all[0]?.compiled;
    if (permission) for (const bucket of prohibitions) rivals.getOrInsertComputed(bucket, () => permission);
  }
  const found = new Map<LiveRule, LiveRule>();
  for (const [{ all }, permission] of rivals) {
    for (const { compiled } of all)
      if (!compiled.counting.ceilings.length) found.getOrInsertComputed(compiled, () => permission);
  }
  return Array.from(found, ([prohibition, permission]) =>
    findingAt(prohibition.rule, [
      `This prohibition can conflict with the permission ${clip(permission.name)}. A call that meets both is denied.`,
      'Set "conflict" to "prohibit" if that is what you mean.',
    ]),
  );
}
