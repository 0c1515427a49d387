import { setTimeout } from 'node:timers/promises';
import { Pool } from 'undici';
import type { Answer } from '../../domain/decisions/authorize.js';
import { SECOND } from '../../lib/time.js';
import { encodeRequest, jsonHeaders, withRetries } from '../request.js';
import { Batches } from './batches.js';
import { failureOf, Unreachable } from './unreachable.js';

/** Milliseconds before each further try. */
const PAUSES = [50, 150, 500, 1500, 4000, 12_000];
/** Retries for a request that a caller is waiting on. */
const QUICK_RETRIES = 2;
const IDLE_TIMEOUT = 30 * SECOND;
const NEVER_SENT = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT', 'UND_ERR_CLOSED'];

/** Requests to the authority, over connections that are kept open. Each must be safe to send twice. */
export class Link {
  private readonly pool: Pool;
  private readonly batches = new Batches((path, body) => this.sendOnce(path, body));
  private readonly prefix: string;
  private readonly headers: Record<string, string>;

  constructor(
    private readonly url: URL,
    apiKey: string,
  ) {
    this.pool = new Pool(url.origin, { headersTimeout: IDLE_TIMEOUT, bodyTimeout: IDLE_TIMEOUT });
    this.prefix = url.pathname.replace(/\/$/, '');
    this.headers = jsonHeaders(apiKey);
  }

  /** Retries while the authority is unreachable: twice, or for about 18 seconds if `persistent`. */
  ask<Reply>(path: string, body?: object, persistent = false): Promise<Reply> {
    return this.retrying(() => this.sendOnce<Reply>(path, body), persistent);
  }

  /** Asks for a decision, together with any others that are asked for in the same turn of the event loop. */
  decide(call: object, persistent = false): Promise<Answer> {
    const text = JSON.stringify(call);
    return this.retrying(() => this.batches.send(text), persistent);
  }

  private retrying<Reply>(attempt: () => Promise<Reply>, persistent: boolean): Promise<Reply> {
    const retries = persistent ? PAUSES.length : QUICK_RETRIES;
    let mayHaveActed = false;
    return withRetries(attempt, (error, tries) => {
      if (!(error instanceof Unreachable)) return false;
      mayHaveActed ||= error.mayHaveActed;
      if (tries > retries) throw new Unreachable(error.message, mayHaveActed);
      return setTimeout(PAUSES[tries - 1], true);
    });
  }

  close(): Promise<void> {
    return this.pool.close();
  }

  private async sendOnce<Reply>(path: string, body: object | string | undefined): Promise<Reply> {
    const target = this.prefix + path;
    let status: number, text: string;
    try {
      const response = await this.pool.request({ path: target, ...encodeRequest(this.headers, body) });
      status = response.statusCode;
      text = await response.body.text();
    } catch (error) {
      const { message, code } = error as NodeJS.ErrnoException;
      const wasSent = !NEVER_SENT.includes(code ?? '');
      throw new Unreachable(`${this.url.origin}${target} failed: ${message || String(code)}`, wasSent);
    }
    if (status === 200) return JSON.parse(text) as Reply;
    throw failureOf(`${this.url.origin}${target}`, status, text);
  }
}
