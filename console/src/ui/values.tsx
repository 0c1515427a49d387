import { ActionIcon, Button, Code, CopyButton, Group, List, Progress, Stack, Text } from '@mantine/core';
import { IconCheck, IconCopy } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { minute, second } from './format';
import { Notice } from './status';

export const Timestamp = ({ at, exact }: { at: string; exact?: boolean }) => (
  <time dateTime={at} title={at} className="nowrap">
    {(exact ? second : minute)(at)} UTC
  </time>
);

/** The server's messages quote names in backticks. */
export const Prose = ({ children }: { children: string }) =>
  children.split(/`([^`]*)`/).map((part, at) => (at % 2 ? <Code key={at}>{part}</Code> : part));

// Browsers offer the clipboard only over HTTPS or on localhost. Elsewhere the text can still be selected.
const CAN_COPY = isSecureContext;

/** An id or a digest, whole. */
export const Id = ({ name, children }: { name: string; children: string }) => (
  <Group gap={4} wrap="nowrap" align="flex-start">
    <span className="mono">{children}</span>
    {CAN_COPY && (
      <CopyButton value={children}>
        {({ copied, copy }) => (
          <ActionIcon variant="subtle" color="gray" size="sm" aria-label={`Copy the ${name}`} onClick={copy}>
            {copied ? <IconCheck size={14} /> : <IconCopy size={14} />}
          </ActionIcon>
        )}
      </CopyButton>
    )}
  </Group>
);

export const Secret = ({ name, children }: { name: string; children: string }) => (
  <Stack gap="sm">
    <Notice tone="warn" title={`Copy this ${name} now`}>
      It is shown only this once.
    </Notice>
    <Code
      block
      role="textbox"
      aria-readonly
      aria-label={`The new ${name}`}
      tabIndex={0}
      data-autofocus
      style={{ userSelect: 'all' }}
    >
      {children}
    </Code>
    {CAN_COPY && (
      <CopyButton value={children}>
        {({ copied, copy }) => (
          <Button autoFocus onClick={copy}>
            {copied ? 'Copied' : `Copy the ${name}`}
          </Button>
        )}
      </CopyButton>
    )}
  </Stack>
);

export const Sentences = ({ of }: { of: string[] }) => (
  <List size="sm" spacing={6}>
    {of.map((sentence, at) => (
      <List.Item key={at}>
        <Prose>{sentence}</Prose>
      </List.Item>
    ))}
  </List>
);

interface MeterProps {
  name: ReactNode;
  value: ReactNode;
  /** `fraction` is from 0 to 1. */
  parts: { fraction: number; color: string }[];
}

/** A decorative bar for the number beside it. */
export const Meter = ({ name, value, parts }: MeterProps) => (
  <Stack gap={4}>
    <Group justify="space-between" wrap="nowrap" align="flex-start">
      <div>{name}</div>
      <Text c="dimmed" className="nowrap">
        {value}
      </Text>
    </Group>
    <Progress.Root size={6} bg="var(--wash)" aria-hidden>
      {parts.map(({ fraction, color }) => (
        <Progress.Section key={color} value={100 * fraction} color={color} />
      ))}
    </Progress.Root>
  </Stack>
);
