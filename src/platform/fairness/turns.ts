/**
 * Shares the main thread, which decides calls. Other work takes turns: one in each round of the event loop, and while
 * calls are being decided, each turn is followed by a pause as long. So a call waits for one turn at a time, however
 * many are queued.
 */
import { setImmediate, setTimeout } from 'node:timers/promises';
import type { Steps } from '../../lib/steps.js';
import type { Sender } from './sender.js';

/** All in milliseconds. */
const SLICE = 4;
const LONGEST_PAUSE = 100;
const CALLS_EXPECTED_FOR = 250;

const waiting: (() => void)[] = [];
let isServing = false;
let latestCall = -Infinity;

/** The milliseconds that each sender has spent in `inSlice` during this round of the event loop. */
const spent = new Map<string, number>();
let nextRound: Promise<void> | undefined;

export function noteLiveCall(): void {
  latestCall = performance.now();
}

/** Waits for a turn. The code that follows, up to its next `await`, is that turn. */
export function takeTurn(): Promise<void> {
  if (!isServing) void serve();
  return new Promise((resolve) => waiting.push(resolve));
}

/** Runs long work one slice at a time, with a turn for each slice after the first. */
export async function inTurns<Result>(steps: Steps<Result>): Promise<Result> {
  for (;;) {
    const end = performance.now() + SLICE;
    do {
      const step = steps.next();
      if (step.done) return step.value;
    } while (performance.now() < end);
    await takeTurn();
  }
}

/**
 * For work so small that waiting for a turn would cost more than it does. Runs `work` at once, unless its sender has
 * used up this round's slice. Only the time up to its first `await` counts.
 */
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

async function serve(): Promise<void> {
  isServing = true;
  await setImmediate();
  while (waiting.length) {
    const start = performance.now();
    waiting.shift()?.();
    await setImmediate();
    const took = performance.now() - start;
    if (took >= 1 && start - latestCall < CALLS_EXPECTED_FOR) await setTimeout(Math.min(took, LONGEST_PAUSE));
  }
  isServing = false;
}
