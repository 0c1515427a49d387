/** Shares the deciding thread among small pieces of work, which would be slowed by a worker or by a turn for each. */
import { setImmediate } from 'node:timers/promises';
import type { Sender } from '../../platform/fairness/sender.js';

/** Milliseconds for each sender in one round of the event loop. */
const SLICE = 4;
/** JSON of this length takes a few milliseconds at worst. */
const SMALL = 8 * 1024;

const spent = new Map<string, number>();
let nextRound: Promise<void> | undefined;

/** Whether to read this text or these bytes here, and not on a worker thread. */
export const isSmall = ({ length }: { length: number }): boolean => length <= SMALL;

/** Runs `work` at once, unless its sender has used up this round's slice. Only the time up to its first `await` counts. */
export async function inSlice<Result>({ id }: Sender, work: () => Result | Promise<Result>): Promise<Result> {
  while ((spent.get(id) ?? 0) >= SLICE) await nextRound;
  nextRound ??= setImmediate().then(() => {
    spent.clear();
    nextRound = undefined;
  });
  const start = performance.now();
  try {
    // eslint-disable-next-line @typescript-eslint/return-await -- Time spent waiting is not time on this thread.
    return work();
  } finally {
    spent.set(id, (spent.get(id) ?? 0) + performance.now() - start);
  }
}
