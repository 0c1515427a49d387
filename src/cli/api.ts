import type { Finding } from '../lib/odrl/model.js';
import { dataDirOf, readLocal } from '../platform/config/data-dir.js';
import { messageOf, StartupError } from '../platform/startup-error.js';

/** A server's refusal, in its own words. */
export class ApiError extends StartupError {
  constructor(
    message: string,
    readonly problem: Problem,
  ) {
    super(message);
  }
}

type Refused = Partial<Record<'detail' | 'type' | 'title', string>> & { error?: { message: string } };

export interface Problem {
  status: number;
  code?: string;
  errors?: Finding[];
  [member: string]: unknown;
}

/** A path in which each value is one step, whatever it holds. */
export function route(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  const unfit = values.find((value) => /^\.{0,2}$/.test(String(value)));
  if (unfit !== undefined) throw new StartupError(`"${unfit}" cannot be used as a name in a URL.`);
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export type Query = Record<string, string | number | boolean | undefined>;

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return given.length ? `${path}?${new URLSearchParams(given as [string, string][]).toString()}` : path;
}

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
    if (!/^https?:\/\//.test(url)) throw new StartupError('Set PAT_URL to a URL such as https://auth.example.com.');
    if (!key && !env.PAT_URL && !local)
      throw new StartupError(
        'No server has run in this directory. Start one with `serve`, or set PAT_URL and PAT_API_KEY.',
      );
    if (!key) throw new StartupError(`Set PAT_API_KEY to an API key of ${url}.`);
    return new Api(url, key.trim());
  }

  /** Gives a successful response, or throws the server's own words. A body that is text is sent as it is. */
  async send(method: string, path: string, body?: object | string, accept = '*/*'): Promise<Response> {
    const response = await fetch(this.url + path, {
      method,
      redirect: 'error',
      headers: { accept, 'content-type': 'application/json', ...(this.key && { authorization: `Bearer ${this.key}` }) },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    }).catch((error: unknown) => {
      throw new StartupError(`Cannot reach ${this.url}: ${messageOf((error as Error).cause ?? error)}`);
    });
    if (response.ok) return response;
    const { status } = response;
    const { detail, error, type, title, ...problem } = ((await response.json().catch(() => null)) ?? {}) as Refused;
    throw new ApiError(detail ?? error?.message ?? `${method} ${path} answered ${status}.`, { ...problem, status });
  }

  async text(path: string): Promise<string> {
    return (await this.send('GET', path)).text();
  }

  async json<Reply>(method: string, path: string, body?: object | string): Promise<Reply> {
    const response = await this.send(method, path, body);
    return (await response.json().catch(() => {
      throw new StartupError(`${this.url} did not answer ${method} ${path} with whole JSON.`);
    })) as Reply;
  }

  /** Undefined if there is no such thing. */
  async find<Reply>(path: string): Promise<Reply | undefined> {
    return this.json<Reply>('GET', path).catch((error: unknown) => {
      if (error instanceof ApiError && error.problem.status === 404) return undefined;
      throw error;
    });
  }
}
