import {
  Button,
  Checkbox,
  CloseButton,
  Group,
  Input,
  NativeSelect,
  Stack,
  Textarea,
  TextInput,
  type ButtonProps,
} from '@mantine/core';
import { useForm } from '@mantine/form';
import { notifications } from '@mantine/notifications';
import { client, dataOf } from '../api/client';
import { useIntentIds } from '../api/queries';
import type { Intent } from '../api/types';
import { ChangeButton, ChangeForm } from '../ui/dialog';

type Parameter = NonNullable<Intent['input_parameters']>[number];

const METHODS = ['POST', 'GET', 'PUT', 'PATCH', 'DELETE'];
const TYPES: Parameter['type'][] = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null', 'any'];

export const AddIntent = (button: ButtonProps) => (
  <ChangeButton label="Add an intent" title="Add an intent" wide {...button}>
    <IntentForm />
  </ChangeButton>
);

/** Members that have no field here are sent back as they came. */
export function IntentForm({ intent }: { intent?: Intent }) {
  const known = useIntentIds().data;
  const form = useForm({
    initialValues: {
      uid: intent?.intent_uid ?? '',
      description: intent?.description ?? '',
      url: intent?.endpoint?.url ?? '',
      method: intent?.endpoint?.method ?? 'POST',
      parameters: intent?.input_parameters ?? [],
    },
  });
  async function save() {
    const { description, method, parameters } = form.values;
    const [uid, url] = [form.values.uid.trim(), form.values.url.trim()];
    if (!intent && known?.includes(uid))
      throw new Error('An intent has this id already. Edit that one, or raise the version.');
    const body = {
      intent_name: uid.split(':')[1] ?? uid,
      ...intent,
      description,
      endpoint: url ? { ...intent?.endpoint, url, method } : undefined,
      input_parameters: parameters,
    };
    const { warnings = [] } = await dataOf(client.PUT('/v1/intents/{uid}', { params: { path: { uid } }, body }));
    for (const message of warnings) notifications.show({ message, color: 'yellow', autoClose: false });
  }
  return (
    <ChangeForm action="Save the intent" submit={save} form={form} done="The intent is saved.">
      <TextInput
        label="Intent id"
        description="Written namespace:name:version."
        placeholder="example.com:search:v1"
        required
        disabled={!!intent}
        data-autofocus
        {...form.getInputProps('uid')}
      />
      <Textarea
        label="Description"
        description="What it does, for an agent to read."
        required
        rows={2}
        {...form.getInputProps('description')}
      />
      <Group align="flex-start" gap="xs">
        <NativeSelect label="Method" data={METHODS} {...form.getInputProps('method')} />
        <TextInput
          label="Endpoint"
          description={
            intent?.upstream
              ? `Calls go to the intent’s upstream, ${intent.upstream}, whatever this is.`
              : 'Where allowed calls go. Leave it empty if your service asks for decisions itself.'
          }
          placeholder="https://api.example.com/search"
          flex={1}
          {...form.getInputProps('url')}
        />
      </Group>
      <Stack gap={6} align="flex-start" role="group" aria-label="Parameters">
        <Input.Label labelElement="div">Parameters</Input.Label>
        {form.values.parameters.map(({ required = false }, at) => (
          <Group key={at} gap="xs" wrap="nowrap">
            <TextInput
              aria-label={`Name of parameter ${at + 1}`}
              placeholder="Name"
              required
              {...form.getInputProps(`parameters.${at}.name`)}
            />
            <NativeSelect
              aria-label={`Type of parameter ${at + 1}`}
              data={TYPES}
              {...form.getInputProps(`parameters.${at}.type`)}
            />
            <Checkbox
              label="Required"
              className="nowrap"
              checked={required}
              onChange={(event) => form.setFieldValue(`parameters.${at}.required`, event.target.checked)}
            />
            <CloseButton
              aria-label={`Remove parameter ${at + 1}`}
              onClick={() => form.removeListItem('parameters', at)}
            />
          </Group>
        ))}
        <Button
          size="compact-sm"
          variant="default"
          onClick={() => form.insertListItem('parameters', { name: '', type: 'string', required: false })}
        >
          Add a parameter
        </Button>
      </Stack>
    </ChangeForm>
  );
}
