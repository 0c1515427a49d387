import { Button, Group, NativeSelect, SimpleGrid, Stack, Text, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useDisclosure } from '@mantine/hooks';
import { useEffect, useEffectEvent } from 'react';
import { INTEGRITY_RESULTS, TRUST_CHANNELS } from '../../../src/domain/terms/call';
import RECORD_KINDS from '../api/record-kinds.json';
import { useIntentIds } from '../api/queries';
import { AgentInput, IdInput } from '../ui/id-input';
import { asOptions } from '../ui/format';
import { kindName } from './kind-status';

const USUAL = ['agent_id', 'intent_uid', 'kind', 'allowed'] as const;
const FURTHER = ['from', 'to', 'jti', 'integrity', 'declared', 'verified', 'attested'] as const;

/** Named as in the API, in the console's URL too. */
type Filters = Partial<Record<(typeof USUAL | typeof FURTHER)[number], string>>;

const NONE = Object.fromEntries([...USUAL, ...FURTHER].map((name) => [name, ''])) as Required<Filters>;

export const filtersIn = (params: URLSearchParams): Filters =>
  Object.fromEntries(
    [...params].flatMap(([name, value]) => (Object.hasOwn(NONE, name) && value.trim() ? [[name, value.trim()]] : [])),
  );

const ANY = { value: '', label: 'Any' };
const KINDS = [ANY, ...RECORD_KINDS.toSorted().map((value) => ({ value, label: kindName(value) }))];
const VERDICTS = [ANY, { value: 'true', label: 'Allowed' }, { value: 'false', label: 'Denied' }];
const CHANNELS = [ANY, ...TRUST_CHANNELS];

/** A time in the URL, as its field takes it. */
const forField = (time: string): string => (Date.parse(time) ? new Date(time).toISOString().slice(0, 16) : '');

export function FilterForm({ filters, onChange }: { filters: Filters; onChange: (filters: Filters) => void }) {
  const intents = useIntentIds().data;
  const [isOpen, { toggle }] = useDisclosure();
  const hasFurther = FURTHER.some((name) => name in filters);
  const form = useForm({ initialValues: { ...NONE, ...filters } });
  const follow = useEffectEvent(() => form.setValues({ ...NONE, ...filters }));
  const address = JSON.stringify(filters);
  useEffect(() => follow(), [address]);

  const apply = (change: Filters = {}) => onChange(filtersIn(new URLSearchParams({ ...form.values, ...change })));
  // A choice applies at once; typed text waits for Enter.
  const choice = (name: keyof Filters) => ({
    value: form.values[name],
    onChange: ({ target }: { target: { value: string } }) => apply({ [name]: target.value }),
  });
  const suggested = (name: keyof Filters) => ({
    ...form.getInputProps(name),
    placeholder: 'Any',
    onOptionSubmit: (value: string) => apply({ [name]: value }),
  });
  const time = (name: keyof Filters) => ({
    type: 'datetime-local',
    max: '9999-12-31T23:59',
    value: forField(form.values[name]),
    onChange: ({ target }: { target: { value: string } }) =>
      form.setFieldValue(name, target.value && `${target.value}:00Z`),
  });
  return (
    <form role="search" aria-label="Filter the records" onSubmit={form.onSubmit(() => apply())}>
      <Stack gap="sm">
        <SimpleGrid cols={{ base: 2, md: 4 }} spacing="sm">
          <AgentInput label="Agent" {...suggested('agent_id')} />
          <IdInput label="Intent" ids={intents} {...suggested('intent_uid')} />
          <NativeSelect label="Kind" data={KINDS} {...choice('kind')} />
          <NativeSelect label="Verdict" data={VERDICTS} {...choice('allowed')} />
          {(isOpen || hasFurther) && (
            <>
              <TextInput label="From, in UTC" {...time('from')} />
              <TextInput label="Before, in UTC" {...time('to')} />
              <TextInput label="Token id" placeholder="Any" {...form.getInputProps('jti')} />
              <NativeSelect label="Integrity" data={[ANY, ...asOptions(INTEGRITY_RESULTS)]} {...choice('integrity')} />
              <NativeSelect label="Declared channel" data={CHANNELS} {...choice('declared')} />
              <NativeSelect label="Verified channel" data={CHANNELS} {...choice('verified')} />
              <NativeSelect label="Attested channel" data={CHANNELS} {...choice('attested')} />
            </>
          )}
        </SimpleGrid>
        <Group gap="xs">
          <Button type="submit" size="xs" variant="light">
            Search
          </Button>
          {!hasFurther && (
            <Button size="xs" variant="subtle" color="gray" aria-expanded={isOpen} onClick={toggle}>
              {isOpen ? 'Fewer filters' : 'More filters'}
            </Button>
          )}
          {Object.keys(filters).length > 0 && (
            <Button size="xs" variant="subtle" color="gray" onClick={() => onChange({})}>
              Clear the filters
            </Button>
          )}
          <Text size="xs" c="dimmed" ml="auto">
            Newest first
          </Text>
        </Group>
      </Stack>
    </form>
  );
}
