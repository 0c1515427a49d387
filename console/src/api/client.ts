import { QueryClient } from '@tanstack/react-query';
import createQueryHooks from 'openapi-react-query';
import { ApiError, asText, createOwnerClient } from '../../../src/sdk/api/client';
import { currentKey, dropRejectedKey, onSessionChange } from '../session/session';

export { ApiError, asText };

export const errorMessage = (error: unknown): string =>
  error instanceof Error ? error.message : 'Something went wrong.';

const isOwners = (schemaPath: string): boolean => schemaPath.startsWith('/v1/');

export const client = createOwnerClient({
  cache: 'no-store',
  keyFor: (schemaPath) => (isOwners(schemaPath) ? currentKey() : undefined),
  fallbackMessage: (_, status) => `The server answered with status ${status}. Try again shortly.`,
});

// Responses pass through middleware in reverse order, so this sees a refusal before it is thrown.
client.use({
  onResponse({ response, schemaPath }) {
    if (response.status === 401 && isOwners(schemaPath) && currentKey()) dropRejectedKey();
  },
  onError: ({ request }) =>
    request.signal.aborted
      ? undefined
      : new Error('The server cannot be reached. Check that it is running, then try again.'),
});

export const api = createQueryHooks(client);

/** The client throws on every refusal, so a reply always has its data. */
export const dataOf = async <Data>(reply: Promise<{ data?: Data }>): Promise<Data> => (await reply).data as Data;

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
    // The response to a change can hold a new key or token, so it is not cached.
    mutations: { gcTime: 0, networkMode: 'always' },
  },
});

onSessionChange(() => queries.clear());
