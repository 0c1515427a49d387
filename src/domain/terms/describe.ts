/** The policy in sentences, with what follows for money from how a server counts and charges. */
import { Duration } from 'luxon';
import { describePolicy } from '../../lib/odrl/describe/describe.js';
import { Names } from '../../lib/odrl/describe/names.js';
import { counted, duration, inZone, listInWords, number, per } from '../../lib/odrl/describe/words.js';
import { isTimeUnit } from '../../lib/odrl/length.js';
import { targetIdsOf } from './counting.js';
import { datesOf } from './dates.js';
import type { LiveDuty } from './live-duty.js';
import { feesFor } from './periods.js';
import type { Policy } from '../../lib/odrl/model.js';
import { compileTerms, type LiveRule, type Terms } from './terms.js';
import { type Measure, usualLengthOf, windowOf } from './windows.js';

/** A price list can have thousands of rules, whose own sentences stop at about as many. */
const MOST_RULES = 200;
const MOST_SENTENCES = 30;

const PASSED_ON = 'are charged under the next permission that allows them';

export function describeTerms(terms: Terms): string[] {
  const permissions = terms.permissions.slice(0, MOST_RULES);
  const names = new Names(terms.policy);
  const notes = new Set([
    ...[...terms.obligations, ...permissions.flatMap(({ duties }) => duties)].flatMap(feeNotes),
    ...[...permissions, ...terms.prohibitions.slice(0, MOST_RULES)].flatMap((rule) =>
      periodNotes(rule, permissions, terms),
    ),
    ...permissions.flatMap((rule, place) => handoverNotes(rule, permissions.slice(place + 1), names)),
  ]);
  return [...describePolicy(terms.policy), ...notes.values().take(MOST_SENTENCES)];
}

/** "a month", "every 15 minutes (Asia/Tokyo)" or "in all". */
export function windowInWords(measure: Measure): string {
  const window = windowOf(measure);
  if (!window) return 'in all';
  const { name, months, milliseconds, timeZone } = window;
  const iso = months
    ? `P${months}M`
    : Duration.fromMillis(milliseconds).shiftTo('days', 'hours', 'minutes', 'seconds').toISO();
  return per(isTimeUnit(name) ? name : iso) + inZone(timeZone);
}

function feeNotes({ steps }: LiveDuty): string[] {
  return steps.flatMap((step) => {
    const interval = step.type === 'price' ? step.fee?.interval : undefined;
    if (!interval) return [];
    const period = isTimeUnit(interval.name) ? interval.name : 'period';
    return `A fee for ${duration(interval.iso)} is due only for ${period}s with a call: the first allowed call pays it, and starts the ${period}.`;
  });
}

function periodNotes(rule: LiveRule, permissions: readonly LiveRule[], { obligations }: Terms): string[] {
  const { counting } = rule;
  const sharesCalls = (other: LiveRule): boolean =>
    targetIdsOf(other.rule).some((id) => targetIdsOf(rule.rule).includes(id));
  return counting.measures.flatMap((measure) => {
    const countsAllCalls = rule.rule.kind === 'prohibition' || counting.tiers.has(measure);
    const payers = countsAllCalls ? permissions.filter(sharesCalls) : [rule];
    if (!feesFor(measure, [...obligations, ...payers.flatMap(({ duties }) => duties)]).length) return [];
    return `The count of calls ${windowInWords(measure)} starts again with the period that the fee pays for, not with the calendar, so each fee buys one whole allowance.`;
  });
}

/** Whether some call could be allowed by either of two permissions. */
function compete(a: LiveRule, b: LiveRule): boolean {
  const meet = (ours: string[], theirs: string[]): boolean =>
    !ours.length || !theirs.length || ours.some((id) => theirs.includes(id));
  const [first, second] = [datesOf(a.rule), datesOf(b.rule)];
  return (
    meet(
      a.rule.targets.map(({ id }) => id),
      b.rule.targets.map(({ id }) => id),
    ) &&
    meet(
      a.rule.assignees.map(({ id }) => id),
      b.rule.assignees.map(({ id }) => id),
    ) &&
    first.from < second.until &&
    second.from < first.until
  );
}

/** What becomes of the calls that a permission's count leaves to a later one with a price. */
function handoverNotes(rule: LiveRule, later: readonly LiveRule[], names: Names): string[] {
  const { counting } = rule;
  const paid = counting.ceilings.length ? later.filter((other) => !other.isFree && compete(rule, other)) : [];
  if (!paid.length) return [];
  const { targets } = rule.rule;
  const to = targets.length ? ` to ${listInWords(targets, 'or', ({ id }) => names.target(id))}` : '';
  const idOf = (one: LiveRule, measure: Measure): string | undefined =>
    one.counting.slotsFor(targets.slice(0, 1)).find((slot) => slot.measure === measure)?.id;

  return counting.ceilings.flatMap(({ measure, limit, gapEnd }) => {
    const window = windowInWords(measure);
    const cumulative = `The tiers are cumulative: each goes by the number of all calls${to} ${window}, whatever their price, so a call is charged by its place in that count.`;
    if (counting.tiers.has(measure)) return cumulative;
    const next = paid.find((other) => {
      const isStacked = idOf(other, measure) !== idOf(rule, measure);
      const waitsForMore = other.counting.thresholds.entries().some(([own, after]) => own !== measure || after > limit);
      return !waitsForMore && (isStacked || other.counting.boundOn(measure) > limit);
    });
    if (!next) return [];
    const bound = next.counting.boundOn(measure);
    if (gapEnd) return bound === Infinity ? `Calls${to} that do not wait are not refused: they ${PASSED_ON}.` : [];
    if (bound === Infinity) {
      const isBurst = counting.ceilings.some((other) => usualLengthOf(other.measure) > usualLengthOf(measure));
      return isBurst
        ? `A burst of more than ${counted(limit, 'call')}${to} ${window} is not refused: the rest ${PASSED_ON}, even while ${rule.isFree ? 'free ' : ''}calls are left in the longer allowance.`
        : `Calls${to} beyond ${number(limit)} ${window} are not refused: they ${PASSED_ON}.`;
    }
    if (idOf(next, measure) === idOf(rule, measure)) return cumulative;
    return `The allowances stack: each permission counts only its own calls, so the ${counted(bound, 'call')}${to} ${window} come on top of the ${number(limit)} before them.`;
  });
}

/** For a policy that is on no server, and so has no earlier version. */
export const describeDocument = (policy: Policy): string[] => describeTerms(compileTerms(policy, ''));
