import { NativeSelect, SimpleGrid, TagsInput, Text, TextInput, type ButtonProps } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useState } from 'react';
import { asText, client } from '../api/client';
import { useIntentIds, usePolicies } from '../api/queries';
import { FIRST_STARTER, StarterPicker, STARTERS } from '../policies/starter-picker';
import { ChangeButton, ChangeForm } from '../ui/dialog';
import { moneys } from '../ui/format';
import { RecordLink } from '../ui/links';
import { Loaded } from '../ui/states';
import { Verdict } from '../ui/verdict';
import { makeTestCall, type TestCall } from './test-call';

export const PublishStarter = (button: ButtonProps) => (
  <ChangeButton label="Choose a policy" title="Publish your default policy" wide {...button}>
    <StarterForm />
  </ChangeButton>
);

function StarterForm() {
  const [starter, setStarter] = useState(FIRST_STARTER);
  const publish = () =>
    client.PUT('/v1/policies/{name}', {
      params: { path: { name: 'default' } },
      ...asText(STARTERS.get(starter) ?? ''),
    });
  return (
    <ChangeForm action="Publish" submit={publish} done="The policy is published. Edit it under Policies.">
      <StarterPicker value={starter} onChange={setStarter} />
    </ChangeForm>
  );
}

export function TestCallButton(button: ButtonProps) {
  const [intents, policies] = [useIntentIds(), usePolicies()];
  return (
    <ChangeButton label="Make a test call" title="Make a test call" {...button}>
      <Loaded query={intents}>
        {(known) => (
          <Loaded query={policies}>{(published) => <TestCallForm intents={known} policies={published} />}</Loaded>
        )}
      </Loaded>
    </ChangeButton>
  );
}

function TestCallForm({ intents, policies }: { intents: string[]; policies: TestCall['policy'][] }) {
  const form = useForm({
    initialValues: { intent_uid: intents[0] ?? '', name: policies[0]?.name, purpose: '', groups: [] as string[] },
  });
  async function call() {
    const policy = policies.find(({ name }) => name === form.values.name);
    if (!policy) throw new Error('Publish a policy first.');
    return makeTestCall({ ...form.values, policy });
  }
  return (
    <ChangeForm
      action="Sign and call"
      submit={call}
      result={(answer) => (
        <Verdict {...answer}>
          {answer.charges.length > 0 && <Text>The test agent was charged {moneys(answer.charges)}.</Text>}
          {answer.record !== null && (
            <Text>
              See the decision and its proof in record <RecordLink index={answer.record} />.
            </Text>
          )}
        </Verdict>
      )}
    >
      <Text>
        This registers a test agent, signs the policy, gets a token and asks for one decision. All of it stays in the
        ledger. Your backend is not called, and the agent is then suspended.
      </Text>
      <NativeSelect label="Intent" data={intents} {...form.getInputProps('intent_uid')} />
      <NativeSelect label="Policy" data={policies.map(({ name }) => name)} {...form.getInputProps('name')} />
      <SimpleGrid cols={2}>
        <TextInput label="Purpose" placeholder="If the policy asks for one" {...form.getInputProps('purpose')} />
        <TagsInput label="Groups" placeholder="If it names one" {...form.getInputProps('groups')} />
      </SimpleGrid>
    </ChangeForm>
  );
}
