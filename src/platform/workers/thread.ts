/** What each worker thread runs. A module of tasks is loaded when it is first needed. */

import { once } from 'node:events';
import type { MessagePort } from 'node:worker_threads';
import { type Host, type HostCall, type TaskOutcome, outcomeOf, resultIn, type TaskMessage } from './messages.js';

export default function run({ module, name, input, port }: TaskMessage): Promise<TaskOutcome> {
  return outcomeOf(async () => {
    const tasks = (await import(module)) as Record<string, (input: unknown, host?: Host) => unknown>;
    return tasks[name]?.(input, port && hostBehind(port));
  });
}

/** A task must wait for each answer before it asks again. */
function hostBehind(port: MessagePort): Host {
  const call = (name: string) => async (argument: unknown) => {
    port.postMessage({ name, argument } satisfies HostCall);
    const [outcome] = (await once(port, 'message')) as [TaskOutcome];
    return resultIn(outcome);
  };
  return new Proxy({}, { get: (_, name: string) => call(name) });
}
