import { Stack } from '@mantine/core';
import { api, client, dataOf } from '../api/client';
import type { Statement } from '../api/types';
import { DataTable } from '../ui/data-table';
import { ChangeButton } from '../ui/dialog';
import { AS_CSV, Download } from '../ui/download';
import { count, day, money, moneys } from '../ui/format';
import { RecordLink } from '../ui/links';
import { Figure, Section } from '../ui/page';
import { Empty, Loaded } from '../ui/states';
import { PaymentForm } from './payment-form';
import { usePeriod } from './period';

type Line = Statement['lines'][number];

const KINDS: Record<Line['kind'], string> = {
  call: 'Calls',
  recurring: 'Recurring fee',
  once: 'One-off fee',
  credit: 'Credit for failed calls',
  payment: 'Payment',
};

export function StatementOf({ agent_id }: { agent_id: string }) {
  const { name, span, picker } = usePeriod();
  const params = { query: { agent_id, ...span } };
  const query = api.useQuery('get', '/v1/statements', { params });
  return (
    <Stack gap="lg">
      <Section
        title="Statement"
        about="One line for each day, intent and price."
        actions={
          <>
            {picker}
            <Download
              fileName={`statement-${agent_id}-${name}.csv`}
              content={() => dataOf(client.GET('/v1/statements', { params, ...AS_CSV }))}
            >
              CSV
            </Download>
            <ChangeButton label="Record a payment" title={`Record a payment from ${agent_id}`}>
              <PaymentForm id={agent_id} />
            </ChangeButton>
          </>
        }
      >
        <Loaded query={query}>
          {({ lines, totals }) =>
            lines.length ? (
              <>
                <Figure name="Total" note="Charges less credits">
                  {moneys(totals)}
                </Figure>
                <Lines name="Charges" lines={lines} />
              </>
            ) : (
              <Empty title="Nothing was charged in this period">Choose another period to see other charges.</Empty>
            )
          }
        </Loaded>
      </Section>
      {!!query.data?.payments.length && (
        <Section title="Payments">
          <Lines name="Payments" lines={query.data.payments} />
        </Section>
      )}
    </Stack>
  );
}

const Lines = ({ name, lines }: { name: string; lines: Line[] }) => (
  <DataTable
    name={name}
    rows={lines}
    keyOf={(_, position) => position}
    empty={null}
    columns={[
      { name: 'Day', cell: ({ date }) => <span className="nowrap">{day(date)}</span> },
      { name: 'For', cell: ({ kind, intent_uid }) => [KINDS[kind], intent_uid].filter(Boolean).join(': ') },
      { name: 'From record', kind: 'number', cell: ({ first_record }) => <RecordLink index={first_record} /> },
      { name: 'Quantity', kind: 'number', cell: ({ quantity }) => count(quantity) },
      { name: 'Each', kind: 'number', cell: ({ unit_amount, currency }) => money({ amount: unit_amount, currency }) },
      { name: 'Amount', kind: 'number', cell: money },
    ]}
  />
);
