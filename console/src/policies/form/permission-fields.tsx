import {
  Button,
  Checkbox,
  CloseButton,
  Group,
  Input,
  MultiSelect,
  NativeSelect,
  NumberInput,
  SimpleGrid,
  Stack,
  TagsInput,
  Text,
  TextInput,
} from '@mantine/core';
import { useIntentIds } from '../../api/queries';
import { plural } from '../../ui/format';
import type { JsonObject } from '../../ui/json';
import {
  firstDay,
  INTERVALS,
  lastDay,
  limits,
  namesIn,
  price,
  purposes,
  UNITS,
  unshownIn,
  withList,
  type FormLimit,
  type FormPrice,
} from './usual-terms';

const IN_JSON = 'Set in the JSON';
const WINDOWS = [
  ...UNITS.map((value) => ({ value, label: `calls each ${value}` })),
  { value: '', label: 'calls in all' },
];

interface FieldsProps {
  policy: JsonObject;
  permission: JsonObject;
  onChange: (permission: JsonObject) => void;
}

export function PermissionFields({ policy, permission, onChange }: FieldsProps) {
  const intents = useIntentIds().data ?? [];
  const names = (key: 'assignee' | 'target', any: string) => {
    const value = namesIn(policy, permission, key);
    return {
      value: value ?? [],
      disabled: !value,
      placeholder: value ? (value.length ? undefined : any) : IN_JSON,
      onChange: (next: string[]) => onChange(withList(permission, key, next)),
    };
  };
  const targets = names('target', 'Every intent');
  const allowed = purposes.read(permission);
  const unshown = unshownIn(permission);
  return (
    <Stack>
      <TagsInput
        label="Who"
        description="Agent ids or groups. Press Enter after each."
        splitChars={[]}
        {...names('assignee', 'Every agent')}
      />
      <MultiSelect
        label="Which intents"
        searchable
        limit={50}
        nothingFoundMessage="No such intent"
        data={[...new Set([...targets.value, ...intents])]}
        {...targets}
      />
      <LimitFields value={limits.read(permission)} onChange={(next) => onChange(limits.write(permission, next))} />
      <PriceFields value={price.read(permission)} onChange={(next) => onChange(price.write(permission, next))} />
      <TagsInput
        label="Purposes"
        description="The agent names one of these when it signs."
        placeholder={allowed.length ? undefined : 'Any purpose'}
        value={allowed}
        onChange={(next) => onChange(purposes.write(permission, next))}
      />
      <SimpleGrid cols={2}>
        {Object.entries({ 'First day': firstDay, 'Last day': lastDay }).map(([label, term]) => (
          <TextInput
            key={label}
            type="date"
            max="9999-12-31"
            label={label}
            value={term.read(permission)}
            onChange={(event) => onChange(term.write(permission, event.target.value))}
          />
        ))}
      </SimpleGrid>
      {unshown > 0 && (
        <Text c="dimmed">
          This permission has {plural(unshown, 'more condition or duty', 'more conditions or duties')}, kept as written
          and edited as JSON.
        </Text>
      )}
    </Stack>
  );
}

function LimitFields({ value, onChange }: { value: FormLimit[]; onChange: (value: FormLimit[]) => void }) {
  return (
    <Stack gap={6} role="group" aria-label="Limits" align="flex-start">
      <Input.Label labelElement="div">Limits</Input.Label>
      {value.map((limit, at) => (
        <Group key={at} gap="xs" wrap="nowrap">
          <NumberInput
            aria-label={`Limit ${at + 1}`}
            w={130}
            hideControls
            allowDecimal={false}
            allowNegative={false}
            thousandSeparator=","
            value={limit.calls}
            onChange={(calls) => onChange(value.with(at, { ...limit, calls }))}
          />
          <NativeSelect
            aria-label={`Window of limit ${at + 1}`}
            data={WINDOWS}
            value={limit.unit}
            onChange={(event) => onChange(value.with(at, { ...limit, unit: event.target.value }))}
          />
          <CloseButton aria-label={`Remove limit ${at + 1}`} onClick={() => onChange(value.toSpliced(at, 1))} />
        </Group>
      ))}
      <Button size="compact-sm" variant="default" onClick={() => onChange([...value, { calls: 1000, unit: 'day' }])}>
        Add a limit
      </Button>
    </Stack>
  );
}

function PriceFields({
  value,
  onChange,
}: {
  value: FormPrice | undefined;
  onChange: (value: FormPrice | undefined) => void;
}) {
  return (
    <Stack gap={6}>
      <Checkbox
        label="Charge a price"
        checked={!!value}
        onChange={(event) =>
          onChange(event.target.checked ? { amount: '0.01', currency: 'USD', interval: '' } : undefined)
        }
      />
      {value && (
        <Group gap="xs" wrap="nowrap">
          <TextInput
            aria-label="Price"
            w={130}
            inputMode="decimal"
            value={value.amount}
            onChange={(event) => onChange({ ...value, amount: event.target.value.trim() })}
          />
          <TextInput
            aria-label="Currency"
            w={72}
            value={value.currency}
            onChange={(event) => onChange({ ...value, currency: event.target.value.toUpperCase() })}
          />
          <NativeSelect
            aria-label="How often it is charged"
            data={Object.entries(INTERVALS).map(([interval, label]) => ({ value: interval, label }))}
            value={value.interval}
            onChange={(event) => onChange({ ...value, interval: event.target.value })}
          />
        </Group>
      )}
    </Stack>
  );
}
