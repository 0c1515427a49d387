/** One call against the terms that its agent signed. */
import type { Call, Limit, Ruling } from '../decision/call.js';
import { matchesOn } from '../odrl/evaluate/rule-index.js';
import { Bill } from './bill.js';
import { count, distinctLimits, limitOf } from './counting.js';
import { deny, type Hearing } from './deny.js';
import { blockingDuties } from './duties.js';
import { LiveScene } from './scene.js';
import type { LiveMatch, Terms } from './terms.js';

/** It changes nothing: what the call spends and what it makes owed come back as effects. */
export function judge(terms: Terms, call: Call): Ruling {
  const known = terms.know(call.agent);
  const scene = new LiveScene(terms.policy, known, call);
  const shelves = terms.shelvesFor(call.target);
  const hearing: Hearing = {
    terms,
    call,
    scene,
    permissions: matchesOn(shelves.permissions, known.parties),
    prohibitions: matchesOn(shelves.prohibitions, known.parties),
    obligations: known.obligations,
    violations: blockingDuties(call.account, terms.name, call.now),
  };
  if (hearing.violations.length || hearing.prohibitions.some((match) => scene.test(match) !== false)) {
    return deny(hearing);
  }
  for (const match of hearing.permissions) {
    if (scene.test(match) !== true) continue;
    const bill = new Bill(terms.name, scene, match, known.obligations);
    if (!bill.obstacles.length) return allow(hearing, match, bill);
  }
  return deny(hearing);
}

/**
 * A call counts towards the permission that allowed it. It also counts towards each prohibition, and each permission
 * that starts after so many calls, that would cover it but for the count.
 */
function allow(hearing: Hearing, chosen: LiveMatch, bill: Bill): Ruling {
  const { counters, charges } = bill;
  const owed = [...bill.owed.values()];
  const { terms, call, scene } = hearing;
  const meters = new Set<string>();
  const limits: Limit[] = [];
  const isCovered = (match: LiveMatch): boolean =>
    match.compiled.tally.gauges.length > 0 && scene.test(match, 'aside') !== false;
  const spend = ({ compiled: { tally }, targets }: LiveMatch, setsLimits: boolean): void => {
    count(tally, scene.turnTo(tally, targets), counters, meters);
    if (!setsLimits) return;
    for (const ceiling of tally.ceilings) {
      if (ceiling.firm || limitOf(ceiling, scene, 0).remaining) limits.push(limitOf(ceiling, scene, 1));
    }
  };

  spend(chosen, true);
  for (const match of hearing.prohibitions) if (isCovered(match)) spend(match, true);
  if (terms.hasThresholds) {
    for (const match of hearing.permissions)
      if (match.compiled.tally.hasThreshold && isCovered(match)) spend(match, false);
  }
  for (const { tally } of hearing.obligations) count(tally, scene.turnTo(tally, []), counters, meters);

  const changedDuties = owed.filter((duty) => duty !== call.account.duties.get(duty.id));
  return {
    denial: undefined,
    rule: chosen.compiled.name,
    reasons: [],
    limits: distinctLimits(limits),
    owed,
    meters: [...meters],
    counters: [...counters.values()],
    charges,
    changedDuties,
  };
}
