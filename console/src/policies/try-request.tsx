import {
  Button,
  Checkbox,
  Group,
  NativeSelect,
  NumberInput,
  SimpleGrid,
  Stack,
  Text,
  Textarea,
  TextInput,
} from '@mantine/core';
import { useForm } from '@mantine/form';
import { useDisclosure } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { TRUST_CHANNELS } from '../../../src/domain/terms/call';
import { client, dataOf, withPolicy } from '../api/client';
import { useIntentIds } from '../api/queries';
import type { Trial } from '../api/types';
import { AgentInput } from '../ui/id-input';
import { count, label, moneys, orUndefined } from '../ui/format';
import { objectIn } from '../ui/json';
import { To } from '../ui/links';
import { Empty, ErrorAlert, Loaded } from '../ui/states';
import { Timestamp } from '../ui/values';
import { Verdict } from '../ui/verdict';

interface TryProps {
  text: string;
  disabled: boolean;
  place: (pointer: string) => ReactNode;
}

export const TryRequest = (props: TryProps) => (
  <Loaded query={useIntentIds()}>
    {(intents) =>
      intents.length ? (
        <TrialForm {...props} intents={intents} />
      ) : (
        <Empty title="There is nothing to call yet">
          A request needs one of the <To path="/service">service’s intents</To>.
        </Empty>
      )
    }
  </Loaded>
);

function TrialForm({ text, disabled, place, intents }: TryProps & { intents: string[] }) {
  const [showsAll, { toggle }] = useDisclosure();
  const form = useForm({
    initialValues: {
      intent_uid: intents[0],
      agent_id: '',
      purpose: '',
      calls: 1,
      at: '',
      context: '',
      channel: '',
      signed: false,
    },
  });
  const trial = useMutation({
    async mutationFn({ policy, values }: { policy: string; values: typeof form.values }) {
      const request = {
        ...values,
        agent_id: orUndefined(values.agent_id),
        purpose: orUndefined(values.purpose),
        channel: orUndefined(values.channel),
        calls: values.calls || 1,
        at: values.at ? `${values.at}:00Z` : undefined,
        context: objectIn(values.context, 'The context'),
      };
      return dataOf(client.POST('/v1/trials', withPolicy(policy, request)));
    },
  });
  // Show a result only for the policy and request that are on screen.
  const isCurrent = JSON.stringify(trial.variables) === JSON.stringify({ policy: text, values: form.values });
  return (
    <form onSubmit={form.onSubmit((values) => trial.mutate({ policy: text, values }))}>
      <Stack gap="sm">
        <NativeSelect label="Intent" data={intents} {...form.getInputProps('intent_uid')} />
        <AgentInput label="Agent" placeholder="Any agent with a billing account" {...form.getInputProps('agent_id')} />
        <SimpleGrid cols={2} spacing="sm">
          <TextInput label="Purpose" placeholder="None" {...form.getInputProps('purpose')} />
          <NumberInput
            label="Calls in a row"
            min={1}
            allowDecimal={false}
            allowNegative={false}
            hideControls
            {...form.getInputProps('calls')}
          />
          {showsAll && <TextInput label="Time, in UTC" type="datetime-local" {...form.getInputProps('at')} />}
          {showsAll && (
            <NativeSelect
              label="Verified channel"
              data={[{ value: '', label: 'Only the token' }, ...TRUST_CHANNELS]}
              {...form.getInputProps('channel')}
            />
          )}
        </SimpleGrid>
        {showsAll && (
          <Textarea
            label="Context, as JSON"
            placeholder='{"spatial": "DE"}'
            rows={2}
            {...form.getInputProps('context')}
          />
        )}
        {showsAll && (
          <Checkbox label="The agent signs each call" {...form.getInputProps('signed', { type: 'checkbox' })} />
        )}
        <Group gap="xs">
          <Button type="submit" variant="light" disabled={disabled} loading={trial.isPending}>
            Try it
          </Button>
          <Button variant="subtle" color="gray" aria-expanded={showsAll} onClick={toggle}>
            {showsAll ? 'Fewer facts' : 'More facts'}
          </Button>
        </Group>
        {isCurrent && trial.error && <ErrorAlert error={trial.error} />}
        {isCurrent && trial.data && <Outcome trial={trial.data} place={place} />}
        <Text size="xs" c="dimmed">
          As if the agent had just signed these terms. Nothing is counted, charged or recorded.
        </Text>
      </Stack>
    </form>
  );
}

function Outcome({ trial, place }: { trial: Trial; place: TryProps['place'] }) {
  const { call, allowed, rule, charges, limits, duties } = trial;
  return (
    <Verdict {...trial} place={place}>
      {call > 1 && (
        <Text>{allowed ? `All ${count(call)} calls pass.` : `This is call ${count(call)}. Those before it pass.`}</Text>
      )}
      {rule && (
        <Text>
          By the permission {rule.name}. {place(rule.pointer)}
        </Text>
      )}
      {charges.length > 0 && (
        <Text>
          Charged {moneys(charges)}
          {call > 1 && ' for the last'}.
        </Text>
      )}
      {allowed &&
        limits.map(({ limit, remaining, reset_at }, at) => (
          <Text key={at}>
            {count(remaining)} of {count(limit)} calls left
            {reset_at && (
              <>
                {' '}
                until <Timestamp at={reset_at} />
              </>
            )}
            .
          </Text>
        ))}
      {allowed &&
        duties.map(({ action, pointer, due_at }, at) => (
          <Text key={at}>
            Owed: {label(action)}
            {due_at && (
              <>
                , by <Timestamp at={due_at} />
              </>
            )}
            . {place(pointer)}
          </Text>
        ))}
    </Verdict>
  );
}
