/** A fee is due on an allowed call that it has not paid for. A counter says that it is paid, and until when. */
import { DateTime, Duration } from 'luxon';
import { endAfter } from '../../lib/odrl/evaluate/calendar.js';
import { type Length, lengthOf, usualMilliseconds } from '../../lib/odrl/length.js';
import { DAY } from '../../lib/time.js';
import type { CallContext } from './call-context.js';
import type { Counter } from './call.js';
import type { DutyKey } from './duty-keys.js';
import { shortId } from './identity.js';

export interface Interval extends Length {
  iso: string;
  endFrom(start: number): number;
}

export interface Fee {
  key: DutyKey;
  /** Undefined for a fee that is paid once. */
  interval: Interval | undefined;
}

/** A period that is bought this soon after the last one ended follows on from it. */
const LONGEST_GAP = DAY;

export const intervalOf = (iso: string): Interval => ({ ...lengthOf(iso), iso, endFrom: endAfter(iso) });

/**
 * The counters of a fee that is paid now, its own first. The other holds the anchor, which is when the first of a run
 * of periods began. Counting each period from there is what brings 31 January back to 31 March after 28 February.
 */
export function payFee({ key, interval }: Fee, ctx: CallContext): [Counter, ...Counter[]] {
  const { now, parties, terms } = ctx;
  const id = key.idFor(parties);
  // A gap could use up most of a short period, and each fee must buy a whole one.
  if (!interval || !terms.semantics.anchorsPeriods || usualMilliseconds(interval) <= LONGEST_GAP)
    return [{ id, value: 1, until: interval?.endFrom(now) ?? null }];

  const anchorId = shortId(id, interval.name);
  const anchor = ctx.counter(anchorId)?.value;
  const until = anchor === undefined ? interval.endFrom(now) : firstEndAfter(now, anchor, interval);
  return [
    { id, value: 1, until },
    { id: anchorId, value: anchor ?? now, until: until + LONGEST_GAP },
  ];
}

function firstEndAfter(now: number, anchor: number, { months, milliseconds, iso }: Interval): number {
  const start = DateTime.fromMillis(anchor, { zone: 'utc' });
  for (let periods = Math.floor((now - anchor) / (months * 31 * DAY + milliseconds)) + 1; ; periods++) {
    const end = Math.round(start.plus(Duration.fromISO(iso).mapUnits((count) => count * periods)).toMillis());
    if (end > now) return end;
  }
}
