import { setTimeout } from 'node:timers/promises';
import type { Authority } from '../support/authority.js';
import { eventually } from '../support/time.js';

/** After this many milliseconds a client goes on with other work. A late answer still enters the history. */
const CLIENT_TIMEOUT = 250;

/** One request as its client saw it. With no `status`, the connection failed and the outcome is unknown. */
export interface Exchange {
  kind: 'call' | 'token' | 'outcome' | 'payment' | 'revocation' | 'policy' | 'agent' | 'checkpoint' | 'offer';
  /** What was asked, in the members of the record that it should leave. */
  asked: Record<string, unknown>;
  /** Shared by the repeats of one request. */
  id?: string;
  dryRun?: boolean;
  began: number;
  ended?: number;
  status?: number;
  body?: ReturnType<typeof JSON.parse>;
}

export type Request = Pick<Exchange, 'kind' | 'asked' | 'id' | 'dryRun'> & {
  send(replica: Authority): Promise<{ status: number; body: unknown }>;
};

export const succeeded = ({ status }: Exchange): boolean => status !== undefined && status < 300;

export class History {
  readonly exchanges: Exchange[] = [];

  async send(replica: Authority, { send, ...request }: Request): Promise<Exchange> {
    const exchange: Exchange = { ...request, began: performance.now() };
    this.exchanges.push(exchange);
    const answered = send(replica)
      .then(({ status, body }) => Object.assign(exchange, { status, body }))
      // A pause, so that clients do not spin on a closed port.
      .catch(() => setTimeout(20))
      .finally(() => (exchange.ended = performance.now()));
    await Promise.race([answered, setTimeout(CLIENT_TIMEOUT)]);
    if (exchange.status === 503) await setTimeout(20);
    return exchange;
  }

  acknowledged(kind: Exchange['kind']): Exchange[] {
    return this.exchanges.filter((exchange) => exchange.kind === kind && succeeded(exchange));
  }

  /** Waits for the late answers, but not for ever. */
  async settle(): Promise<void> {
    await eventually(async () => this.exchanges.every(({ ended }) => ended), 30);
  }
}
