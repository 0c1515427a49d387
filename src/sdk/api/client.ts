/** The client of the owner's API, for the console and the command line. It runs in browsers and in Node. */
import createClient, { type Client, type ClientOptions } from 'openapi-fetch';
import type { paths } from './schema.js';
import type { ApiFinding } from './types.js';

export type OwnerClient = Client<paths, 'application/json'>;

/** The members of problem details that a program can act on. */
export interface ProblemMembers {
  status: number;
  code?: string;
  errors?: ApiFinding[];
  [member: string]: unknown;
}

/** The server's refusal, in its own words. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly problem: ProblemMembers,
  ) {
    super(message);
  }
}

export interface OwnerClientOptions extends ClientOptions {
  /** The API key to send to a route, if any. */
  keyFor: (schemaPath: string) => string | null | undefined;
  /** The message for a refusal that gives none, such as a proxy's error page. */
  fallbackMessage: (request: Request, status: number) => string;
}

/** Its calls throw an `ApiError` for every response that is not a success. */
export function createOwnerClient({ keyFor, fallbackMessage, ...options }: OwnerClientOptions): OwnerClient {
  const client = createClient<paths, 'application/json'>(options);
  client.use({
    onRequest({ request, schemaPath }) {
      const key = keyFor(schemaPath);
      if (key) request.headers.set('authorization', `Bearer ${key}`);
    },
    async onResponse({ request, response }) {
      if (!response.ok) throw await errorIn(response, fallbackMessage(request, response.status));
    },
  });
  return client;
}

/** The owner's routes refuse with problem details (RFC 9457), and the agents' routes with a UIM `error`. */
type RefusalBody = Partial<Record<'detail' | 'type' | 'title', string>> & { error?: { message: string } };

async function errorIn(response: Response, fallback: string): Promise<ApiError> {
  const { detail, error, type, title, ...members } = ((await response.json().catch(() => null)) ?? {}) as RefusalBody;
  return new ApiError(detail ?? error?.message ?? fallback, { ...members, status: response.status });
}

/** Sends text byte for byte: parsing it here would hide faults, such as a repeated key, from the server. */
export const asText = (text: string): { body: never; bodySerializer: () => string } => ({
  // The serializer is called only if there is a body.
  body: {} as never,
  bodySerializer: () => text,
});
