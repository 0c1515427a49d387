import { dataDirOf, readLocal } from '../platform/config/data-dir.js';
import { messageOf, StartupError } from '../platform/startup-error.js';

/** A server's HTTP API, as the command line calls it. */
export class Api {
  constructor(
    readonly url: string,
    private readonly key?: string,
  ) {}

  /** The server in `PAT_URL`, or else the local one. The local admin key goes to no other. */
  static fromEnvironment(env = process.env): Api {
    const dataDir = dataDirOf(env);
    const local = readLocal(dataDir, 'url');
    const url = (env.PAT_URL || local || 'http://127.0.0.1:4000').replace(/\/+$/, '');
    const key =
      env.PAT_API_KEY || (!env.PAT_URL || url === local ? env.PAT_ADMIN_KEY || readLocal(dataDir, 'admin-key') : '');
    if (!key) throw new StartupError(`Set PAT_API_KEY to an API key of ${url}.`);
    return new Api(url, key.trim());
  }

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

  async text(path: string): Promise<string> {
    return (await this.send('GET', path)).text();
  }

  async json<Reply>(method: string, path: string, body?: object | string): Promise<Reply> {
    return (await (await this.send(method, path, body)).json()) as Reply;
  }
}
