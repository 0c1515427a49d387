import { setTimeout } from 'node:timers/promises';
import { Pool } from 'undici';
import { SECOND } from '../../lib/time.js';

/** Milliseconds before each further try. */
const PAUSES = [50, 150, 500, 1500, 4000, 12_000];
/** So many of them are spent on an authority that is plainly away. */
const QUICK_PAUSES = 2;
const SILENCE = 30 * SECOND;
const NEVER_SENT = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT', 'UND_ERR_CLOSED'];

/** The authority did not answer, or could not. */
export class Unreachable extends Error {
  constructor(
    message: string,
    readonly mayHaveActed = true,
  ) {
    super(message);
  }
}

/** Requests to the authority, over connections that are kept open. Each must be safe to send twice. */
export class Link {
  private readonly pool: Pool;
  private readonly prefix: string;
  private readonly headers: Record<string, string>;

  constructor(
    private readonly url: URL,
    apiKey: string,
  ) {
    this.pool = new Pool(url.origin, { headersTimeout: SILENCE, bodyTimeout: SILENCE });
    this.prefix = url.pathname.replace(/\/$/, '');
    this.headers = { authorization: `Bearer ${apiKey}`, 'content-type': 'application/json' };
  }

  /** It keeps trying for about 18 seconds if `persistent`. */
  async ask<Reply>(path: string, body?: object, persistent = false): Promise<Reply> {
    let wasSent = false;
    for (let tries = 0; ; tries++) {
      const reply = await this.send(path, body).catch((error: unknown) => error as NodeJS.ErrnoException);
      const isLost = !('status' in reply);
      if (!isLost && reply.status === 200) return JSON.parse(reply.text) as Reply;
      const what = isLost
        ? `failed: ${reply.message || String(reply.code)}`
        : `answered ${reply.status}: ${reply.text.slice(0, 300)}`;
      const message = `${this.url.origin}${this.prefix}${path} ${what}`;
      if (!isLost && reply.status < 500) throw new Error(message);
      wasSent ||= !isLost || !NEVER_SENT.includes(reply.code ?? '');
      if (tries >= (persistent ? PAUSES.length : QUICK_PAUSES)) throw new Unreachable(message, wasSent);
      await setTimeout(PAUSES[tries]);
    }
  }

  close(): Promise<void> {
    return this.pool.close();
  }

  private async send(path: string, body: object | undefined): Promise<{ status: number; text: string }> {
    const isForm = body instanceof URLSearchParams;
    const reply = await this.pool.request({
      path: this.prefix + path,
      method: body ? 'POST' : 'GET',
      headers: isForm ? { ...this.headers, 'content-type': 'application/x-www-form-urlencoded' } : this.headers,
      body: isForm ? body.toString() : body && JSON.stringify(body),
    });
    return { status: reply.statusCode, text: await reply.body.text() };
  }
}
