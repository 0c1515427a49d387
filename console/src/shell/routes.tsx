import type { ComponentType } from 'react';
import { createBrowserRouter, type RouteObject } from 'react-router';
import { Gate } from '../session/gate';
import { Crashed, NotFound } from './dead-ends';

/** Each page is its own download. */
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
