import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { asText, client, dataOf } from '../api/client';

const PAUSE_IN_TYPING = 250;

export const reviewOf = (name: string, text: string, signal?: AbortSignal) =>
  dataOf(client.POST('/v1/policies/{name}/review', { params: { path: { name } }, signal, ...asText(text) }));

/** What the server says of a text. The last answer stays in view while the next is awaited; `current` is only the new. */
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
