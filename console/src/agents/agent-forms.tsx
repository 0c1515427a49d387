import {
  Input,
  MultiSelect,
  NativeSelect,
  SimpleGrid,
  Stack,
  TagsInput,
  Text,
  Textarea,
  TextInput,
  type ButtonProps,
} from '@mantine/core';
import { useForm } from '@mantine/form';
import { client, dataOf } from '../api/client';
import { usePolicies } from '../api/queries';
import type { Agent, AgentTerms, Enrolment } from '../api/types';
import { ChangeButton, ChangeForm, type DialogFields as FormFields } from '../ui/dialog';
import { asOptions } from '../ui/format';
import { objectIn } from '../ui/json';
import { Notice } from '../ui/status';
import { Id } from '../ui/values';
import { keyIn, PUBLIC_KEY_FIELD } from './key';

type Method = NonNullable<AgentTerms['billing']>['method'];

const METHODS: Method[] = ['invoice', 'credit_card', 'stripe', 'paypal', 'other'];

/** The fields are named as the API's members are, so that its faults find them. */
const fieldsOf = (agent?: Agent) => ({
  policies: agent?.policies ?? ['default'],
  groups: agent?.groups ?? [],
  method: (agent?.billing?.method ?? '') as Method | '',
  account: agent?.billing?.id ?? '',
  amount: agent?.credit_limit?.amount ?? '',
  currency: agent?.credit_limit?.currency ?? 'USD',
  attributes: agent && Object.keys(agent.attributes).length ? JSON.stringify(agent.attributes) : '',
});
type DialogFields = ReturnType<typeof fieldsOf>;

const useAgentForm = (agent?: Agent) => useForm({ initialValues: fieldsOf(agent) });

const termsIn = ({ policies, groups, method, account, amount, currency, attributes }: DialogFields): AgentTerms => ({
  policies,
  groups,
  billing: method ? { method, id: account.trim() } : null,
  credit_limit: amount.trim() ? { amount: amount.trim(), currency: currency.trim().toUpperCase() } : null,
  attributes: objectIn(attributes, 'The attributes'),
});

function TermsFields({ form }: { form: ReturnType<typeof useAgentForm> }) {
  const published = usePolicies().data?.map(({ name }) => name) ?? [];
  return (
    <>
      <SimpleGrid cols={2}>
        <MultiSelect
          label="Policies it may sign"
          searchable
          data={[...new Set([...form.values.policies, ...published])]}
          {...form.getInputProps('policies')}
        />
        <TagsInput
          label="Groups"
          placeholder={form.values.groups.length ? undefined : 'None'}
          splitChars={[]}
          {...form.getInputProps('groups')}
        />
        <NativeSelect
          label="Billing"
          data={[{ value: '', label: 'None: free calls only' }, ...asOptions(METHODS)]}
          {...form.getInputProps('method')}
        />
        <TextInput
          label="Billing account"
          placeholder="Its id in your billing system"
          disabled={!form.values.method}
          required={!!form.values.method}
          {...form.getInputProps('account')}
        />
        <TextInput label="Credit limit" placeholder="No limit" inputMode="decimal" {...form.getInputProps('amount')} />
        <TextInput label="Currency" disabled={!form.values.amount} {...form.getInputProps('currency')} />
      </SimpleGrid>
      <Textarea
        label="Attributes, as JSON"
        description="Facts for policies, which no request can override."
        placeholder='{"spatial": "DE"}'
        rows={2}
        {...form.getInputProps('attributes')}
      />
    </>
  );
}

export const AddAgent = (button: ButtonProps) => (
  <ChangeButton label="Add an agent" title="Add an agent" wide {...button}>
    <AddForm />
  </ChangeButton>
);

function AddForm() {
  const identity = useForm({ initialValues: { agent_id: '', public_key: '' } });
  const form = useAgentForm();
  const both: FormFields = {
    values: { ...identity.values, ...form.values },
    setErrors: (errors) => {
      for (const part of [identity, form]) part.setErrors(errors);
    },
  };
  async function add() {
    const id = identity.values.agent_id.trim();
    // Check first: the PUT would replace an existing agent and end its tokens.
    const known = await dataOf(client.GET('/v1/agents', { params: { query: { search: id, after: id.slice(0, -1) } } }));
    if (known.items.some((agent) => agent.id === id))
      throw new Error('An agent has this id already. Open it to change it.');
    const public_key = keyIn(identity.values.public_key);
    return client.PUT('/v1/agents/{id}', { params: { path: { id } }, body: { ...termsIn(form.values), public_key } });
  }
  return (
    <ChangeForm action="Add the agent" submit={add} form={both} done="The agent is added. It can sign for a token now.">
      <TextInput label="Agent id" required data-autofocus {...identity.getInputProps('agent_id')} />
      <Textarea {...PUBLIC_KEY_FIELD} {...identity.getInputProps('public_key')} />
      <TermsFields form={form} />
    </ChangeForm>
  );
}

export function EditForm({ agent }: { agent: Agent }) {
  const form = useAgentForm(agent);
  async function save() {
    // A member that was not edited is not sent, or it would undo what somebody else has changed meanwhile.
    const shown = termsIn(form.getInitialValues());
    const edited = Object.entries(termsIn(form.values)).filter(
      ([name, value]) => JSON.stringify(value) !== JSON.stringify(shown[name as keyof AgentTerms]),
    );
    return client.PATCH('/v1/agents/{id}', { params: { path: { id: agent.id } }, body: Object.fromEntries(edited) });
  }
  return (
    <ChangeForm action="Save" form={form} done="The agent is saved." submit={save}>
      <TermsFields form={form} />
    </ChangeForm>
  );
}

export function ApproveForm({ enrolment: { agent_id, key_thumbprint } }: { enrolment: Enrolment }) {
  const form = useAgentForm();
  const approve = async () =>
    client.POST('/v1/enrolments/{key_thumbprint}/approval', {
      params: { path: { key_thumbprint } },
      body: { ...termsIn(form.values), agent_id },
    });
  return (
    <ChangeForm
      action="Approve this key"
      submit={approve}
      form={form}
      done={`${agent_id} is approved. It can sign for a token now.`}
    >
      <Notice tone="info">
        <Stack gap={4}>
          <Input.Label labelElement="div">The key’s fingerprint</Input.Label>
          <Id name="fingerprint">{key_thumbprint}</Id>
          <Text>
            Anyone can ask under any id. Compare this with the fingerprint that the agent’s operator gives you.
          </Text>
        </Stack>
      </Notice>
      <TermsFields form={form} />
    </ChangeForm>
  );
}
