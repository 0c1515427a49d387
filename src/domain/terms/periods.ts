/** A recurring fee and a limit of the same length, on the same calls, share one period: each fee buys one allowance. */
import type { CallContext } from './call-context.js';
import { type Fee, payFee } from './fees.js';
import type { LiveDuty, PriceStep } from './live-duty.js';
import type { LiveMatch, LiveObligation } from './terms.js';
import { endOfWindow, type Measure, type Window, windowOf } from './windows.js';

/** The rules that bear on a call. */
export interface CallRules {
  permissions: readonly LiveMatch[];
  prohibitions: readonly LiveMatch[];
  obligations: readonly LiveObligation[];
}

type FeeStep = PriceStep & { fee: Fee };

/** A fee that some calls escape cannot stand for them all. A count with a zone of its own asks for the calendar. */
export function feesFor(measure: Measure, duties: readonly LiveDuty[], ctx?: CallContext): FeeStep[] {
  const window = windowOf(measure);
  if (!window || window.timeZone !== undefined) return [];
  return duties.flatMap(({ shape, steps, party }) => {
    const fees = steps.filter(
      (step): step is FeeStep => step.type === 'price' && step.fee?.interval?.name === window.name,
    );
    return fees.length && !shape.conditions.length && (!ctx || party(ctx)) ? fees : [];
  });
}

const dearestFirst = (a: FeeStep, b: FeeStep): number => Number(b.price.amount) - Number(a.price.amount);

/** A count that does not end with the calendar has been paid for, and is not given back for another plan's fee. */
function followsAnotherFee(id: string, measure: Measure, ctx: CallContext): boolean {
  const until = ctx.counter(id)?.until;
  return until !== undefined && until !== endOfWindow(windowOf(measure) as Window, ctx);
}

const lists = ({ targets }: LiveMatch, target: string): boolean =>
  targets.length ? targets.some(({ id }) => id === target) : target === '';

/** Notes in `ctx` which counters follow a fee, and empties those whose fee has run out and is sure to be paid again. */
export function followFees({ permissions, prohibitions, obligations }: CallRules, ctx: CallContext): void {
  const open =
    permissions.length > 1 ? permissions.filter((match) => ctx.test(match, 'unknown') !== false) : permissions;

  /** `movers` are the permissions under which a call moves the counter. */
  const follow = (id: string, measure: Measure, target: string, movers: readonly LiveMatch[]): void => {
    if (ctx.feeIds?.has(id)) return;
    const obligatory = feesFor(measure, obligations, ctx);
    const own = movers.map((match) => (lists(match, target) ? feesFor(measure, match.compiled.duties, ctx) : []));
    const fees = [...obligatory, ...own.flat()].sort(dearestFirst);
    if (!fees[0]) return;
    const feeIds = fees.map(({ fee }) => fee.key.idFor(ctx.parties));
    (ctx.feeIds ??= new Map()).set(id, feeIds);
    const isSureToBePaid = obligatory.length > 0 || own.every(({ length }) => length);
    if (isSureToBePaid && !feeIds.some((feeId) => ctx.counter(feeId)) && !followsAnotherFee(id, measure, ctx))
      (ctx.aligned ??= new Map()).set(id, { id, value: 0, until: payFee(fees[0].fee, ctx)[0].until });
  };

  const slotsOf = ({ compiled: { counting }, targets }: LiveMatch) =>
    counting.measures.length ? counting.slotsFor(targets) : [];
  const users = new Map<string, LiveMatch[]>();
  for (const match of open) for (const { id } of slotsOf(match)) users.getOrInsertComputed(id, () => []).push(match);

  // These count every call, so they come first where a permission shares their counter.
  for (const match of prohibitions) for (const slot of slotsOf(match)) follow(slot.id, slot.measure, slot.target, open);
  for (const match of permissions) {
    for (const { id, totalId, measure, target } of slotsOf(match)) {
      follow(totalId, measure, target, open);
      if (match.compiled.counting.tiers.has(measure)) follow(id, measure, target, open);
    }
  }
  for (const match of open)
    for (const { id, measure, target } of slotsOf(match)) follow(id, measure, target, users.get(id) ?? []);
  for (const { counting } of obligations)
    for (const { id, measure } of counting.slotsFor([])) follow(id, measure, '', []);
}
