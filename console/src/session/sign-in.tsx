import { Button, Center, Code, PasswordInput, Stack, Text, Title } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { client, dataOf, errorMessage } from '../api/client';
import { Brand } from '../shell/brand';
import { Notice } from '../ui/status';
import { keyWasRejected, signIn } from './session';

async function signInWith(typed: string): Promise<void> {
  const key = typed.trim().replace(/^Bearer\s+/i, '');
  if (!/^[!-~]+$/.test(key)) throw new Error('An API key has no spaces or accents. Copy it again.');
  const caller = await dataOf(client.GET('/v1/api-keys/current', { headers: { authorization: `Bearer ${key}` } }));
  if (caller.role === 'enforcer')
    throw new Error('This is an enforcer’s key, which cannot read the console. Use an admin or auditor key.');
  signIn({ key, caller });
}

export function SignIn() {
  const [key, setKey] = useState('');
  const attempt = useMutation({ mutationFn: () => signInWith(key) });
  return (
    <Center component="main" mih="100dvh" p="lg">
      <title>Sign in · pat-authority</title>
      <Stack w={400} gap="lg">
        <Brand />
        <form
          className="card"
          onSubmit={(event) => {
            event.preventDefault();
            attempt.mutate();
          }}
        >
          <Stack>
            <Title order={1}>Sign in</Title>
            {keyWasRejected() && (
              <Notice tone="warn">The server no longer accepts your key. Sign in with another.</Notice>
            )}
            <PasswordInput
              label="API key"
              description="Kept only in this tab, until you close it or sign out."
              autoComplete="off"
              autoFocus
              required
              withAsterisk={false}
              value={key}
              onChange={(event) => setKey(event.target.value)}
              error={attempt.error && errorMessage(attempt.error)}
              errorProps={{ role: 'alert' }}
            />
            <Button type="submit" loading={attempt.isPending}>
              Sign in
            </Button>
          </Stack>
        </form>
        <Text c="dimmed" size="xs">
          The first admin key is printed when the server first starts, and kept in <Code>admin-key</Code> in its data
          folder, unless you set <Code>PAT_ADMIN_KEY</Code>.
        </Text>
      </Stack>
    </Center>
  );
}
