import { Textarea, TextInput, type ButtonProps } from '@mantine/core';
import { useForm } from '@mantine/form';
import { api, client } from '../api/client';
import { useOverview } from '../api/queries';
import type { Service } from '../api/types';
import { ChangeButton, ChangeForm } from '../ui/dialog';
import type { Loadable } from '../ui/states';

/** Null until the service is described. */
export function useService(): Loadable<Service | null> {
  const overview = useOverview();
  const isDescribed = overview.data?.setup.service_described;
  const service = api.useQuery('get', '/v1/service', undefined, { enabled: isDescribed === true });
  return isDescribed ? service : { ...overview, data: overview.data && null };
}

export function DescribeService({ service, ...button }: ButtonProps & { service: Service | null }) {
  return (
    <ChangeButton label={service ? 'Edit' : 'Describe the service'} title="Describe the service" {...button}>
      <ServiceForm service={service} />
    </ChangeButton>
  );
}

function ServiceForm({ service }: { service: Service | null }) {
  const form = useForm({ initialValues: { name: '', description: '', service_url: '', ...service?.['service-info'] } });
  const body = { ...service, 'service-info': { ...form.values, service_url: form.values.service_url.trim() } };
  return (
    <ChangeForm
      action="Save"
      form={form}
      done="The service is described."
      submit={() => client.PUT('/v1/service', { body })}
    >
      <TextInput label="Name" required data-autofocus {...form.getInputProps('name')} />
      <Textarea
        label="Description"
        description="Agents read this to decide whether to use you."
        required
        rows={3}
        {...form.getInputProps('description')}
      />
      <TextInput label="URL" placeholder="https://api.example.com" required {...form.getInputProps('service_url')} />
    </ChangeForm>
  );
}
