import { Autocomplete, type AutocompleteProps } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData } from '@tanstack/react-query';
import { api } from '../api/client';

const SUGGESTIONS = 8;

/** Takes any id, and suggests those that the server knows. */
export function AgentInput(props: AutocompleteProps) {
  const [search] = useDebouncedValue(props.value, 150);
  const { data } = api.useQuery(
    'get',
    '/v1/agents',
    { params: { query: { search, limit: SUGGESTIONS } } },
    { placeholderData: keepPreviousData },
  );
  return <IdInput ids={data?.items.map(({ id }) => id)} {...props} />;
}

/** The suggestions get out of the way once the text is one of them. */
export const IdInput = ({ ids = [], ...props }: AutocompleteProps & { ids?: string[] }) => (
  <Autocomplete maxLength={256} limit={SUGGESTIONS} data={ids.includes(props.value ?? '') ? [] : ids} {...props} />
);
