import { Box, Button, Skeleton, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { errorMessage } from '../api/client';
import { Notice } from './status';
import { Prose } from './values';

export interface Loadable<Data> {
  data: Data | undefined;
  error: unknown;
  refetch: () => unknown;
}

const Loading = () => (
  <Stack gap="sm" role="status" aria-label="Loading" aria-busy>
    {['60%', '90%', '75%'].map((width) => (
      <Skeleton key={width} h={16} w={width} />
    ))}
  </Stack>
);

export const ErrorAlert = ({ error, retry }: { error: unknown; retry?: () => unknown }) => (
  <Notice tone="bad">
    <Prose>{errorMessage(error)}</Prose>
    {retry && (
      <Box mt="xs">
        <Button size="xs" variant="default" onClick={() => void retry()}>
          Try again
        </Button>
      </Box>
    )}
  </Notice>
);

/** What was loaded stays in view when a refresh fails, beneath the reason. */
export function Loaded<Data>({ query, children }: { query: Loadable<Data>; children: (data: Data) => ReactNode }) {
  const { data, error, refetch } = query;
  return (
    <>
      {error ? <ErrorAlert error={error} retry={refetch} /> : data === undefined && <Loading />}
      {data !== undefined && children(data)}
    </>
  );
}

export const Empty = ({ title, action, children }: { title: string; action?: ReactNode; children: ReactNode }) => (
  <Stack align="center" gap={4} py="xl" ta="center">
    <Text fw={600}>{title}</Text>
    <Text c="dimmed" maw={440}>
      {children}
    </Text>
    {action && <Box mt="sm">{action}</Box>}
  </Stack>
);
