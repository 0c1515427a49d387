import { Anchor, Button, type ButtonProps } from '@mantine/core';
import type { ReactNode } from 'react';
import { createSearchParams, Link } from 'react-router';

/** An agent's id can hold any printable character, which a query carries safely and a path does not. */
const agentPath = (id: string, tab?: string) =>
  `/agents/view?${createSearchParams({ id, ...(tab && { tab }) }).toString()}`;

export const auditPath = (filters: Record<string, string>) => `/audit?${createSearchParams(filters).toString()}`;

export const To = ({ path, children }: { path: string; children: ReactNode }) => (
  <Anchor component={Link} to={path}>
    {children}
  </Anchor>
);

export const AgentLink = ({ id, tab }: { id: string; tab?: string }) => <To path={agentPath(id, tab)}>{id}</To>;

export const RecordLink = ({ index }: { index: number }) => (
  <span className="nowrap">
    <To path={`/audit/${index}`}>#{index}</To>
  </span>
);

export const TokenLink = ({ jti }: { jti: string }) => (
  <span className="mono">
    <To path={auditPath({ jti })}>{jti}</To>
  </span>
);

export const PolicyLink = ({ name, version }: { name: string; version?: number }) =>
  version ? (
    <To path={`/policies/${name}?tab=history&version=${version}`}>
      {name}, version {version}
    </To>
  ) : (
    <To path={`/policies/${name}`}>{name}</To>
  );

export const LinkButton = (props: ButtonProps & { to: string }) => <Button component={Link} {...props} />;
