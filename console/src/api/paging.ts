import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { dataOf } from './client';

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
