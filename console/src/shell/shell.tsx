import {
  ActionIcon,
  AppShell,
  Box,
  Burger,
  Button,
  Group,
  NavLink,
  Stack,
  Text,
  useComputedColorScheme,
  useMantineColorScheme,
} from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import {
  IconBook2,
  IconFileText,
  IconLayoutDashboard,
  IconListSearch,
  IconLogout,
  IconMoon,
  IconPlug,
  IconRobot,
  IconRocket,
  IconSettings,
  IconSun,
} from '@tabler/icons-react';
import { Outlet, NavLink as RouterLink, ScrollRestoration } from 'react-router';
import { useOverview } from '../api/queries';
import { signOut, useCaller, useIsAdmin } from '../session/session';
import { Status } from '../ui/status';
import { Brand } from './brand';

const SETUP = { to: '/setup', label: 'Get started', Icon: IconRocket };
const SECTIONS = [
  { to: '/', label: 'Overview', Icon: IconLayoutDashboard },
  { to: '/policies', label: 'Policies', Icon: IconFileText },
  { to: '/agents', label: 'Agents', Icon: IconRobot },
  { to: '/audit', label: 'Audit', Icon: IconListSearch },
  { to: '/service', label: 'Service', Icon: IconPlug },
  { to: '/settings', label: 'Settings', Icon: IconSettings },
];

export function Shell() {
  const [opened, { toggle, close }] = useDisclosure();
  const overview = useOverview().data;
  const isSettingUp = useIsAdmin() && overview?.setup.call_allowed === false;
  const waiting = overview?.awaiting_approval.count ?? 0;
  return (
    <AppShell
      header={{ height: { base: 56, md: 0 } }}
      navbar={{ width: 224, breakpoint: 'md', collapsed: { mobile: !opened } }}
      padding={{ base: 'lg', lg: 'xl' }}
    >
      <Button component="a" href="#content" className="skip-link">
        Skip to the content
      </Button>
      <AppShell.Header hiddenFrom="md">
        <Group h="100%" px="lg">
          <Burger opened={opened} onClick={toggle} size="sm" aria-label="Menu" aria-expanded={opened} />
          <Brand />
        </Group>
      </AppShell.Header>
      <AppShell.Navbar p="sm" aria-label="Sections" visibleFrom={opened ? undefined : 'md'}>
        <Box px="xs" pt="sm" pb="lg" visibleFrom="md">
          <Brand />
        </Box>
        <Stack gap={2} flex={1}>
          {(isSettingUp ? [SETUP, ...SECTIONS] : SECTIONS).map(({ to, label, Icon }) => (
            <NavLink
              key={to}
              component={RouterLink}
              to={to}
              end={to === '/'}
              onClick={close}
              className="nav-link"
              label={label}
              leftSection={<Icon size={18} stroke={1.75} aria-hidden />}
              rightSection={to === '/agents' && waiting > 0 && <Status tone="warn">{waiting} waiting</Status>}
            />
          ))}
        </Stack>
        <NavLink
          href="/docs"
          target="_blank"
          className="nav-link"
          label="API reference"
          leftSection={<IconBook2 size={18} stroke={1.75} aria-hidden />}
        />
        <Account />
      </AppShell.Navbar>
      <AppShell.Main id="content" tabIndex={-1}>
        <Box maw={1280} mx="auto">
          <Outlet />
        </Box>
      </AppShell.Main>
      <ScrollRestoration getKey={({ pathname }) => pathname} />
    </AppShell>
  );
}

function Account() {
  const { name, role } = useCaller();
  const { setColorScheme } = useMantineColorScheme({ keepTransitions: true });
  const other = useComputedColorScheme() === 'dark' ? 'light' : 'dark';
  return (
    <Group gap={4} wrap="nowrap" pl="sm" pt="sm" mt="xs" style={{ borderTop: '1px solid var(--line)' }}>
      <Box flex={1} miw={0}>
        <Text size="xs" fw={550} truncate title={name}>
          {name}
        </Text>
        <Text size="xs" c="dimmed">
          {role === 'admin' ? 'Administrator' : 'Auditor, read only'}
        </Text>
      </Box>
      <ActionIcon
        variant="subtle"
        color="gray"
        aria-label={`Switch to the ${other} theme`}
        onClick={() => setColorScheme(other)}
      >
        {other === 'dark' ? <IconMoon size={17} /> : <IconSun size={17} />}
      </ActionIcon>
      <ActionIcon variant="subtle" color="gray" aria-label="Sign out" title="Sign out" onClick={signOut}>
        <IconLogout size={17} />
      </ActionIcon>
    </Group>
  );
}
