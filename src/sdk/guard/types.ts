/** The frameworks' objects are described by what the guard uses of them, so that it depends on none. */
import type { Duty, Money } from '../wire.js';

export interface GuardOptions {
  /** Where this process reaches the authority. */
  authority: string;
  /** An API key with the role `enforcer`. */
  apiKey: string;
  /** The public URL of what is guarded. It must be at the issuer, the `service_url` or the intents' endpoint. */
  resource: string;
  /** How long a call waits for a decision before it is refused; 2 seconds if left out. */
  timeoutMs?: number;
  /** Told of each failure to decide or to report. By default it writes to standard error. */
  onError?: (error: Error) => void;
}

/** It names no `body`, or Express would take that as the type of the body in the handlers that follow. */
export interface GuardedRequest {
  headers: Record<string, string | string[] | undefined>;
  /** The body's exact bytes, which a request signature covers. */
  rawBody?: unknown;
}

/** Node's `ServerResponse`. */
export interface NodeResponse {
  statusCode: number;
  readonly headersSent: boolean;
  readonly destroyed: boolean;
  readonly errored: Error | null;
  setHeader(name: string, value: string | number): unknown;
  appendHeader(name: string, value: string): unknown;
  end(body: string): unknown;
  destroy(error: Error): unknown;
  on(event: 'close', listener: () => void): unknown;
}

export interface FastifyReplyLike {
  raw: NodeResponse;
  code(status: number): unknown;
  send(body: string): unknown;
}

export type GuardedResponse = NodeResponse | FastifyReplyLike;

export interface Facts {
  /** Facts for the policy, by left operand. They are recorded, and auditors can read them. */
  context?: Record<string, unknown>;
  /** A channel that you verified yourself. */
  trust?: { channel: 'public-web' | 'private-api' | 'mtls' | 'signed-envelope' | 'credentialed'; principal?: string };
}

export interface RouteOptions<Request> {
  facts?: (request: Request) => Facts | Promise<Facts>;
  /** Whether a response's status credits the call; 500 and above if left out. */
  isFailure?: (status: number) => boolean;
}

/** An allowed call. */
export interface Admission {
  agentId: string;
  /** The decision's record in the ledger. */
  record: number;
  charges: Money[];
  /** What the agent owes that does not hold the call up. */
  duties: Duty[];
}

/** RFC 9728. */
export interface ResourceMetadata {
  resource: string;
  authorization_servers: string[];
  bearer_methods_supported: string[];
  resource_policy_uri: string;
}

export interface FastifyHooks {
  preParsing: <Payload>(request: GuardedRequest, reply: unknown, payload: Payload) => Promise<Payload>;
  preHandler: (request: GuardedRequest, reply: FastifyReplyLike, done: (error?: Error) => void) => void;
}

export interface NestGuard {
  canActivate(context: {
    getType(): string;
    switchToHttp(): { getRequest(): unknown; getResponse(): unknown };
  }): Promise<boolean>;
}

/** Node's `IncomingMessage`, with or without a parsed `body`. */
export interface McpRequest extends GuardedRequest, AsyncIterable<unknown> {
  method?: string;
  url?: string;
  body?: unknown;
  readonly readableEnded: boolean;
}

/** The MCP SDK's `StreamableHTTPServerTransport`. */
export interface McpTransport {
  handleRequest(request: unknown, response: unknown, body?: unknown): Promise<void>;
  send(message: unknown, options?: unknown): Promise<void>;
}

/** Gives the connected transport that is to handle a request, or nothing if its session is unknown. */
export type TransportFor<Request, Response> = (
  request: Request,
  response: Response,
) => McpTransport | undefined | Promise<McpTransport | undefined>;

export interface McpOptions<Request> {
  /** A tool's arguments come from the agent, and are not yet checked against the tool's schema. */
  facts?: (tool: { name: string; arguments?: unknown }, request: Request) => Facts | Promise<Facts>;
}
