import { Text } from '@mantine/core';
import { useState } from 'react';
import { client } from '../api/client';
import { useIntents } from '../api/queries';
import type { Intent } from '../api/types';
import { useIsAdmin } from '../session/session';
import { QueryTable } from '../ui/data-table';
import { ChangeButton, ChangeForm } from '../ui/dialog';
import { FactList, Page, Section } from '../ui/page';
import { SearchInput } from '../ui/search-input';
import { Empty, Loaded } from '../ui/states';
import { ImportIntents } from './import-form';
import { AddIntent, IntentForm } from './intent-form';
import { DescribeService, useService } from './service-form';

const PAGE_SIZE = 25;

export default function ServicePage() {
  const query = useService();
  return (
    <Page title="Service" about="What agents discover at /agents.json, and what they can call.">
      <Section title="Description" actions={query.data !== undefined && <DescribeService service={query.data} />}>
        <Loaded query={query}>
          {(service) => {
            if (!service)
              return (
                <Empty title="The service is not described">
                  Agents cannot discover it until an administrator gives it a name and a URL.
                </Empty>
              );
            const { name, description, service_url } = service['service-info'];
            return <FactList of={{ Name: name, About: description, URL: service_url }} />;
          }}
        </Loaded>
      </Section>
      <Intents />
    </Page>
  );
}

function Intents() {
  const isAdmin = useIsAdmin();
  const query = useIntents();
  const [search, setSearch] = useState('');
  const [shown, setShown] = useState(PAGE_SIZE);
  const found = query.data?.filter(({ intent_uid = '', description }) =>
    `${intent_uid} ${description}`.toLowerCase().includes(search.trim().toLowerCase()),
  );
  const paged = {
    ...query,
    data: found?.slice(0, shown),
    hasNextPage: found && found.length > shown,
    fetchNextPage: () => setShown(shown + PAGE_SIZE),
  };
  return (
    <Section
      title="Intents"
      about="Each is one thing that an agent can ask for."
      actions={
        <>
          <ImportIntents />
          <AddIntent variant="filled" />
        </>
      }
    >
      {(search || (query.data?.length ?? 0) > PAGE_SIZE) && (
        <SearchInput label="Find an intent" value={search} onChange={setSearch} />
      )}
      <QueryTable
        name="Intents"
        query={paged}
        keyOf={({ intent_uid = '' }) => intent_uid}
        empty={
          search ? (
            <Empty title="No intent matches">Try fewer words.</Empty>
          ) : (
            <Empty title="There are no intents">
              An administrator adds them one by one, or imports an OpenAPI document.
            </Empty>
          )
        }
        columns={[
          {
            name: 'Intent',
            width: '50%',
            cell: ({ intent_uid, description }) => (
              <>
                <Text fw={550}>{intent_uid}</Text>
                <Text c="dimmed" lineClamp={2}>
                  {description}
                </Text>
              </>
            ),
          },
          { name: 'Calls go to', cell: (intent) => <Destination intent={intent} /> },
          isAdmin && { name: 'Actions', kind: 'actions', cell: (intent) => <IntentActions intent={intent} /> },
        ]}
      />
    </Section>
  );
}

function Destination({ intent: { endpoint, upstream } }: { intent: Intent }) {
  const url = upstream ?? endpoint?.url;
  if (!url) return <Text c="dimmed">Nowhere: decisions only</Text>;
  return (
    <span className="mono">
      {endpoint?.method} {url}
    </span>
  );
}

function IntentActions({ intent }: { intent: Intent }) {
  const { intent_uid: uid = '' } = intent;
  return (
    <>
      <ChangeButton inRow wide label="Edit" title={`Edit ${uid}`}>
        <IntentForm intent={intent} />
      </ChangeButton>
      <ChangeButton inRow label="Remove" title={`Remove ${uid}`}>
        <ChangeForm
          action="Remove"
          danger
          done="The intent is removed."
          submit={() => client.DELETE('/v1/intents/{uid}', { params: { path: { uid } } })}
        >
          Calls to it are denied from the next one. Its records stay.
        </ChangeForm>
      </ChangeButton>
    </>
  );
}
