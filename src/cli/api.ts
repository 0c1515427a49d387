import { messageOf, StartupError } from '../platform/startup-error.js';

/** A server's HTTP API, as the command line calls it. */
export class Api {
  constructor(
    readonly url: string,
    private readonly key?: string,
  ) {}

  /** Gives a successful response, or throws the server's own words. A body that is text is sent as it is. */
  async send(method: string, path: string, body?: object | string): Promise<Response> {
    const response = await fetch(this.url + path, {
      method,
      redirect: 'error',
      headers: { 'content-type': 'application/json', ...(this.key && { authorization: `Bearer ${this.key}` }) },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    }).catch((error: unknown) => {
      throw new StartupError(`Cannot reach ${this.url}: ${messageOf((error as Error).cause ?? error)}`);
    });
    if (response.ok) return response;
    const refusal = (await response.json().catch(() => ({}))) as { detail?: string; error?: { message: string } };
    throw new StartupError(
      refusal.detail ?? refusal.error?.message ?? `${method} ${path} answered ${response.status}.`,
    );
  }

  async json<Reply>(method: string, path: string, body?: object | string): Promise<Reply> {
    return (await (await this.send(method, path, body)).json()) as Reply;
  }
}
