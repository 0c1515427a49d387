import type { FastifyRequest } from 'fastify';
import { Refusal } from '../../lib/refusal.js';
import { SECOND } from '../../lib/time.js';
import { networkOf } from './sender.js';

declare module 'fastify' {
  interface FastifyInstance {
    publicRate: PublicRate;
  }
}

/** Counts each address's requests in the current second, so it holds no more than one second's addresses. */
export class PublicRate {
  private second = 0;
  private readonly counts = new Map<string, number>();

  constructor(private readonly limit: number) {}

  /** Gives a refusal once the address is past the limit. */
  spend(request: FastifyRequest): Refusal | undefined {
    if (this.limit === 0) return undefined;
    const second = Math.floor(Date.now() / SECOND);
    if (second !== this.second) this.counts.clear();
    this.second = second;
    const address = networkOf(request);
    const count = (this.counts.get(address) ?? 0) + 1;
    this.counts.set(address, count);
    if (count <= this.limit) return undefined;
    return new Refusal('too_many_requests', `More than ${this.limit} requests a second came from this address.`, {
      retry_after: 1,
    });
  }
}
