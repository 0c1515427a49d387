import { Autocomplete, type AutocompleteProps } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData } from '@tanstack/react-query';
import { api } from '../api/client';

/** Takes any id, and suggests those that the server knows. */
export function AgentInput(props: AutocompleteProps) {
  const [search] = useDebouncedValue(props.value, 150);
  const { data } = api.useQuery(
    'get',
    '/v1/agents',
    { params: { query: { search, limit: 8 } } },
    { placeholderData: keepPreviousData },
  );
  return <Autocomplete maxLength={256} data={data?.items.map(({ id }) => id)} {...props} />;
}
