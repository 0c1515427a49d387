import { Button } from '@mantine/core';
import type { ComponentType } from 'react';
import { createBrowserRouter, type RouteObject, useRouteError } from 'react-router';
import { errorMessage } from '../api/client';
import { useSession } from '../session/session';
import { SignIn } from '../session/sign-in';
import { LinkButton } from '../ui/links';
import { Page } from '../ui/page';
import { Empty } from '../ui/states';
import { Shell } from './shell';

/** Signing in leaves the address alone, so a shared link opens where it points. */
const Gate = () => (useSession() ? <Shell /> : <SignIn />);

const NotFound = () => (
  <Page title="Page not found">
    <Empty title="There is nothing at this address" action={<LinkButton to="/">Go to the overview</LinkButton>}>
      Check the link, or start again from the overview.
    </Empty>
  </Page>
);

function Crashed() {
  const error = useRouteError();
  return (
    <Page title="This page could not be shown">
      <Empty title={errorMessage(error)} action={<Button onClick={() => location.reload()}>Reload</Button>}>
        The server may have been upgraded since this tab was opened. Reloading keeps your drafts.
      </Empty>
    </Page>
  );
}

/** Each page is a separate chunk, loaded when it is first visited. */
const page = (path: string, load: () => Promise<{ default: ComponentType }>): RouteObject => ({
  path,
  lazy: async () => ({ Component: (await load()).default }),
  ErrorBoundary: Crashed,
});

export const router = createBrowserRouter(
  [
    {
      Component: Gate,
      HydrateFallback: () => null,
      ErrorBoundary: Crashed,
      children: [
        page('/', () => import('../overview/overview-page')),
        page('/setup', () => import('../setup/setup-page')),
        page('/service', () => import('../catalog/service-page')),
        page('/policies', () => import('../policies/policies-page')),
        // No policy's name starts with an underscore.
        page('/policies/_new', () => import('../policies/starters-page')),
        page('/policies/:name', () => import('../policies/policy-page')),
        page('/agents', () => import('../agents/agents-page')),
        page('/agents/view', () => import('../agents/agent-page')),
        page('/audit', () => import('../audit/audit-page')),
        page('/audit/:index', () => import('../audit/record-page')),
        page('/settings', () => import('../settings/settings-page')),
        { path: '*', Component: NotFound },
      ],
    },
  ],
  { basename: '/console' },
);
