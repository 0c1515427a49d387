import { Button, Group, Stack, TextInput } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { Navigate, useNavigate } from 'react-router';
import { ApiError } from '../api/client';
import { usePolicies } from '../api/queries';
import { useIsAdmin } from '../session/session';
import { Page } from '../ui/page';
import { Loaded } from '../ui/states';
import { draftNames, storeDraft } from './drafts';
import { reviewOf } from './review';
import { FIRST_STARTER, StarterPicker, STARTERS } from './starter-picker';

export default function StartersPage() {
  const policies = usePolicies();
  if (!useIsAdmin()) return <Navigate to="/policies" replace />;
  return (
    <Page
      title="New policy"
      about="Pick the nearest terms. You can change all of them before you publish."
      back={{ to: '/policies', label: 'Policies' }}
    >
      <Loaded query={policies}>
        {(known) => <NewPolicy taken={[...known.map(({ name }) => name), ...draftNames()]} />}
      </Loaded>
    </Page>
  );
}

function NewPolicy({ taken }: { taken: string[] }) {
  const [typed, setTyped] = useState(taken.includes('default') ? '' : 'default');
  const [starter, setStarter] = useState(FIRST_STARTER);
  const navigate = useNavigate();
  const start = useMutation({
    async mutationFn(name: string) {
      const text = STARTERS.get(starter) ?? '';
      if (taken.includes(name)) throw new Error('A policy or a draft has this name already. Choose another.');
      // The server says whether it takes the name.
      await reviewOf(name, text);
      storeDraft(name, { text, base: 0 });
      await navigate(`/policies/${name}`);
    },
  });
  const { error } = start;
  return (
    <form
      className="card"
      style={{ maxWidth: 860 }}
      onSubmit={(event) => {
        event.preventDefault();
        start.mutate(typed.trim());
      }}
    >
      <Stack gap="lg">
        <TextInput
          label="Name"
          description="Agents may sign “default” unless you give them other policies."
          required
          maw={420}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
          error={error instanceof ApiError ? error.message.replace('`name`', 'This') : error?.message}
        />
        <StarterPicker value={starter} onChange={setStarter} />
        <Group justify="flex-end">
          <Button type="submit" loading={start.isPending}>
            Open in the editor
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
