import { setTimeout } from 'node:timers/promises';
import { Refusal } from '../../lib/refusal.js';
import { SECOND } from '../../lib/time.js';

/** For a step of a call that is paid for. If it finds a queue full, it must try again and not fail. */
export async function patiently<Result>(step: () => Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      return await step();
    } catch (error) {
      if (!(error instanceof Refusal) || error.code !== 'too_many_requests') throw error;
    }
    await setTimeout(SECOND);
  }
}
