import { digesting } from './body.js';
import { Enforcer, tokenOf } from './enforcer.js';
import { McpGate } from './mcp.js';
import type {
  Admission,
  FastifyHooks,
  GuardedRequest,
  GuardedResponse,
  GuardOptions,
  McpOptions,
  McpRequest,
  NestGuard,
  NodeResponse,
  ResourceMetadata,
  RouteOptions,
  TransportFor,
} from './types.js';

const admissions = new WeakMap<object, Admission>();

/** Who is calling, and what it was charged. It throws for a request that no guard has let in. */
export function admissionOf(request: object): Admission {
  const admission = admissions.get(request);
  if (!admission) throw new Error('No guard has admitted this request.');
  return admission;
}

const isServerError = (status: number): boolean => status >= 500;

/** Puts one resource under the authority's terms, limits and prices. */
export class Guard {
  readonly #enforcer: Enforcer;
  /** Where `metadata` is to be served, on the resource's host. */
  readonly metadataPath: string;

  constructor(options: GuardOptions) {
    this.#enforcer = new Enforcer(options);
    this.metadataPath = this.#enforcer.metadataPath;
  }

  /** RFC 9728: it leads an OAuth client to the authority. */
  async metadata(): Promise<ResourceMetadata> {
    try {
      return await this.#enforcer.metadata();
    } catch (error) {
      this.#enforcer.tell(error);
    }
    // Frameworks show a thrown error to the caller, who must not learn the authority's private address.
    throw Object.assign(new Error('The authority cannot be reached.'), { statusCode: 503 });
  }

  /** Decides a call to an intent. It gives nothing for a call that must not run, and has then answered it. */
  async admit<Request extends GuardedRequest>(
    intent_uid: string,
    request: Request,
    response: GuardedResponse,
    { facts, isFailure = isServerError }: RouteOptions<Request> = {},
  ): Promise<Admission | undefined> {
    try {
      const token = tokenOf(request);
      const call = { ...(facts && (await facts(request))), token, intent_uid, isFailure };
      const { admission } = await this.#enforcer.admit(call, request, response);
      admissions.set(request, admission);
      return admission;
    } catch (error) {
      this.#enforcer.refuse(response, error);
      return undefined;
    }
  }

  /** Middleware for one route. */
  express<Request extends GuardedRequest>(
    intent: string,
    options?: RouteOptions<Request>,
  ): (request: GuardedRequest, response: GuardedResponse, next: (error?: Error) => void) => void {
    return (request, response, next) => {
      this.admit(intent, request as Request, response, options).then((admission) => admission && next(), next);
    };
  }

  /** Options for one route. */
  fastify<Request extends GuardedRequest>(intent: string, options?: RouteOptions<Request>): FastifyHooks {
    return {
      preParsing: (request, _, payload) => Promise.resolve(digesting(request, payload)),
      preHandler: this.express(intent, options),
    };
  }

  /** For `@UseGuards`, on Express or Fastify. */
  nest<Request extends GuardedRequest>(intent: string, options?: RouteOptions<Request>): NestGuard {
    return {
      canActivate: async (context) => {
        if (context.getType() !== 'http') return false;
        const http = context.switchToHttp();
        if (await this.admit(intent, http.getRequest() as Request, http.getResponse() as GuardedResponse, options))
          return true;
        // The refusal is sent. `false` would have an exception filter answer a second time, so the request ends here.
        return new Promise<never>(() => undefined);
      },
    };
  }

  /** A request handler for an MCP server, in `node:http` or Express. It serves the metadata too. */
  mcp<Request extends McpRequest, Response extends NodeResponse>(
    transportFor: TransportFor<Request, Response>,
    options: McpOptions<Request> = {},
  ): (request: Request, response: Response) => void {
    const gate = new McpGate(this.#enforcer, transportFor, options);
    return (request, response) => void gate.handle(request, response);
  }

  /** Waits until every outcome is reported. Call it once the server has closed. */
  close(): Promise<void> {
    return this.#enforcer.close();
  }
}
