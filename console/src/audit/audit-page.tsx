import { Button, Group, Stack, Text } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useLocation, useSearchParams } from 'react-router';
import { csvPagesOf, type PageRequest } from '../../../src/sdk/api/paging';
import { client, dataOf } from '../api/client';
import { byIndex } from '../api/paging';
import { findRecords } from '../api/queries';
import type { Recorded, RecordSearch } from '../api/types';
import { DataTable, type Column } from '../ui/data-table';
import { Download } from '../ui/download';
import { moneys, count } from '../ui/format';
import { AgentLink, RecordLink } from '../ui/links';
import { Page } from '../ui/page';
import { Empty, Loaded } from '../ui/states';
import { Timestamp } from '../ui/values';
import { titleOfCode } from '../ui/verdict';

import { FilterForm, filtersIn } from './filters';
import { KindStatus } from './kind-status';

const MOST_CSV_RECORDS = 100_000;

const PAGE_SIZE = 25;

const COLUMNS: Column<Recorded & { summary?: string }>[] = [
  {
    name: 'Record',
    cell: ({ index, time }) => (
      <>
        <RecordLink index={index} />
        <Text size="xs" c="dimmed" hiddenFrom="lg">
          <Timestamp at={time} />
        </Text>
      </>
    ),
  },
  { name: 'Time', cell: ({ time }) => <Timestamp at={time} exact />, wideOnly: true },
  { name: 'Kind', cell: (record) => <KindStatus record={record} /> },
  { name: 'Agent', cell: (record) => 'agent_id' in record && <AgentLink id={record.agent_id} />, width: '28%' },
  {
    name: 'What happened',
    cell: (record) => (
      <>
        {record.kind === 'decision' ? record.intent_uid : record.summary}
        {record.kind === 'decision' && !record.allowed && (
          <Text size="xs" c="dimmed">
            {titleOfCode(record.code)}
          </Text>
        )}
      </>
    ),
    width: '34%',
  },
  { name: 'Charge', kind: 'number', cell: (record) => record.kind === 'decision' && moneys(record.charges ?? [], '') },
];

export default function AuditPage() {
  const [params, setParams] = useSearchParams();
  const filters = filtersIn(params);
  const after = params.get('after');
  // The cursors of the newer pages, so that there is a way back.
  const trail = (useLocation().state as string[] | null) ?? [];
  // The server checks the values, which anyone can type into the address.
  const search = { ...filters, order: 'desc' } as RecordSearch;
  const query = useQuery({
    queryKey: ['records', search, after],
    queryFn: () => findRecords({ ...search, summary: true, limit: PAGE_SIZE, ...(after && { after: Number(after) }) }),
    placeholderData: keepPreviousData,
    staleTime: 0,
  });
  const turnTo = (cursor: string | null | undefined, state: string[]) =>
    setParams({ ...filters, ...(cursor && { after: cursor }) }, { state });
  const next = query.isPlaceholderData ? null : query.data?.next;

  const downloads = (
    <>
      <Download fileName="records.csv" content={() => csvOf(search)}>
        These records as CSV
      </Download>
      <Download fileName="ledger.jsonl" content={() => dataOf(client.GET('/v1/ledger/export', { parseAs: 'blob' }))}>
        Export the ledger
      </Download>
    </>
  );
  return (
    <Page
      title="Audit"
      about="Every decision and every change. Open a record for its whole line and its proof."
      actions={downloads}
    >
      <Stack className="card">
        <FilterForm
          filters={filters}
          onChange={(changed) => {
            setParams(changed);
            if (JSON.stringify(changed) === JSON.stringify(filters)) void query.refetch();
          }}
        />
        <Loaded query={query}>
          {({ items }) => (
            <div aria-busy={query.isPlaceholderData}>
              <DataTable
                name="Records"
                rows={items}
                columns={COLUMNS}
                keyOf={({ index }) => index}
                empty={
                  <Empty title="No record matches">
                    Ids must be whole and exact. Widen the period, or clear the filters.
                  </Empty>
                }
              />
            </div>
          )}
        </Loaded>
        {(after ?? next) && (
          <Group justify="flex-end" gap="xs">
            <Button
              size="xs"
              variant="default"
              disabled={!after}
              onClick={() => turnTo(trail.at(-1), trail.slice(0, -1))}
            >
              {after && !trail.length ? 'Newest' : 'Newer'}
            </Button>
            <Button
              size="xs"
              variant="default"
              disabled={!query.data?.next}
              onClick={() => next && turnTo(next, [...trail, after ?? ''])}
            >
              Older
            </Button>
          </Group>
        )}
      </Stack>
    </Page>
  );
}

async function csvOf(search: RecordSearch): Promise<Blob> {
  const fetchPage = async (paging: PageRequest) => {
    const query = { ...search, ...byIndex(paging) };
    const headers = { accept: 'text/csv' };
    return (await client.GET('/v1/records', { params: { query }, headers, parseAs: 'stream' })).response;
  };
  const pages: string[] = [];
  for await (const { text, next } of csvPagesOf(fetchPage, { limit: MOST_CSV_RECORDS })) {
    pages.push(text);
    if (next === null) return new Blob(pages);
  }
  throw new Error(`More than ${count(MOST_CSV_RECORDS)} records match. Narrow the filters, or export the ledger.`);
}
