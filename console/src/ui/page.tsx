import { Anchor, Box, Group, Stack, Text, Title } from '@mantine/core';
import { IconChevronLeft } from '@tabler/icons-react';
import { Fragment, useEffect, useId, useRef, type ReactNode } from 'react';
import { Link, useLocation } from 'react-router';

interface PageProps {
  title: string;
  about?: ReactNode;
  badge?: ReactNode;
  back?: { to: string; label: string };
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, about, badge, back, actions, children }: PageProps) {
  const heading = useRef<HTMLHeadingElement>(null);
  const { pathname } = useLocation();
  // A page load would put a keyboard or a screen reader at the top. A change of route must do the same.
  useEffect(() => heading.current?.focus({ preventScroll: true }), [pathname]);
  return (
    <Stack gap="lg">
      <title>{`${title} · pat-authority`}</title>
      <Group justify="space-between" align="flex-end">
        <Box flex="1 1 280px" miw={0}>
          {back && (
            <Anchor
              component={Link}
              to={back.to}
              c="dimmed"
              display="inline-flex"
              mb={4}
              style={{ alignItems: 'center' }}
            >
              <IconChevronLeft size={14} aria-hidden /> {back.label}
            </Anchor>
          )}
          <Group gap="sm">
            <Title order={1} ref={heading} tabIndex={-1}>
              {title}
            </Title>
            {badge}
          </Group>
          {about && (
            <Text c="dimmed" mt={2}>
              {about}
            </Text>
          )}
        </Box>
        <Group gap="xs">{actions}</Group>
      </Group>
      {children}
    </Stack>
  );
}

export function Section({ title, about, actions, children }: Omit<PageProps, 'badge' | 'back'>) {
  const id = useId();
  return (
    <Stack component="section" className="card" aria-labelledby={id}>
      <Group justify="space-between" align="flex-start">
        <Box flex="1 1 160px" miw={0}>
          <Title order={2} id={id}>
            {title}
          </Title>
          {about && <Text c="dimmed">{about}</Text>}
        </Box>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  );
}

/** Labelled values. One that is undefined, null or false is left out. */
export const FactList = ({ of }: { of: Record<string, ReactNode> }) => (
  <dl className="facts">
    {Object.entries(of).map(
      ([name, value]) =>
        (value ?? false) !== false && (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ),
    )}
  </dl>
);

export const Figure = ({ name, note, children }: { name: string; note?: ReactNode; children: ReactNode }) => (
  <div role="group" aria-label={name}>
    <Text c="dimmed">{name}</Text>
    <div className="figure">{children}</div>
    {note && (
      <Text size="xs" c="dimmed">
        {note}
      </Text>
    )}
  </div>
);
