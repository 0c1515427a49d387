import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { Refusal } from '../core/refusal.js';
import type { Transaction, View } from '../core/state/transaction.js';
import { SECOND } from '../core/time.js';
import { isOutage, unavailable, wasRolledBack } from '../platform/database/outage.js';
import type { Page } from '../platform/http/paging.js';
import { log } from '../platform/log.js';
import { metrics, watchQueue } from '../platform/metrics.js';
import { messageOf } from '../platform/startup-error.js';
import { Writer, type Job } from './writer.js';

interface Waiting extends Job {
  resolve(result: never): void;
  reject(error: unknown): void;
}

const MOST_IN_GROUP = 1000;
const MOST_WAITING = 10_000;
/** How soon after the last call the tables of totals catch up, in milliseconds. */
const IDLE = 100;

/** The only way to read or change the state. What arrives during one commit goes into the next. */
@Injectable()
export class Ledger implements OnApplicationShutdown {
  /** How many groups this process has seen through. Background work watches it, to give way to live calls. */
  commits = 0;
  private readonly writer: Writer;
  private readonly queue: Waiting[] = [];
  private draining: Promise<void> | undefined;
  private readonly idle = setTimeout(() => void (this.draining ??= this.drain()), IDLE).unref();

  constructor(dataSource: DataSource) {
    this.writer = new Writer(dataSource);
    watchQueue(this.queue);
  }

  /** Settles with the command's result or error only once its records are on disk, or what it read is known current. */
  run<Result>(command: (tx: Transaction) => Result): Promise<Result> {
    if (this.queue.length >= MOST_WAITING)
      return Promise.reject(unavailable('The server is overloaded. Try again shortly.'));
    return new Promise((resolve, reject) => {
      this.queue.push({ command, failed: false, outcome: undefined, resolve, reject });
      this.draining ??= this.drain();
    });
  }

  /** The result must not be a live part of the state, such as a shelf, because later commands change those. */
  read<Result>(query: (view: View) => Result): Promise<Result> {
    return this.run(query);
  }

  /** One query for each row of a page, so that whatever they miss is loaded together. */
  async readEach<Row, Item>({ items, next }: Page<Row>, query: (view: View, row: Row) => Item): Promise<Page<Item>> {
    return { items: await Promise.all(items.map((row) => this.read((view) => query(view, row)))), next };
  }

  async onApplicationShutdown(): Promise<void> {
    await this.draining;
    await (this.draining ??= this.drain());
    clearTimeout(this.idle);
  }

  private async drain(): Promise<void> {
    // Requests that the event loop has already received join the first group.
    await new Promise(setImmediate);
    if (!this.queue.length && this.writer.isBehind) await this.commit([]);
    while (this.queue.length) await this.commit(this.queue.splice(0, MOST_IN_GROUP));
    this.draining = undefined;
    if (this.writer.isBehind) this.idle.refresh();
  }

  private async commit(jobs: Waiting[]): Promise<void> {
    const start = performance.now();
    try {
      await this.writer.write(jobs);
    } catch (error) {
      await this.recover(jobs, error);
      return;
    }
    this.commits++;
    metrics.groupSize.observe(jobs.length);
    metrics.groupTime.observe((performance.now() - start) / SECOND);
    // The next group is sent first, so that the database works on it while these are answered.
    if (this.queue.length) setImmediate(answer, jobs);
    else answer(jobs);
  }

  private async recover(jobs: Waiting[], error: unknown): Promise<void> {
    // After an outage nobody knows whether the commit happened, so its commands are never run again.
    if (error instanceof Refusal || isOutage(error)) {
      metrics.failedGroups.inc();
      log.warn(`A commit failed: ${messageOf(error)}`);
      const refusal = error instanceof Refusal ? error : unavailable();
      for (const job of [...jobs, ...this.queue.splice(0)]) job.reject(refusal);
    } else if (jobs.length > 1 && wasRolledBack(error)) {
      // One command is at fault, and halving the group finds it.
      const half = jobs.length >> 1;
      await this.commit(jobs.slice(0, half));
      await this.commit(jobs.slice(half));
    } else {
      for (const job of jobs) job.reject(error);
    }
  }
}

function answer(jobs: Waiting[]): void {
  for (const job of jobs) {
    if (job.failed) job.reject(job.outcome);
    else job.resolve(job.outcome as never);
  }
}
