import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { pagesOf, type ListPage, type PageRequest } from '../../../src/sdk/api/paging';
import { dataOf } from './client';

type FetchPage<Item> = (paging: PageRequest) => Promise<{ data?: ListPage<Item> }>;

/** A list that grows by a page at each "Show more". */
export function usePaged<Item>(
  key: unknown[],
  fetchPage: FetchPage<Item>,
  { limit = 25, refetchInterval }: { limit?: number; refetchInterval?: number } = {},
) {
  return useInfiniteQuery({
    queryKey: [...key, limit],
    queryFn: ({ pageParam }) => dataOf(fetchPage({ limit, after: pageParam })),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ next }) => next,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    refetchInterval,
  });
}

/** Fetches every page. For lists that stay short, such as policies and intents. */
export function useWhole<Item>(key: unknown[], fetchPage: FetchPage<Item>) {
  return useQuery({
    queryKey: key,
    async queryFn() {
      const items: Item[] = [];
      for await (const page of pagesOf((paging) => dataOf(fetchPage(paging)))) items.push(...page.items);
      return items;
    },
  });
}

/** For lists whose cursor is a number. */
export const byIndex = ({ limit, after }: PageRequest) => ({
  limit,
  after: after === undefined ? undefined : Number(after),
});
