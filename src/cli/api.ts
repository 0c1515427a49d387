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

export const ONLY_IF_NEW = { 'if-none-match': '*' };

/** Turns a 404 into undefined, and throws anything else again. */
export function unlessMissing(error: unknown): undefined {
  if (error instanceof ApiError && error.problem.status === 404) return undefined;
  throw error;
}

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
  send<Method extends HttpMethod, Path extends PathWith<Method>>(
    method: Method,
    path: Path,
    ...[options]: Options<paths[Path][Method]>
  ): Promise<Response> {
    return this.request(method, path, options);
  }

  async text<Path extends PathWith<'get'>>(path: Path, ...options: Options<paths[Path]['get']>): Promise<string> {
    return (await this.send('get', path, ...options)).text();
  }

  async json<Method extends HttpMethod, Path extends PathWith<Method>>(
    method: Method,
    path: Path,
    ...options: Options<paths[Path][Method]>
  ): Promise<ResponseOf<Path, Method>> {
    return (await this.jsonIn(await this.send(method, path, ...options), method)) as ResponseOf<Path, Method>;
  }

  /** Undefined if there is no such thing. */
  async find<Path extends PathWith<'get'>>(
    path: Path,
    ...options: Options<paths[Path]['get']>
  ): Promise<ResponseOf<Path> | undefined> {
    return this.json('get', path, ...options).catch(unlessMissing);
  }

  /** A resource, and the headers with which writing it back fails if somebody has changed it meanwhile. */
  async readToChange<Path extends PathWith<'get'>>(
    path: Path,
    ...[options]: Options<paths[Path]['get']>
  ): Promise<{ before: ResponseOf<Path>; headers: Record<string, string | undefined> }> {
    // A proxy that compresses an answer alters its tag. The server's own tags are all strong.
    const response = await this.request('get', path, { ...options, headers: { 'accept-encoding': 'identity' } });
    const headers = { 'if-match': response.headers.get('etag')?.replace(/^W\//, '') };
    return { before: (await this.jsonIn(response, 'get')) as ResponseOf<Path>, headers };
  }

  private async request(method: HttpMethod, path: string, options: object | undefined): Promise<Response> {
    const request = this.client.request as (...given: unknown[]) => Promise<{ response: Response }>;
    try {
      return (await request(method, path, { ...options, parseAs: 'stream' })).response;
    } catch (error) {
      if (error instanceof ApiError || error instanceof StartupError) throw error;
      throw new StartupError(`Cannot reach ${this.url}: ${messageOf((error as Error).cause ?? error)}`);
    }
  }

  private jsonIn(response: Response, method: HttpMethod): Promise<unknown> {
    return response.json().catch(() => {
      const request = `${method.toUpperCase()} ${this.pathOf(response)}`;
      throw new StartupError(`${this.url} did not answer ${request} with whole JSON.`);
    });
  }

  private pathOf({ url }: Request | Response): string {
    return url.slice(new URL(this.url).href.replace(/\/$/, '').length);
  }
}
