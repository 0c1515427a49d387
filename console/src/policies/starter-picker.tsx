import { Grid, Radio, Stack, Title } from '@mantine/core';
import { label } from '../ui/format';
import { Loaded } from '../ui/states';
import { Sentences } from '../ui/values';
import { useReview } from './review';

const files = import.meta.glob<string>(['../../../policies/*.json', '!**/*.cases.json'], {
  query: '?raw',
  import: 'default',
  eager: true,
});

/** The starter policies' texts, by name. */
export const STARTERS = new Map(
  Object.entries(files).map(([path, text]) => [path.replace(/^.*\/|\.json$/g, ''), text]),
);

export const FIRST_STARTER = 'free-tier';

export function StarterPicker({ value, onChange }: { value: string; onChange: (name: string) => void }) {
  const { query } = useReview(value, STARTERS.get(value) ?? '');
  return (
    <Grid gap="lg">
      <Grid.Col span={{ base: 12, xs: 4 }}>
        <Radio.Group label="Start from" value={value} onChange={onChange}>
          <Stack gap={10} mt="xs">
            {[...STARTERS.keys()].map((name) => (
              <Radio key={name} value={name} label={label(name)} />
            ))}
          </Stack>
        </Radio.Group>
      </Grid.Col>
      <Grid.Col span={{ base: 12, xs: 8 }}>
        <Stack gap="xs" p="md" h="100%" bg="var(--wash)" bdrs="md" aria-live="polite">
          <Title order={2} size="h3">
            What it says
          </Title>
          <Loaded query={query}>{({ summary }) => <Sentences of={summary} />}</Loaded>
        </Stack>
      </Grid.Col>
    </Grid>
  );
}
