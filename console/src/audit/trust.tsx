import { Group, Text } from '@mantine/core';
import type { Trust } from '../api/types';
import { FactList, Section } from '../ui/page';
import { StateBadge, Status, type Tone } from '../ui/status';

const INTEGRITY: Record<Trust['integrity'], string> = {
  verified: 'The message matches its checksum or signature.',
  mismatch: 'The message does not match its checksum or signature.',
  unverifiable: 'The message had no checksum or signature to check.',
};

const channels = (names: readonly string[], tone: Tone, note: string) => (
  <>
    <Group gap={4}>
      {names.map((name) => (
        <Status key={name} tone={tone}>
          {name}
        </Status>
      ))}
    </Group>
    <Text size="xs" c="dimmed" mt={2}>
      {note}
    </Text>
  </>
);

const forWhom = (principal: string | undefined): string => (principal ? `, for ${principal}` : '');

export const TrustSection = ({
  trust: { declared, declared_principal, verified, principal, attested, integrity },
}: {
  trust: Trust;
}) => (
  <Section title="Trust">
    <FactList
      of={{
        Declared: declared
          ? channels([declared], 'plain', `Claimed by the message${forWhom(declared_principal)}.`)
          : 'The message made no claim.',
        Verified: channels(verified, 'good', `Checked by the authority${forWhom(principal)}.`),
        Attested:
          attested && channels([attested.channel], 'info', `Checked by the enforcer${forWhom(attested.principal)}.`),
        Integrity: (
          <>
            <StateBadge is={integrity} />
            <Text size="xs" c="dimmed" mt={2}>
              {INTEGRITY[integrity]}
            </Text>
          </>
        ),
      }}
    />
  </Section>
);
