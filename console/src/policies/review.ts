import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { asText, client, dataOf } from '../api/client';

const PAUSE_IN_TYPING = 250;

export const reviewOf = (name: string, text: string, signal?: AbortSignal) =>
  dataOf(client.POST('/v1/policies/{name}/review', { params: { path: { name } }, signal, ...asText(text) }));

/** The server's review of a policy text. The last review stays while the next loads; `current` is never a stale one. */
export function useReview(name: string, text: string) {
  const [settled] = useDebouncedValue(text, PAUSE_IN_TYPING);
  const query = useQuery({
    queryKey: ['review', name, settled],
    queryFn: ({ signal }) => reviewOf(name, settled, signal),
    placeholderData: keepPreviousData,
    gcTime: 10_000,
  });
  return { query, current: settled === text && !query.isPlaceholderData ? query.data : undefined };
}
