import { Group, Stack, Text, Title, VisuallyHidden } from '@mantine/core';
import { IconCheck } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { Navigate } from 'react-router';
import { AddAgent } from '../agents/agent-forms';
import { EnrolmentList } from '../agents/enrolments';
import { useOverview } from '../api/queries';
import type { Overview } from '../api/types';
import { ImportIntents } from '../catalog/import-form';
import { AddIntent } from '../catalog/intent-form';
import { DescribeService, useService } from '../catalog/service-form';
import { useIsAdmin } from '../session/session';
import { plural } from '../ui/format';
import { LinkButton, To } from '../ui/links';
import { Page } from '../ui/page';
import { Loaded } from '../ui/states';
import { stepsDone } from './progress';
import { PublishStarter, TestCallButton } from './setup-forms';

export default function SetupPage() {
  const query = useOverview();
  if (!useIsAdmin()) return <Navigate to="/" replace />;
  return (
    <Page title="Get started" about="Five steps from nothing to a first allowed call. You can change all of it later.">
      <Loaded query={query}>{({ setup }) => <Steps setup={setup} />}</Loaded>
      <EnrolmentList />
    </Page>
  );
}

function Steps({ setup }: Pick<Overview, 'setup'>) {
  const { intents, policies, agents, call_allowed } = setup;
  const service = useService().data;
  const done = stepsDone(setup);
  const next = done.indexOf(false);
  const variantOf = (step: number) => (step === next ? 'filled' : 'default');
  const steps: { title: string; about: ReactNode; actions: ReactNode }[] = [
    {
      title: 'Describe the service',
      about: service
        ? `Agents will find it as ${service['service-info'].name}.`
        : 'Its name and URL, which agents read first.',
      actions: service !== undefined && <DescribeService service={service} variant={variantOf(0)} />,
    },
    {
      title: 'Add intents',
      about: intents ? (
        <>
          The service has <To path="/service">{plural(intents, 'intent')}</To>.
        </>
      ) : (
        'What agents can ask for. Add one, or import an OpenAPI document.'
      ),
      actions: (
        <>
          <AddIntent variant={variantOf(1)} />
          <ImportIntents />
        </>
      ),
    },
    {
      title: 'Publish a policy',
      about: policies ? (
        <>
          You have published <To path="/policies">{plural(policies, 'policy', 'policies')}</To>.
        </>
      ) : (
        'The terms that agents sign: limits, prices and purposes.'
      ),
      actions: !policies && <PublishStarter variant={variantOf(2)} />,
    },
    {
      title: 'Add an agent',
      about: agents ? (
        <>
          You have <To path="/agents">{plural(agents, 'agent')}</To>.
        </>
      ) : (
        'Register its public key, or approve it here once it has signed. With no agent at hand, go on to the test call.'
      ),
      actions: <AddAgent variant={variantOf(3)} />,
    },
    {
      title: 'Make a first call',
      about: call_allowed
        ? 'A call was allowed, counted and recorded. You are set up.'
        : 'A test agent in this browser can sign your terms and make a real call.',
      actions: (
        <>
          <TestCallButton variant={variantOf(4)} disabled={!intents || !policies} />
          {call_allowed && <LinkButton to="/">Go to the overview</LinkButton>}
        </>
      ),
    },
  ];
  return (
    <div className="card">
      {steps.map(({ title, about, actions }, at) => (
        <section key={title} className="step" aria-label={title}>
          <span className="step-mark" data-tone={done[at] ? 'good' : at === next ? 'info' : 'plain'}>
            {done[at] ? (
              <>
                <IconCheck size={16} aria-hidden />
                <VisuallyHidden>Done</VisuallyHidden>
              </>
            ) : (
              at + 1
            )}
          </span>
          <Group justify="space-between" align="flex-start">
            <Stack gap={2} pt={3} flex="1 1 260px">
              <Title order={2}>{title}</Title>
              <Text c="dimmed">{about}</Text>
            </Stack>
            <Group gap="xs">{actions}</Group>
          </Group>
        </section>
      ))}
    </div>
  );
}
