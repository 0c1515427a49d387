import { setTimeout } from 'node:timers/promises';
import { Refusal } from '../../lib/refusal.js';
import { SECOND } from '../../lib/time.js';
import { FairQueue } from './fair-queue.js';
import type { Sender } from './sender.js';

const MOST_WAITING = 2000;

/** A part of an allowance that one sender holds. */
export interface Lease {
  /** Takes more if the sender's share has room for it now. */
  tryGrow(amount: number): boolean;
  /** Says what is really in use, which may be more than the share has room for. */
  resize(amount: number): void;
  /** May be called more than once. */
  release(): void;
}

interface Waiter {
  sender: Sender;
  amount: number;
  resolve(lease: Lease): void;
  reject(refusal: Refusal): void;
}

/**
 * Something scarce, such as bytes or threads, that senders share. A sender may hold no more than is still free. So one
 * alone gets half, each of n greedy ones gets 1/(n+1), and some is left for a newcomer. Network switches share their
 * buffers by the same rule ("dynamic thresholds").
 */
export class Allowance {
  private free: number;
  private readonly held = new Map<string, number>();
  private readonly waiting = new FairQueue<string, Waiter>(MOST_WAITING);

  /** `limit` completes "It has its share of ...", in a refusal. */
  constructor(
    private readonly capacity: number,
    private readonly limit: string,
  ) {
    this.free = capacity;
  }

  tryTake(sender: Sender, amount = 1): Lease | undefined {
    return !this.waiting.has(sender.id) && this.fits(sender, amount) ? this.lease(sender, amount) : undefined;
  }

  /** Waits for room, in turn with other senders. Refuses at once if the sender has too much waiting already. */
  take(sender: Sender, amount = 1): Promise<Lease> {
    return new Promise((resolve, reject) => {
      const waiter = { sender, amount: Math.min(amount, this.capacity), resolve, reject };
      const lease = this.tryTake(sender, waiter.amount);
      if (lease) resolve(lease);
      else if (!this.waiting.push(sender.id, waiter)) reject(this.refusal());
    });
  }

  /** Holds one unit during `work`. */
  async during<Result>(sender: Sender, work: () => Promise<Result>): Promise<Result> {
    const lease = await this.take(sender);
    try {
      return await work();
    } finally {
      lease.release();
    }
  }

  refusal(): Refusal {
    const message = `This caller has its share of ${this.limit}. Wait for its earlier requests to be answered.`;
    return new Refusal('too_many_requests', message, { retry_after: 1 });
  }

  private fits({ id }: Sender, amount: number): boolean {
    return (this.held.get(id) ?? 0) + amount <= this.free;
  }

  private lease(sender: Sender, first: number): Lease {
    let size = 0;
    let isReleased = false;
    const resize = (amount: number): void => {
      if (isReleased) return;
      const change = amount - size;
      size = amount;
      this.add(sender, change);
      if (change < 0 && this.waiting.size) this.serveWaiters();
    };
    resize(first);
    return {
      resize,
      tryGrow: (amount) => {
        const fits = this.fits(sender, amount);
        if (fits) resize(size + amount);
        return fits;
      },
      release: () => {
        resize(0);
        isReleased = true;
      },
    };
  }

  private add({ id }: Sender, change: number): void {
    const held = (this.held.get(id) ?? 0) + change;
    if (held) this.held.set(id, held);
    else this.held.delete(id);
    this.free -= change;
  }

  private serveWaiters(): void {
    this.waiting.take(Infinity, (waiter) => {
      const { sender, amount } = waiter;
      if (sender.isGone()) waiter.reject(this.refusal());
      else if (this.fits(sender, amount)) waiter.resolve(this.lease(sender, amount));
      else return false;
      return true;
    });
  }
}

/**
 * Retries `step` while an allowance refuses it. For a call that is already paid for, which a full queue must not fail.
 */
export async function retryWhileBusy<Result>(step: () => Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      return await step();
    } catch (error) {
      if (!(error instanceof Refusal) || error.code !== 'too_many_requests') throw error;
    }
    await setTimeout(SECOND);
  }
}
