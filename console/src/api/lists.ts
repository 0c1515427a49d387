import { keepPreviousData, useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { api, client, dataOf } from './client';
import type { Query, Recorded } from './types';

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

interface Paging {
  limit: number;
  after?: string;
}

type FetchPage<Item> = (paging: Paging) => Promise<{ data?: Page<Item> }>;

/** A list that grows by a page at each "Show more". */
export function usePaged<Item>(key: unknown[], fetchPage: FetchPage<Item>, limit = 25) {
  return useInfiniteQuery({
    queryKey: [...key, limit],
    queryFn: ({ pageParam }) => dataOf(fetchPage({ limit, after: pageParam })),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ next }) => next,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
  });
}

/** A list that people wrote, and so is short enough to hold whole. */
export function useWhole<Item>(key: unknown[], fetchPage: FetchPage<Item>) {
  return useQuery({
    queryKey: key,
    async queryFn() {
      const items: Item[] = [];
      for (let after: string | null | undefined; after !== null;) {
        const page: Page<Item> = await dataOf(fetchPage({ limit: 1000, after }));
        items.push(...page.items);
        after = page.next;
      }
      return items;
    },
  });
}

/** For lists whose cursor is a number. */
export const byIndex = ({ limit, after }: Paging) => ({
  limit,
  after: after === undefined ? undefined : Number(after),
});

export const usePolicies = () => useWhole(['policies'], (query) => client.GET('/v1/policies', { params: { query } }));

export const useIntents = () => useWhole(['intents'], (query) => client.GET('/v1/intents', { params: { query } }));

export const useApiKeys = () => useWhole(['api-keys'], (query) => client.GET('/v1/api-keys', { params: { query } }));

export const useOverview = (range: Query<'/v1/overview'>['range'] = 'day') =>
  api.useQuery(
    'get',
    '/v1/overview',
    { params: { query: { range } } },
    { refetchInterval: 15_000, placeholderData: keepPreviousData },
  );

export const useVersion = (name: string, version: number) =>
  api.useQuery('get', '/v1/policies/{name}/versions/{version}', { params: { path: { name, version } } });

export const findRecords = async (query: Query<'/v1/records'>) =>
  (await dataOf(client.GET('/v1/records', { params: { query } }))) as unknown as Page<Recorded>;
