import type { MessagePort } from 'node:worker_threads';
import { Refusal } from '../../lib/refusal.js';
import { isOutage, unavailable } from '../outage.js';

/** Functions of the main thread that a task may call. Their arguments and results are copied between threads. */
export type Host = Record<string, (argument: never) => Promise<unknown>>;

export interface TaskMessage {
  /** The URL of the module that exports the function `name`. */
  module: string;
  name: string;
  input: unknown;
  /** Carries a `HostCall` one way, and its `TaskOutcome` back. */
  port?: MessagePort;
}

export interface HostCall {
  name: string;
  argument: unknown;
}

/** Copying an error drops its class and members, so a refusal travels as plain data. */
export type TaskOutcome = { result: unknown } | { refusal: Pick<Refusal, 'code' | 'message'> } | { error: unknown };

export async function outcomeOf(work: () => unknown): Promise<TaskOutcome> {
  try {
    return { result: await work() };
  } catch (error) {
    const cause = isOutage(error) ? unavailable() : error;
    return cause instanceof Refusal ? { refusal: Object.assign({ message: cause.message }, cause) } : { error };
  }
}

export function resultIn(outcome: TaskOutcome): unknown {
  if ('result' in outcome) return outcome.result;
  if ('error' in outcome) throw outcome.error;
  throw Object.assign(new Refusal(outcome.refusal.code, outcome.refusal.message), outcome.refusal);
}
