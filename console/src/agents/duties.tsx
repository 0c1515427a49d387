import { NativeSelect, Text, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { client } from '../api/client';
import { usePaged } from '../api/paging';
import type { Duty } from '../api/types';
import { useIsAdmin } from '../session/session';
import { QueryTable } from '../ui/data-table';
import { ChangeButton, ChangeForm } from '../ui/dialog';
import { asOptions, label, money, orUndefined } from '../ui/format';
import { AgentLink, PolicyLink } from '../ui/links';
import { Section } from '../ui/page';
import { Empty } from '../ui/states';
import { StateBadge } from '../ui/status';
import { useUrlChoice } from '../ui/url-state';
import { Timestamp } from '../ui/values';

const STATES = ['pending', 'violated', 'fulfilled'] as const;

const KINDS: Record<Duty['kind'], string> = {
  precondition: 'Owed before any call',
  on_use: 'Owed after use',
  obligation: 'Owed on signing',
  consequence: 'Owed for a missed deadline',
  remedy: 'Owed for a prohibited attempt',
};

const EVIDENCE = {
  checked: 'Checked by the authority',
  confirmed: 'Confirmed by the service',
  declared: 'Only declared by the agent',
};

/** One agent's, or everyone's. */
export function DutyList({ agent_id }: { agent_id?: string }) {
  const isAdmin = useIsAdmin();
  const [chosen, choose] = useUrlChoice('state', ['', ...STATES]);
  const state = chosen || undefined;
  const query = usePaged(['duties', agent_id, state], (paging) =>
    client.GET('/v1/duties', { params: { query: { ...paging, agent_id, state } } }),
  );
  return (
    <Section
      title="Duties"
      about="A violated duty blocks the agent’s calls until it is made good."
      actions={
        <NativeSelect
          aria-label="State"
          data={[{ value: '', label: 'Any state' }, ...asOptions(STATES)]}
          value={chosen}
          onChange={(event) => choose(event.target.value)}
        />
      }
    >
      <QueryTable
        name="Duties"
        query={query}
        keyOf={({ id }) => id}
        empty={
          <Empty title={`No ${chosen} duties`}>
            A duty appears here when a policy makes an agent owe something, such as attribution or consent.
          </Empty>
        }
        columns={[
          !agent_id && { name: 'Agent', cell: (duty) => <AgentLink id={duty.agent_id} tab="duties" /> },
          {
            name: 'Duty',
            cell: ({ action, price, kind }) => (
              <>
                {label(action)} {price && money(price)}
                <Text size="xs" c="dimmed">
                  {KINDS[kind]}
                </Text>
              </>
            ),
          },
          { name: 'Policy', cell: ({ policy }) => <PolicyLink name={policy} />, wideOnly: agent_id ? undefined : true },
          { name: 'Due', cell: ({ due_at }) => (due_at ? <Timestamp at={due_at} /> : 'No deadline') },
          {
            name: 'State',
            cell: (duty) => (
              <>
                <StateBadge is={duty.state} />
                {duty.evidence && (
                  <Text size="xs" c="dimmed">
                    {EVIDENCE[duty.evidence]}
                  </Text>
                )}
              </>
            ),
          },
          isAdmin && {
            name: 'Actions',
            kind: 'actions',
            cell: (duty) =>
              duty.state !== 'fulfilled' && (
                <ChangeButton inRow label="Confirm" title={`Confirm the duty: ${label(duty.action)}`}>
                  <ConfirmForm duty={duty} />
                </ChangeButton>
              ),
          },
        ]}
      />
    </Section>
  );
}

function ConfirmForm({ duty }: { duty: Duty }) {
  const form = useForm({ initialValues: { evidence: '' } });
  const confirm = () =>
    client.POST('/v1/duties/{id}/fulfilments', {
      params: { path: duty },
      body: { evidence: orUndefined(form.values.evidence) },
    });
  return (
    <ChangeForm action="Confirm that it is met" submit={confirm} form={form} done="The duty is confirmed.">
      <Text>The ledger will say that the service confirmed this for {duty.agent_id}.</Text>
      <TextInput
        label="Evidence"
        description="A link or a note, for auditors. Optional."
        data-autofocus
        {...form.getInputProps('evidence')}
      />
    </ChangeForm>
  );
}
