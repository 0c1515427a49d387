import { Injectable } from '@nestjs/common';
import type { BackendRequest } from '../../domain/catalog/parameters/backend-request.js';
import type { Arguments } from '../../domain/catalog/parameters/check.js';
import { stepsToMatch } from '../../domain/catalog/parameters/pattern.js';
import type { IntentParameter } from '../../domain/kernel/rows.js';
import type { Sender } from '../../platform/fairness/sender.js';
import { inSlice } from '../../platform/fairness/turns.js';
import { isSmall, type TaskRunner, Workers } from '../../platform/workers/workers.js';
import * as tasks from './parameters.tasks.js';

/** A few milliseconds. The unit is one step of matching a pattern. */
const QUICK_STEPS = 30_000;
const STEPS_PER_CHOICE = 10;
/** The expressions for formats can backtrack, so their cost grows faster than the text. */
const stepsOfFormat = ({ length }: string): number => (length * length) / 10;

/** Works on a call's parameters: here if that is quick, and otherwise on a worker thread. */
@Injectable()
export class CallParameters {
  private readonly inWorker: TaskRunner<typeof tasks>;

  constructor(workers: Workers) {
    this.inWorker = workers.tasksIn(new URL('parameters.tasks.js', import.meta.url), 'messages');
  }

  check(sender: Sender, given: tasks.Given): Promise<tasks.Checked> {
    const { intent, parameters } = given;
    return inSlice(sender, () =>
      isSmall(parameters) && isQuickToCheck(intent.input_parameters, JSON.parse(parameters) as Arguments)
        ? tasks.check(given)
        : this.inWorker(sender, 'check', given),
    );
  }

  requestFor(sender: Sender, given: tasks.Given): Promise<BackendRequest> {
    return inSlice(sender, () =>
      isSmall(given.parameters) ? tasks.requestFor(given) : this.inWorker(sender, 'requestFor', given),
    );
  }
}

/** Estimates the cost of `checkParameters` without running it. */
function isQuickToCheck(declared: readonly IntentParameter[], given: Arguments): boolean {
  let steps = 0;
  for (const { name, enum: choices = [], format, pattern, default: fallback } of declared) {
    const value = given[name] ?? fallback ?? '';
    // Comparing an object with a choice lists all of its members.
    const size = choices.length && typeof value === 'object' ? JSON.stringify(value).length : 1;
    steps += choices.length * size * STEPS_PER_CHOICE;
    if (typeof value === 'string' && format) steps += stepsOfFormat(value);
    if (typeof value === 'string' && pattern) steps += stepsToMatch(pattern, value);
    if (steps > QUICK_STEPS) return false;
  }
  return true;
}
