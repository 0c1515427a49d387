import { Text, Textarea } from '@mantine/core';
import { useForm } from '@mantine/form';
import { client } from '../api/client';
import type { Agent } from '../api/types';
import { ChangeButton, ChangeForm } from '../ui/dialog';
import { objectIn } from '../ui/json';
import { Section } from '../ui/page';
import { Id } from '../ui/values';
import { RevokeButton } from './revoke';

export const PUBLIC_KEY_FIELD = {
  label: 'Public key',
  description: 'PEM or a JWK, from the agent’s operator. Never the private key.',
  required: true,
  rows: 3,
  classNames: { input: 'mono' },
};

export const keyIn = (text: string) =>
  text.trim().startsWith('{') ? objectIn(text, 'A JWK', '{"kty": "EC", …}') : text.trim();

export const Key = ({ agent: { id, key_thumbprint, key_revoked } }: { agent: Agent }) => (
  <Section
    title="Key fingerprint"
    actions={
      <>
        <ChangeButton label="Replace" title={`Replace the key of ${id}`} size="compact-sm">
          <ReplaceKeyForm id={id} />
        </ChangeButton>
        {!key_revoked && (
          <RevokeButton
            label="Revoke the key"
            title={`Revoke the key of ${id}`}
            size="compact-sm"
            subject={{ key_thumbprint }}
          >
            The key never signs again.
          </RevokeButton>
        )}
      </>
    }
  >
    <Id name="fingerprint">{key_thumbprint}</Id>
  </Section>
);

function ReplaceKeyForm({ id }: { id: string }) {
  const form = useForm({ initialValues: { public_key: '' } });
  const replace = async () =>
    client.PATCH('/v1/agents/{id}', { params: { path: { id } }, body: { public_key: keyIn(form.values.public_key) } });
  return (
    <ChangeForm action="Replace the key" danger submit={replace} form={form} done="The key is replaced.">
      <Text>A new key ends the agent’s tokens and agreements.</Text>
      <Textarea {...PUBLIC_KEY_FIELD} data-autofocus {...form.getInputProps('public_key')} />
    </ChangeForm>
  );
}
