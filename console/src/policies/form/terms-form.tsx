import { Button, Divider, Group, Stack, Text, Title } from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';
import { Fragment } from 'react';
import { isPlainObject } from '../../../../src/lib/json/values';
import { exactValueOf, pretty } from '../../ui/json';
import { Empty } from '../../ui/states';
import { PermissionFields } from './permission-fields';
import { oneOrMany, withList } from './usual-terms';

const MOST_PERMISSIONS = 20;
const BEYOND_THE_FORM = ['prohibition', 'obligation', 'duty', 'constraint', 'inheritFrom'];

/** A second view of the same text: it holds no state of its own. */
export function TermsForm({ text, onChange }: { text: string; onChange: (text: string) => void }) {
  const policy = exactValueOf(text);
  const permissions = isPlainObject(policy) ? oneOrMany(policy.permission) : [];
  if (
    !isPlainObject(policy) ||
    '@graph' in policy ||
    !permissions.every(isPlainObject) ||
    permissions.length > MOST_PERMISSIONS
  ) {
    return (
      <Empty title="The form cannot show this policy">
        It takes valid JSON with up to {MOST_PERMISSIONS} permissions listed under “permission”. Switch to JSON to edit
        it.
      </Empty>
    );
  }
  const write = (next: unknown[]) => onChange(pretty(withList(policy, 'permission', next)));
  const others = BEYOND_THE_FORM.filter((key) => key in policy);
  return (
    <Stack>
      {permissions.map((permission, at) => (
        <Fragment key={at}>
          {permissions.length > 1 && (
            <Group justify="space-between">
              <Title order={3}>Permission {at + 1}</Title>
              <Button size="compact-xs" variant="default" onClick={() => write(permissions.toSpliced(at, 1))}>
                Remove permission {at + 1}
              </Button>
            </Group>
          )}
          <PermissionFields
            policy={policy}
            permission={permission}
            onChange={(next) => write(permissions.with(at, next))}
          />
          <Divider color="var(--line)" />
        </Fragment>
      ))}
      {others.length > 0 && <Text c="dimmed">Kept as written, and edited as JSON: {others.join(', ')}.</Text>}
      <Group>
        <Button
          size="xs"
          variant="default"
          leftSection={<IconPlus size={14} aria-hidden />}
          disabled={permissions.length === MOST_PERMISSIONS}
          onClick={() => write([...permissions, 'action' in policy ? {} : { action: 'use' }])}
        >
          Add a permission
        </Button>
      </Group>
    </Stack>
  );
}
