import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import { log } from './log.js';

/** Work that each replica does on a timer. A job never overlaps itself, and shutdown waits for it. */
@Injectable()
export class Scheduler implements BeforeApplicationShutdown {
  private readonly stop = new AbortController();
  private readonly timers: NodeJS.Timeout[] = [];
  private readonly running = new Map<string, Promise<unknown>>();

  /** A long job should end early once this is set. */
  get stopping(): boolean {
    return this.stop.signal.aborted;
  }

  /** A pause in a job, which shutdown cuts short. */
  rest(milliseconds: number): Promise<void> {
    return sleep(milliseconds, undefined, { signal: this.stop.signal }).catch(() => undefined);
  }

  /** Runs `work` now, and again at each interval. */
  every(milliseconds: number, name: string, work: () => Promise<unknown>): void {
    const start = (): void => {
      if (this.running.has(name)) return;
      const done = work()
        .catch((err: unknown) => log.warn({ err }, `The job "${name}" failed, and will be tried again.`))
        .finally(() => this.running.delete(name));
      this.running.set(name, done);
    };
    this.timers.push(setInterval(start, milliseconds).unref());
    start();
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.stop.abort();
    this.timers.forEach(clearInterval);
    await Promise.all(this.running.values());
  }
}
