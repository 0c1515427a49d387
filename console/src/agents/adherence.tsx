import { SimpleGrid, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { api, client, dataOf } from '../api/client';
import type { Report } from '../api/types';
import { AS_CSV, Download } from '../ui/download';
import { count, label, moneys, plural } from '../ui/format';
import { PolicyLink, RecordLink } from '../ui/links';
import { FactList, Figure, Section } from '../ui/page';
import { Loaded } from '../ui/states';
import { Timestamp } from '../ui/values';
import { titleOfCode } from '../ui/verdict';
import { usePeriod } from './period';

export function Adherence({ agent_id }: { agent_id: string }) {
  const { name, span, picker } = usePeriod();
  const params = { query: { agent_id, ...span } };
  const query = api.useQuery('get', '/v1/reports/adherence', { params });
  return (
    <Section
      title="Adherence report"
      about="How this agent kept to its terms, from its records."
      actions={
        <>
          {picker}
          <Download
            fileName={`report-${agent_id}-${name}.csv`}
            content={() => dataOf(client.GET('/v1/reports/adherence', { params, ...AS_CSV }))}
          >
            CSV
          </Download>
        </>
      }
    >
      <Loaded query={query}>{(report) => <Findings {...report} />}</Loaded>
    </Section>
  );
}

const lines = <Item,>(items: Item[], line: (item: Item) => ReactNode) =>
  items.length ? items.map((item, at) => <div key={at}>{line(item)}</div>) : 'None';

const Findings = ({ calls, charges, duties, terms, denials, limits_reached, trust_channels, integrity }: Report) => (
  <Stack gap="xl">
    <SimpleGrid cols={{ base: 2, sm: 4 }}>
      <Figure name="Allowed">{count(calls.allowed)}</Figure>
      <Figure name="Denied">{count(calls.denied)}</Figure>
      <Figure name="Charged">{moneys(charges, '0')}</Figure>
      <Figure name="Deadlines missed">{count(duties.deadlines_missed)}</Figure>
    </SimpleGrid>
    <FactList
      of={{
        'Signed terms': lines(terms, ({ policy, version, agreed_at, record }) => (
          <>
            <PolicyLink name={policy} version={version} />, signed <Timestamp at={agreed_at} /> in{' '}
            <RecordLink index={record} />
          </>
        )),
        Denials: lines(denials, (denial) => `${denial.reason}: ${plural(denial.count, 'call')}`),
        'Limits reached': lines(limits_reached, (limit) => (
          <>
            {titleOfCode(limit.code)}: {plural(limit.count, 'time')}, last <Timestamp at={limit.last_at} />
          </>
        )),
        'Duties overdue': lines(duties.overdue, ({ action }) => label(action)),
        'Duties open': lines(duties.open, ({ action }) => label(action)),
        'Duties met': lines(duties.met, ({ action, evidence }) => `${label(action)} (${evidence ?? 'met'})`),
        Trust: lines(trust_channels, (trust) => `${trust.channel}, ${trust.known}: ${plural(trust.calls, 'call')}`),
        Integrity: lines(integrity, (check) => `${label(check.result)}: ${plural(check.calls, 'call')}`),
      }}
    />
  </Stack>
);
