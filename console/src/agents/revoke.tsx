import { TextInput, type ButtonProps } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, client } from '../api/client';
import type { Revocation } from '../api/types';
import { ChangeButton, ChangeForm } from '../ui/dialog';
import { plural } from '../ui/format';
import { Loaded } from '../ui/states';
import { Notice } from '../ui/status';

interface RevokeProps {
  subject: Revocation;
  /** What else follows from it. */
  children: ReactNode;
}

export const RevokeButton = ({
  subject,
  children,
  ...button
}: RevokeProps & ButtonProps & { label: string; title: string; inRow?: boolean }) => (
  <ChangeButton {...button}>
    <RevokeForm subject={subject}>{children}</RevokeForm>
  </ChangeButton>
);

function RevokeForm({ subject, children }: RevokeProps) {
  const form = useForm({ initialValues: { reason: '' } });
  const counted = api.useQuery(
    'post',
    '/v1/revocations',
    { body: { ...subject, reason: 'Only counting.', dry_run: true } },
    { gcTime: 0 },
  );
  return (
    <ChangeForm
      action="Revoke"
      danger
      form={form}
      disabled={!counted.data}
      done="Revoked, from the next call."
      submit={() => client.POST('/v1/revocations', { body: { ...subject, ...form.values } })}
    >
      <Loaded query={counted}>
        {({ tokens }) => (
          <Notice tone="warn" title={`This ends ${plural(tokens, 'live token')}`}>
            {children} It cannot be undone.
          </Notice>
        )}
      </Loaded>
      <TextInput
        label="Reason"
        description="Goes into the ledger, where auditors read it."
        required
        data-autofocus
        {...form.getInputProps('reason')}
      />
    </ChangeForm>
  );
}
