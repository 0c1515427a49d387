import { Refusal } from '../../../lib/refusal.js';
import { DAY, HOUR, MINUTE } from '../../../lib/time.js';

export const RANGES = { hour: HOUR, day: DAY, week: 7 * DAY, month: 30 * DAY };
export type RangeName = keyof typeof RANGES;

/** The widths of the stored buckets, each with the age up to which it is read. */
const KEPT_FOR = new Map([
  [MINUTE, DAY],
  [HOUR, 90 * DAY],
  [DAY, Infinity],
]);

const LONGEST_DAYS = 400;

/** Finest first: the `step` of an answer, the stored `width` that it is summed from, and the longest period for it. */
const SCALES = [
  { step: MINUTE, width: MINUTE, longest: 3 * HOUR },
  { step: HOUR, width: HOUR, longest: 4 * DAY },
  { step: 6 * HOUR, width: HOUR, longest: 14 * DAY },
  { step: DAY, width: DAY, longest: LONGEST_DAYS * DAY },
];

/** Whole steps, counted in UTC. */
export interface Buckets {
  from: number;
  to: number;
  step: number;
  width: number;
}

export const floorTo = (time: number, step: number): number => Math.floor(time / step) * step;
export const ceilTo = (time: number, step: number): number => Math.ceil(time / step) * step;

/** The widths, and the oldest start that each keeps: an hour more than is read, for replicas whose clocks differ. */
export const keptAt = (now: number): [widths: number[], oldest: number[]] => [
  [...KEPT_FOR.keys()],
  Array.from(KEPT_FOR, ([width, age]) => floorTo(Math.max(0, now - age - HOUR), width)),
];

export function bucketsFor(asked: { range?: RangeName; from?: number; to?: number }, now: number): Buckets {
  if (asked.range && asked.from !== undefined) throw Refusal.at('/range', 'Give `range` or `from`, not both.');
  const end = asked.to ?? now + 1;
  const length = asked.from === undefined ? RANGES[asked.range ?? 'day'] : end - asked.from;
  if (length <= 0) throw Refusal.at('/from', '`from` must be earlier than `to`, which is now by default.');
  const age = now - (end - length);
  const scale = SCALES.find(({ width, longest }) => length <= longest && age <= (KEPT_FOR.get(width) ?? 0));
  if (!scale) throw Refusal.at('/from', `The period is longer than ${LONGEST_DAYS} days. Ask for it in parts.`);
  const { step, width } = scale;
  const to = ceilTo(end, step);
  // A range up to now ends with the bucket under way, and so always has the same number of them.
  const rolling = asked.from === undefined && asked.to === undefined;
  return { from: floorTo((rolling ? to : end) - length, step), to, step, width };
}
