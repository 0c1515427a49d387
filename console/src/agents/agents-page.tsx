import { Group, NativeSelect, Stack, Tabs } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { useState } from 'react';
import { client } from '../api/client';
import { usePaged } from '../api/paging';
import { QueryTable } from '../ui/data-table';
import { asOptions, day, label, money } from '../ui/format';
import { AgentLink } from '../ui/links';
import { Page } from '../ui/page';
import { SearchInput } from '../ui/search-input';
import { Empty } from '../ui/states';
import { StateBadge } from '../ui/status';
import { useUrlChoice } from '../ui/url-state';
import { AddAgent } from './agent-forms';
import { DutyList } from './duties';
import { EnrolmentList } from './enrolments';

export default function AgentsPage() {
  const [tab, setTab] = useUrlChoice('tab', ['agents', 'duties']);
  return (
    <Page title="Agents" about="Who may sign your terms and call your service." actions={<AddAgent variant="filled" />}>
      <EnrolmentList />
      <Tabs value={tab} onChange={setTab} keepMounted={false}>
        <Tabs.List mb="lg">
          <Tabs.Tab value="agents">Registered</Tabs.Tab>
          <Tabs.Tab value="duties">Duties</Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value="agents">
          <Registered />
        </Tabs.Panel>
        <Tabs.Panel value="duties">
          <DutyList />
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}

function Registered() {
  const [typed, setTyped] = useState('');
  const [search] = useDebouncedValue(typed.trim(), 200);
  const [chosen, choose] = useUrlChoice('status', ['', 'active', 'suspended']);
  const status = chosen || undefined;
  const query = usePaged(['agents', search, status], (paging) =>
    client.GET('/v1/agents', { params: { query: { ...paging, search, status } } }),
  );
  const empty =
    search || status ? (
      <Empty title="No agent matches">Try part of its id, or another status.</Empty>
    ) : (
      <Empty title="No agent is registered">
        An agent that signs your policy appears here for approval. An administrator can also add one by its public key.
      </Empty>
    );
  return (
    <Stack className="card">
      <Group gap="xs">
        <SearchInput label="Find an agent" value={typed} onChange={setTyped} />
        <NativeSelect
          aria-label="Status"
          data={[{ value: '', label: 'Any status' }, ...asOptions(['active', 'suspended'])]}
          value={chosen}
          onChange={(event) => choose(event.target.value)}
        />
      </Group>
      <QueryTable
        name="Registered agents"
        query={query}
        keyOf={({ id }) => id}
        empty={empty}
        columns={[
          { name: 'Agent', cell: ({ id }) => <AgentLink id={id} /> },
          { name: 'Status', cell: (agent) => <StateBadge is={agent.key_revoked ? 'revoked' : agent.status} /> },
          { name: 'May sign', cell: ({ policies }) => policies.join(', ') || 'Nothing' },
          {
            name: 'Billing',
            cell: ({ billing }) => <span className="nowrap">{label(billing?.method ?? 'none')}</span>,
          },
          {
            name: 'Credit limit',
            kind: 'number',
            cell: ({ credit_limit }) => (credit_limit ? money(credit_limit) : 'No limit'),
          },
          { name: 'Added', kind: 'number', cell: ({ created_at }) => day(created_at) },
        ]}
      />
    </Stack>
  );
}
