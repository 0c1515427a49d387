import { type StructuredSerializeOptions, MessageChannel, type MessagePort } from 'node:worker_threads';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { Piscina } from 'piscina';
import { Refusal } from '../../lib/refusal.js';
import { MINUTE, SECOND } from '../../lib/time.js';
import { Allowance } from '../fairness/allowance.js';
import type { Sender } from '../fairness/sender.js';
import { takeTurn } from '../fairness/turns.js';
import { log } from '../log.js';
import { type Host, type HostCall, type TaskOutcome, outcomeOf, resultIn, type TaskMessage } from './messages.js';

const TIME_LIMIT = MINUTE;
const HEAP_MEGABYTES = 1024;

/**
 * Each purpose has threads of its own, so that a live call never waits for a draft, nor an owner for an anonymous
 * caller.
 */
const THREADS = { published: 1, drafts: 2, messages: 2, strangers: 2 };

export type Purpose = keyof typeof THREADS;

type Tasks = Record<string, (input: never, host: never) => unknown>;

/** Runs a module's functions on worker threads. Import the module's type alone, so that this thread never loads it. */
export type TaskRunner<Module extends Tasks> = <Name extends keyof Module & string>(
  sender: Sender,
  name: Name,
  ...given: Parameters<Module[Name]>
) => Promise<Awaited<ReturnType<Module[Name]>>>;

/** Threads, at a low priority, for work whose length depends on what a caller sends. They start on demand. */
@Injectable()
export class Workers implements OnApplicationShutdown {
  private readonly allowances = new Map<Purpose, Allowance>();
  private readonly pool = new Piscina<TaskMessage, TaskOutcome>({
    filename: new URL('thread.js', import.meta.url).href,
    minThreads: 0,
    maxThreads: Object.values(THREADS).reduce((sum, count) => sum + count),
    idleTimeout: 20 * SECOND,
    niceIncrement: 10,
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MEGABYTES },
    atomics: 'disabled',
    recordTiming: false,
  });

  constructor() {
    this.pool.on('error', (err: unknown) => log.warn({ err }, 'An idle worker thread failed, and is replaced.'));
  }

  tasksIn<Module extends Tasks>(module: URL, purpose: Purpose): TaskRunner<Module> {
    const limit = `the ${THREADS[purpose]} worker threads for such requests`;
    const threads = this.allowances.getOrInsertComputed(purpose, () => new Allowance(THREADS[purpose], limit));
    return (sender, name, ...given) => {
      const [input, host] = given as [unknown, Host?];
      return threads.during(sender, () => this.run({ module: module.href, name, input }, host)) as Promise<never>;
    };
  }

  onApplicationShutdown(): Promise<void> {
    return this.pool.destroy();
  }

  private async run(message: TaskMessage, host: Host | undefined): Promise<unknown> {
    // Copying the input, and then using the result, can each take milliseconds.
    await takeTurn();
    const channel = host && new MessageChannel();
    if (channel) answerCalls(channel.port1, host);
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), TIME_LIMIT);
    try {
      // Piscina takes a list, but infers its type from the wrong overload of `postMessage`.
      const transferList = (channel ? [channel.port2] : []) as StructuredSerializeOptions;
      const outcome = await this.pool.run(
        { ...message, port: channel?.port2 },
        { signal: deadline.signal, transferList },
      );
      await takeTurn();
      return resultIn(outcome);
    } catch (error) {
      if (deadline.signal.aborted) throw tooCostly(`${TIME_LIMIT / SECOND} seconds`);
      throw (error as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY'
        ? tooCostly(`${HEAP_MEGABYTES} MB`)
        : error;
    } finally {
      clearTimeout(timer);
      channel?.port1.close();
    }
  }
}

function answerCalls(port: MessagePort, host: Host): void {
  port.on('message', ({ name, argument }: HostCall) => {
    void outcomeOf(() => host[name]?.(argument as never)).then((outcome) => port.postMessage(outcome));
  });
}

const tooCostly = (limit: string): Refusal =>
  new Refusal('too_large', `The work for one request may take ${limit}, and this takes more. Ask for less.`);

/** JSON of this length takes a few milliseconds at worst. */
const SMALL = 8 * 1024;

/** Whether to read this text or these bytes on the main thread, with `inSlice`, and not on a worker thread. */
export const isSmall = ({ length }: { length: number }): boolean => length <= SMALL;
