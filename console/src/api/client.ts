import { QueryClient } from '@tanstack/react-query';
import createFetchClient from 'openapi-fetch';
import createQueryHooks from 'openapi-react-query';
import { currentKey, dropRejectedKey, onSessionChange } from '../session/session';
import type { paths } from './schema';
import type { Finding } from './types';

/** The owner's API answers with RFC 9457, and the agents' with an `error`. */
interface RefusalBody {
  detail?: string;
  errors?: Finding[];
  error?: { message: string };
}

export class ApiError extends Error {
  readonly faults: Finding[];

  constructor(
    readonly status: number,
    { detail, error, errors = [] }: RefusalBody,
  ) {
    super(detail ?? error?.message ?? `The server answered with status ${status}. Try again shortly.`);
    this.faults = errors;
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : 'Something went wrong.');

const isOwners = (schemaPath: string): boolean => schemaPath.startsWith('/v1/');

export const client = createFetchClient<paths, 'application/json'>({ cache: 'no-store' });

client.use({
  onRequest({ request, schemaPath }) {
    const key = currentKey();
    if (key && isOwners(schemaPath)) request.headers.set('authorization', `Bearer ${key}`);
  },
  async onResponse({ response, schemaPath }) {
    if (response.ok) return;
    // A proxy's error page is not JSON.
    const body = (await response.json().catch(() => ({}))) as RefusalBody;
    if (response.status === 401 && isOwners(schemaPath) && currentKey()) dropRejectedKey();
    throw new ApiError(response.status, body);
  },
  onError: ({ request }) =>
    request.signal.aborted
      ? undefined
      : new Error('The server cannot be reached. Check that it is running, then try again.'),
});

export const api = createQueryHooks(client);

/** A refusal has been thrown by now, so there is data. */
export const dataOf = async <Data>(reply: Promise<{ data?: Data }>): Promise<Data> => (await reply).data as Data;

/** Sends text byte for byte: parsing it here would hide faults, such as a repeated key, from the server. */
export const asText = (text: string) => ({ body: {} as never, bodySerializer: () => text });

/** A body with a policy in it, as its author wrote it. */
export const withPolicy = (text: string, others: object = {}) =>
  asText(JSON.stringify({ ...others, policy: 0 }).replace(/0}$/, () => `${text}}`));

export const queries = new QueryClient({
  defaultOptions: {
    queries: {
      staleTime: 2000,
      networkMode: 'always',
      retry: (count, error) => count < 1 && !(error instanceof ApiError),
    },
    // The answer to a change can hold a secret.
    mutations: { gcTime: 0, networkMode: 'always' },
  },
});

onSessionChange(() => queries.clear());
