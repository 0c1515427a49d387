import { Button } from '@mantine/core';
import { useRouteError } from 'react-router';
import { messageOf } from '../api/client';
import { LinkButton } from '../ui/links';
import { Page } from '../ui/page';
import { Empty } from '../ui/states';

export const NotFound = () => (
  <Page title="Page not found">
    <Empty title="There is nothing at this address" action={<LinkButton to="/">Go to the overview</LinkButton>}>
      Check the link, or start again from the overview.
    </Empty>
  </Page>
);

export function Crashed() {
  const error = useRouteError();
  return (
    <Page title="This page could not be shown">
      <Empty title={messageOf(error)} action={<Button onClick={() => location.reload()}>Reload</Button>}>
        The server may have been upgraded since this tab was opened. Reloading keeps your drafts.
      </Empty>
    </Page>
  );
}
