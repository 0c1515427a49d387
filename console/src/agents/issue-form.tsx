import { MultiSelect, NativeSelect, Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import { client, dataOf } from '../api/client';
import { useIntentIds } from '../api/queries';
import { ChangeForm } from '../ui/dialog';
import { Loaded } from '../ui/states';
import { Notice } from '../ui/status';
import { Secret, Timestamp } from '../ui/values';
import { useAgreements } from './tokens';

const LIFETIMES = [
  { value: '', label: 'The server’s default' },
  { value: '300', label: '5 minutes' },
  { value: '3600', label: '1 hour' },
  { value: '86400', label: '24 hours' },
];

export const IssueForm = ({ id }: { id: string }) => (
  <Loaded query={useAgreements(id)}>
    {(agreements) => {
      const policies = [
        ...new Set(agreements.filter(({ status }) => status === 'standing').map(({ policy }) => policy)),
      ];
      return policies.length ? (
        <Order id={id} policies={policies} />
      ) : (
        <Notice tone="info" title="This agent has no standing agreement">
          A token rests on terms that the agent itself signed. Have it sign at /pat/issue first.
        </Notice>
      );
    }}
  </Loaded>
);

function Order({ id, policies }: { id: string; policies: string[] }) {
  const intents = useIntentIds().data?.map((uid) => ({ value: `${uid}:execute`, label: uid }));
  const form = useForm({ initialValues: { policy: policies[0] ?? '', scope: [] as string[], ttl: '' } });
  const { policy, scope, ttl } = form.values;
  const body = { policy, scope: scope.length ? scope : undefined, ttl: Number(ttl) || undefined };
  return (
    <ChangeForm
      action="Issue the token"
      form={form}
      submit={() => dataOf(client.POST('/v1/agents/{id}/tokens', { params: { path: { id } }, body }))}
      result={(issued) => (
        <>
          <Secret name="token">{issued['uim-pat']}</Secret>
          <Text c="dimmed">
            It expires <Timestamp at={issued.expires_at} />.
          </Text>
        </>
      )}
    >
      <NativeSelect label="Under its agreement to" data={policies} {...form.getInputProps('policy')} />
      <MultiSelect
        label="Intents"
        placeholder={scope.length ? undefined : 'All that the policy could permit'}
        searchable
        limit={50}
        data={intents}
        {...form.getInputProps('scope')}
      />
      <NativeSelect label="Lifetime" data={LIFETIMES} {...form.getInputProps('ttl')} />
    </ChangeForm>
  );
}
