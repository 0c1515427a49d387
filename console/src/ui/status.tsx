import { Box, Text } from '@mantine/core';
import { IconAlertCircle, IconAlertTriangle, IconCircleCheck, IconInfoCircle } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { label } from './format';

export type Tone = 'good' | 'bad' | 'warn' | 'info' | 'plain';

const ICONS = {
  good: IconCircleCheck,
  bad: IconAlertCircle,
  warn: IconAlertTriangle,
  info: IconInfoCircle,
  plain: IconInfoCircle,
};

const TONES: Partial<Record<string, Tone>> = {
  active: 'good',
  allowed: 'good',
  fulfilled: 'good',
  signing: 'good',
  standing: 'good',
  verified: 'good',
  denied: 'bad',
  mismatch: 'bad',
  revoked: 'bad',
  violated: 'bad',
  withdrawn: 'bad',
  pending: 'warn',
  suspended: 'warn',
};

export const Status = ({ tone = 'plain', children }: { tone?: Tone; children: ReactNode }) => (
  <span className="status" data-tone={tone}>
    {children}
  </span>
);

/** One of the API's words for a state, in its colour. */
export const StateBadge = ({ is }: { is: string }) => <Status tone={TONES[is]}>{label(is)}</Status>;

export function Notice({ tone, title, children }: { tone: Tone; title?: ReactNode; children?: ReactNode }) {
  const Icon = ICONS[tone];
  return (
    <div className="notice" data-tone={tone} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon size={18} aria-hidden />
      <Box flex={1} miw={0}>
        {title && <Text fw={600}>{title}</Text>}
        {children}
      </Box>
    </div>
  );
}
