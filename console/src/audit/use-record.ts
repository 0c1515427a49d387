import { useQuery } from '@tanstack/react-query';
import { client, dataOf } from '../api/client';
import type { Entry, Recorded } from '../api/types';

/** A record never changes. Its text is kept too, since the proof is of the exact bytes. */
export function useRecord<Kind extends Entry = Entry>(index: number) {
  return useQuery({
    queryKey: ['record', index],
    async queryFn() {
      const text = await dataOf(client.GET('/v1/records/{index}', { params: { path: { index } }, parseAs: 'text' }));
      return { text, record: JSON.parse(text) as Recorded<Kind> };
    },
    staleTime: Infinity,
  });
}

/** The server's summary of a record, which only the search route returns. */
export function useSummary(index: number) {
  return useQuery({
    queryKey: ['record', index, 'summary'],
    async queryFn() {
      const query = { summary: true, order: 'desc', after: index + 1, limit: 1 } as const;
      return (await dataOf(client.GET('/v1/records', { params: { query } }))).items[0]?.summary ?? '';
    },
    staleTime: Infinity,
  });
}
