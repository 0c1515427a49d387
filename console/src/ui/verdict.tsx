import { Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { REFUSALS } from '../../../src/lib/refusal';
import { Notice } from './status';
import { Prose } from './values';

export const titleOfCode = (code: string | null | undefined): string =>
  Object.values(REFUSALS).find(({ uim }) => uim === code)?.title ?? 'Denied';

interface VerdictProps {
  allowed: boolean;
  code?: string | null;
  reasons?: { message: string; pointer?: string }[];
  /** Shows where in the policy a reason points. */
  place?: (pointer: string) => ReactNode;
  children?: ReactNode;
}

export const Verdict = ({ allowed, code, reasons = [], place, children }: VerdictProps) => (
  <Notice
    tone={allowed ? 'good' : 'bad'}
    title={
      allowed ? (
        'Allowed'
      ) : (
        <>
          Denied. {titleOfCode(code)} <span className="nowrap">({code})</span>
        </>
      )
    }
  >
    <Stack gap={4}>
      {reasons.map(({ message, pointer }, at) => (
        <Text key={at}>
          <Prose>{message}</Prose> {pointer && place?.(pointer)}
        </Text>
      ))}
      {children}
    </Stack>
  </Notice>
);
