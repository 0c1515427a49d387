import { Injectable } from '@nestjs/common';
import type { BackendRequest } from '../../domain/catalog/parameters/backend-request.js';
import type { Arguments } from '../../domain/catalog/parameters/check.js';
import { isQuickToCheck } from '../../domain/catalog/parameters/cost.js';
import type { Sender } from '../../platform/fairness/sender.js';
import { type TaskRunner, Workers } from '../../platform/workers/workers.js';
import * as tasks from './parameters.tasks.js';
import { inSlice, isSmall } from './slices.js';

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
