import { FileInput, ScrollArea, SimpleGrid, Stack, Text, TextInput, type ButtonProps } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useDebouncedValue } from '@mantine/hooks';
import { useQuery } from '@tanstack/react-query';
import { client, dataOf } from '../api/client';
import { DataTable } from '../ui/data-table';
import { ChangeButton, ChangeForm } from '../ui/dialog';
import { label, orUndefined, plural } from '../ui/format';
import { Loaded } from '../ui/states';
import { Notice, Status } from '../ui/status';
import { Prose } from '../ui/values';

interface Order {
  file: File | null;
  namespace: string;
  server: string;
}

const TONES = { created: 'good', changed: 'info', unchanged: 'plain', skipped: 'warn' } as const;

/** The file goes as its bytes, for the server to decode. */
function send({ file, namespace, server }: Order, dry_run: boolean) {
  const query = { dry_run, namespace: orUndefined(namespace), server: orUndefined(server) };
  return dataOf(client.POST('/v1/intents/import', { params: { query }, body: '', bodySerializer: () => file }));
}

export const ImportIntents = (button: ButtonProps) => (
  <ChangeButton label="Import" title="Import intents" wide {...button}>
    <ImportForm />
  </ChangeButton>
);

function ImportForm() {
  const form = useForm<Order>({ initialValues: { file: null, namespace: '', server: '' } });
  const [order] = useDebouncedValue(form.values, 300);
  const { file } = order;
  const preview = useQuery({
    queryKey: ['import', order, file?.name, file?.size, file?.lastModified],
    queryFn: () => send(order, true),
    enabled: file !== null,
    gcTime: 0,
  });
  const toStore = order === form.values && preview.data ? preview.data.created.length + preview.data.changed.length : 0;
  return (
    <ChangeForm
      action={toStore ? `Import ${plural(toStore, 'intent')}` : 'Import'}
      disabled={!toStore}
      submit={() => send(order, false)}
      done="The intents are imported."
    >
      <FileInput
        label="Document"
        description="OpenAPI 3, in JSON or YAML, or an agents.json. You see what it would do first."
        placeholder="Choose a file"
        data-autofocus
        // A browser reports no change when the same file, since mended, is chosen again.
        fileInputProps={{ onClick: ({ currentTarget }) => (currentTarget.value = '') }}
        {...form.getInputProps('file')}
      />
      <SimpleGrid cols={2}>
        <TextInput label="Namespace" placeholder="From the document" {...form.getInputProps('namespace')} />
        <TextInput label="The API’s URL" placeholder="From the document" {...form.getInputProps('server/server')} />
      </SimpleGrid>
      {file && <Loaded query={preview}>{(report) => <Preview {...report} />}</Loaded>}
    </ChangeForm>
  );
}

function Preview(report: Awaited<ReturnType<typeof send>>) {
  const rows = [
    ...report.skipped.map(({ source, reason }) => ({ outcome: 'skipped' as const, name: source, notes: [reason] })),
    ...(['created', 'changed', 'unchanged'] as const).flatMap((outcome) =>
      report[outcome].map(({ intent_uid, source, warnings }) => ({
        outcome,
        name: intent_uid,
        notes: [source, ...warnings],
      })),
    ),
  ];
  return (
    <Stack gap="xs">
      {report.warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          <Prose>{warning}</Prose>
        </Notice>
      ))}
      <ScrollArea.Autosize mah={280} viewportProps={{ tabIndex: 0 }}>
        <DataTable
          name="What the import would do"
          rows={rows}
          keyOf={(_, position) => position}
          empty={<Text>The document has no operations.</Text>}
          columns={[
            {
              name: 'Intent',
              cell: ({ name, notes }) => (
                <>
                  {name}
                  {notes.map((note) => (
                    <Text key={note} size="xs" c="dimmed">
                      <Prose>{note}</Prose>
                    </Text>
                  ))}
                </>
              ),
            },
            {
              name: 'Would be',
              kind: 'number',
              cell: ({ outcome }) => <Status tone={TONES[outcome]}>{label(outcome)}</Status>,
            },
          ]}
        />
      </ScrollArea.Autosize>
    </Stack>
  );
}
