/**
 * Shares the deciding thread. Other work takes turns: one in each round of the event loop, and while calls are being
 * decided, each turn is followed by a pause as long. So a call waits for one turn at a time, however many are queued.
 */
import { setImmediate, setTimeout } from 'node:timers/promises';
import type { Steps } from '../../lib/steps.js';

/** All in milliseconds. */
const SLICE = 4;
const LONGEST_PAUSE = 100;
const CALLS_EXPECTED_FOR = 250;

const waiting: (() => void)[] = [];
let isServing = false;
let latestCall = -Infinity;

export function noteLiveCall(): void {
  latestCall = performance.now();
}

/** What follows this, up to the next `await`, is one turn. */
export function takeTurn(): Promise<void> {
  if (!isServing) void serve();
  return new Promise((resolve) => waiting.push(resolve));
}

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
