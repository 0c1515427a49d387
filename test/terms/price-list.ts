/** Random price lists, the many ways to spell each, and what each should decide. The model shares no code with the product. */
import { DateTime } from 'luxon';
import { ALL, is, pay, urlOf } from './customer.js';

export const INTENTS = ['shop.example:search:v1', 'shop.example:order:v1'];
export const GROUPS = ['urn:gold', 'urn:silver'];
const DAY = 86_400_000;

/** What one intent is sold as. An edit may change its numbers, and anything about its spelling. */
export interface Plan {
  /** The month's count at which each price but the last ends. With no bounds there is one price. */
  bounds: number[];
  prices: string[];
  /** The most calls in a month. */
  cap?: number;
  fee?: string;
  weeklyFee?: string;
}

export function planFrom(random, earlier?: Plan): Plan {
  const first = random.int(1, 4);
  const bounds = [first, first + random.int(1, 4)].slice(0, random.int(0, 2));
  const prices = [random.pick(['0', '0.5']), random.pick(['0.1', '0.2']), '0.01'].slice(0, bounds.length + 1);
  // A plan always counts by the month, as calls that no version counted cannot be known later.
  const cap = !bounds.length || random.chance(0.3) ? (bounds.at(-1) ?? 0) + random.int(1, 5) : undefined;
  const hasFee = earlier ? earlier.fee !== undefined : random.chance(0.6);
  const fee = hasFee ? random.pick(['49', '59']) : undefined;
  return { bounds, prices, cap, fee, weeklyFee: hasFee && random.chance(0.3) ? '5' : undefined };
}

/** One spelling of the plans. A single plan can also be put on every intent, as only its own is called. */
export function spell(plans: Plan[], random): object {
  const rules = { permission: [], prohibition: [], obligation: [], conflict: 'prohibit' };
  const count = (operator, calls) => is('count', operator, calls, random.pick(['month', 'P1M']));
  for (const [place, { bounds, prices, cap, fee, weeklyFee }] of plans.entries()) {
    const uid = INTENTS[place];
    const target = random.pick([uid, urlOf(uid), ...(plans.length === 1 ? [ALL, undefined] : [])]);
    const names = random.pick([undefined, 'a', 'b']);
    const named = (part) => names && `urn:${names}:${place}:${part}`;
    const assignee = random.pick([undefined, GROUPS[0], GROUPS]);
    const ending = random.chance(0.4) ? [is('dateTime', 'lt', `${random.int(2040, 2045)}-01-01`)] : [];
    const capIsProhibition = cap && random.chance(0.3);
    const areObligations = plans.length === 1 && random.chance(0.4);
    // Fees on several tiers are one fee only by their uid.
    const fees = [
      [fee, 'P1M'],
      [weeklyFee, 'P7D'],
    ]
      .filter(([amount]) => amount)
      .map(([amount, timeInterval]) =>
        pay(amount, {
          timeInterval,
          uid: bounds.length ? `urn:${names}:${place}:${timeInterval}` : named(timeInterval),
        }),
      );
    if (random.chance(0.5)) fees.reverse();
    if (areObligations) rules.obligation.push(...fees);
    if (capIsProhibition)
      rules.prohibition.push({ uid: named('cap'), action: 'execute', target, constraint: [count('gt', cap)] });

    const tiers = prices.map((price, tier) => {
      const end = bounds[tier] ?? (capIsProhibition ? undefined : cap);
      return {
        uid: named(tier),
        action: random.pick(['execute', 'use']),
        target,
        assignee,
        constraint: [...(tier ? [count('gt', bounds[tier - 1])] : []), ...(end ? [count('lteq', end)] : []), ...ending],
        duty: [...(price === '0' ? [] : [pay(price)]), ...(areObligations ? [] : fees)],
      };
    });
    rules.permission.push(...(random.chance(0.5) ? tiers.reverse() : tiers));
  }
  return rules;
}

/** Often the same moment, and otherwise hours or weeks on, so that calls fall on both sides of every kind of boundary. */
export const nextTime = (now: number, random): number =>
  now + (random.chance(0.7) ? 0 : random.pick([0.25, 1, 3, 7, 7.5, 14, 30, 31]) * DAY);

/** What one agent has used of one plan, under all its versions. */
export class Subscriber {
  private calls = 0;
  private countedUntil = 0;
  private readonly periods = { months: { until: -Infinity }, weeks: { until: -Infinity } };

  /** The call's charges, or undefined if it is denied. */
  call({ bounds, prices, cap = Infinity, fee, weeklyFee }: Plan, now: number): string[] | undefined {
    if (now >= this.countedUntil) this.calls = 0;
    if (this.calls >= cap) return undefined;
    const charges = [prices[bounds.filter((bound) => this.calls >= bound).length]].filter((price) => price !== '0');
    if (fee && this.renew('months', now)) charges.push(fee);
    if (weeklyFee && this.renew('weeks', now)) charges.push(weeklyFee);
    this.calls++;
    const month = DateTime.fromMillis(now, { zone: 'utc' }).startOf('month');
    this.countedUntil = fee ? this.periods.months.until : month.plus({ months: 1 }).toMillis();
    return charges.sort();
  }

  private renew(unit, now: number): boolean {
    const last = this.periods[unit];
    if (now < last.until) return false;
    const { anchor, count } = now - last.until < DAY ? last : { anchor: now, count: 0 };
    const until = DateTime.fromMillis(anchor, { zone: 'utc' })
      .plus({ [unit]: count + 1 })
      .toMillis();
    this.periods[unit] = { anchor, count: count + 1, until };
    return true;
  }
}
