import { defaultPathSerializer, type FetchOptions } from 'openapi-fetch';
import { dataDirOf, readLocal } from '../platform/config/data-dir.js';
import { messageOf, StartupError } from '../platform/startup-error.js';
import { ApiError, createOwnerClient, type OwnerClient } from '../sdk/api/client.js';
import type { paths } from '../sdk/api/schema.js';
import type { HttpMethod, PathWith, ResponseOf } from '../sdk/api/types.js';

/** Unlike the options of openapi-fetch's own methods, these are not inferred, so an unknown member fails to compile. */
type Options<Operation> =
  object extends FetchOptions<Operation> ? [options?: FetchOptions<Operation>] : [options: FetchOptions<Operation>];

export const ACCEPT_CSV = { accept: 'text/csv' };

/** Escaping does not protect an empty value, `.` or `..`: each would lead to another route. */
function fillPath(template: string, values: Record<string, unknown>): string {
  const unfit = Object.values(values)
    .map(String)
    .find((value) => /^\.{0,2}$/.test(value));
  if (unfit !== undefined) throw new StartupError(`"${unfit}" cannot be used as a name in a URL.`);
  return defaultPathSerializer(template, values);
}

/** A server's HTTP API, as the command line calls it. */
export class Api {
  private readonly client: OwnerClient;

  constructor(
    readonly url: string,
    key?: string,
  ) {
    this.client = createOwnerClient({
      baseUrl: url,
      redirect: 'error',
      pathSerializer: fillPath,
      keyFor: () => key,
      fallbackMessage: (request, status) => `${request.method} ${this.pathOf(request)} answered ${status}.`,
    });
  }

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

  /** Gives a successful response with its body unread, or throws the server's own words. */
  async send<Method extends HttpMethod, Path extends PathWith<Method>>(
    method: Method,
    path: Path,
    ...[options]: Options<paths[Path][Method]>
  ): Promise<Response> {
    const request = this.client.request as (...given: unknown[]) => Promise<{ response: Response }>;
    try {
      return (await request(method, path, { ...options, parseAs: 'stream' })).response;
    } catch (error) {
      if (error instanceof ApiError || error instanceof StartupError) throw error;
      throw new StartupError(`Cannot reach ${this.url}: ${messageOf((error as Error).cause ?? error)}`);
    }
  }

  async text<Path extends PathWith<'get'>>(path: Path, ...options: Options<paths[Path]['get']>): Promise<string> {
    return (await this.send('get', path, ...options)).text();
  }

  async json<Method extends HttpMethod, Path extends PathWith<Method>>(
    method: Method,
    path: Path,
    ...options: Options<paths[Path][Method]>
  ): Promise<ResponseOf<Path, Method>> {
    const response = await this.send(method, path, ...options);
    return (await response.json().catch(() => {
      const request = `${method.toUpperCase()} ${this.pathOf(response)}`;
      throw new StartupError(`${this.url} did not answer ${request} with whole JSON.`);
    })) as ResponseOf<Path, Method>;
  }

  /** Undefined if there is no such thing. */
  async find<Path extends PathWith<'get'>>(
    path: Path,
    ...options: Options<paths[Path]['get']>
  ): Promise<ResponseOf<Path> | undefined> {
    return this.json('get', path, ...options).catch((error: unknown) => {
      if (error instanceof ApiError && error.problem.status === 404) return undefined;
      throw error;
    });
  }

  private pathOf({ url }: Request | Response): string {
    return url.slice(new URL(this.url).href.replace(/\/$/, '').length);
  }
}
