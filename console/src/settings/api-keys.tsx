import { Radio, Stack, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { client, dataOf } from '../api/client';
import { useApiKeys } from '../api/queries';
import type { ApiKey } from '../api/types';
import { useCaller, useIsAdmin } from '../session/session';
import { QueryTable } from '../ui/data-table';
import { ChangeButton, ChangeForm } from '../ui/dialog';
import { label } from '../ui/format';
import { Section } from '../ui/page';
import { Empty } from '../ui/states';
import { StateBadge, Status } from '../ui/status';
import { Secret, Timestamp } from '../ui/values';

const ROLES: Record<ApiKey['role'], string> = {
  auditor: 'Reads everything, and changes nothing.',
  enforcer: 'Asks for decisions and reports outcomes. For a gateway or a backend.',
  admin: 'Does everything.',
};

export function ApiKeysSection() {
  const query = useApiKeys();
  const [caller, isAdmin] = [useCaller(), useIsAdmin()];
  const newestFirst = query.data?.toSorted((a, b) => b.created_at.localeCompare(a.created_at));
  return (
    <Section
      title="API keys"
      about="For people and for your own services. Agents use tokens instead."
      actions={
        <ChangeButton label="Make a key" title="Make an API key" variant="filled">
          <NewKeyForm />
        </ChangeButton>
      }
    >
      <QueryTable
        name="API keys"
        query={{ ...query, data: newestFirst }}
        keyOf={({ id }) => id}
        empty={
          <Empty title="No key has been made">
            Only the key in PAT_ADMIN_KEY works. Make one for each person and each service.
          </Empty>
        }
        columns={[
          {
            name: 'Name',
            cell: ({ id, name }) => (
              <>
                {name} {id === caller.id && <Status tone="info">Yours</Status>}
              </>
            ),
          },
          { name: 'Role', cell: ({ role }) => <span className="nowrap">{label(role)}</span> },
          { name: 'Made', cell: ({ created_at }) => <Timestamp at={created_at} /> },
          { name: 'Status', cell: ({ revoked }) => <StateBadge is={revoked ? 'revoked' : 'active'} /> },
          isAdmin && {
            name: 'Actions',
            kind: 'actions',
            cell: ({ id, name, revoked }) =>
              !revoked && (
                <ChangeButton inRow label="Revoke" title={`Revoke the key ${name}`}>
                  <ChangeForm
                    action="Revoke"
                    danger
                    done="The key is revoked."
                    submit={() => client.DELETE('/v1/api-keys/{id}', { params: { path: { id } } })}
                  >
                    Whatever uses this key is refused from its next request.{' '}
                    {id === caller.id && 'It is yours, so you will be signed out.'} It cannot be undone.
                  </ChangeForm>
                </ChangeButton>
              ),
          },
        ]}
      />
    </Section>
  );
}

function NewKeyForm() {
  const form = useForm<Pick<ApiKey, 'name' | 'role'>>({ initialValues: { name: '', role: 'auditor' } });
  return (
    <ChangeForm
      action="Make the key"
      form={form}
      submit={() => dataOf(client.POST('/v1/api-keys', { body: form.values }))}
      result={({ key }) => <Secret name="key">{key}</Secret>}
    >
      <TextInput
        label="Name"
        description="Who or what will hold it."
        required
        data-autofocus
        {...form.getInputProps('name')}
      />
      <Radio.Group label="Role" {...form.getInputProps('role')}>
        <Stack gap="xs" mt={6}>
          {Object.entries(ROLES).map(([role, about]) => (
            <Radio key={role} value={role} label={label(role)} description={about} />
          ))}
        </Stack>
      </Radio.Group>
    </ChangeForm>
  );
}
