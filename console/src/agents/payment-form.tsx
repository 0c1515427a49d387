import { SimpleGrid, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { client, dataOf } from '../api/client';
import { useUsage } from '../api/queries';
import type { Usage } from '../api/types';
import { ChangeForm } from '../ui/dialog';
import { money } from '../ui/format';
import { Loaded } from '../ui/states';
import { Notice } from '../ui/status';

/** A payment cannot be taken back, so where the currency is in doubt none is suggested. */
function currencyOf({ balances }: Usage): string {
  const [owed, ...others] = balances.filter(({ amount }) => Number(amount) > 0);
  return owed && !others.length ? owed.currency : '';
}

export const PaymentForm = ({ id }: { id: string }) => (
  <Loaded query={useUsage(id)}>{(usage) => <Payment id={id} currency={currencyOf(usage)} />}</Loaded>
);

function Payment({ id, currency }: { id: string; currency: string }) {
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
