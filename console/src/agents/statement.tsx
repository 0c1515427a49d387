import { SimpleGrid, Stack, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { api, client, dataOf } from '../api/client';
import type { Statement } from '../api/types';
import { DataTable } from '../ui/data-table';
import { ChangeButton, ChangeForm } from '../ui/dialog';
import { AS_CSV, Download } from '../ui/download';
import { count, day, money, moneys } from '../ui/format';
import { RecordLink } from '../ui/links';
import { Figure, Section } from '../ui/page';
import { Empty, Loaded } from '../ui/states';
import { Notice } from '../ui/status';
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
  const currency = query.data?.totals[0]?.currency ?? 'USD';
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
              <PaymentForm id={agent_id} currency={currency} />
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

function PaymentForm({ id, currency }: { id: string; currency: string }) {
  const form = useForm({ initialValues: { amount: '', currency, reference: '' } });
  const { values } = form;
  const body = {
    amount: values.amount.trim(),
    currency: values.currency.trim().toUpperCase(),
    reference: values.reference.trim(),
  };
  return (
    <ChangeForm
      action="Record the payment"
      form={form}
      submit={() => dataOf(client.POST('/v1/agents/{id}/payments', { params: { path: { id } }, body }))}
      result={({ replayed, balance }) => (
        <Notice
          tone={replayed ? 'warn' : 'good'}
          title={replayed ? 'This reference was recorded before, so nothing changed' : 'The payment is recorded'}
        >
          The agent now owes {money(balance)}.
        </Notice>
      )}
    >
      <SimpleGrid cols={2}>
        <TextInput label="Amount" inputMode="decimal" required data-autofocus {...form.getInputProps('amount')} />
        <TextInput label="Currency" required {...form.getInputProps('currency')} />
      </SimpleGrid>
      <TextInput
        label="Reference"
        description="Such as an invoice number. Each counts once."
        required
        {...form.getInputProps('reference')}
      />
    </ChangeForm>
  );
}
