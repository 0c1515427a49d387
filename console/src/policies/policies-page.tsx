import { Group, SimpleGrid, Stack, Text, Title } from '@mantine/core';
import { useIntersection } from '@mantine/hooks';
import { useState } from 'react';
import { usePolicies, useVersion } from '../api/queries';
import { useIsAdmin } from '../session/session';
import { plural } from '../ui/format';
import { LinkButton, PolicyLink } from '../ui/links';
import { Page } from '../ui/page';
import { Empty, Loaded } from '../ui/states';
import { Notice, Status } from '../ui/status';
import { Sentences, Timestamp } from '../ui/values';
import { draftNames } from './drafts';

const SENTENCES_SHOWN = 3;

export default function PoliciesPage() {
  const query = usePolicies();
  const isAdmin = useIsAdmin();
  const create = isAdmin && <LinkButton to="/policies/_new">New policy</LinkButton>;
  return (
    <Page
      title="Policies"
      about="The terms that agents sign. Each call is decided by the version that its agent signed."
      actions={!!query.data?.length && create}
    >
      {isAdmin &&
        draftNames().map((name) => (
          <Notice key={name} tone="info">
            This tab holds an unpublished draft of <PolicyLink name={name} />.
          </Notice>
        ))}
      <Loaded query={query}>
        {(policies) =>
          policies.length ? (
            <SimpleGrid cols={{ base: 1, sm: 2 }} spacing="lg">
              {policies.map(({ name, version, public: isPublic }) => (
                <PolicyCard key={name} {...{ name, version, isPublic }} />
              ))}
            </SimpleGrid>
          ) : (
            <div className="card">
              <Empty title="No policy is published" action={create}>
                Agents get no token until an administrator publishes terms for them to sign.
              </Empty>
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

function PolicyCard({ name, version, isPublic }: { name: string; version: number; isPublic: boolean }) {
  // Among hundreds of policies, only those scrolled to are fetched.
  const { ref, entry } = useIntersection({ rootMargin: '400px' });
  const [wasSeen, setSeen] = useState(false);
  if (entry?.isIntersecting && !wasSeen) setSeen(true);
  return (
    <Stack ref={ref} className="card" gap="sm" mih={140} component="article">
      <Group gap="xs">
        <Title order={2} flex={1}>
          <PolicyLink name={name} />
        </Title>
        {isPublic && <Status tone="info">Public</Status>}
        <Status>Version {version}</Status>
      </Group>
      {wasSeen && <Gist name={name} version={version} />}
    </Stack>
  );
}

const Gist = ({ name, version }: { name: string; version: number }) => (
  <Loaded query={useVersion(name, version)}>
    {({ summary, published_at }) => (
      <>
        <Sentences of={summary.slice(0, SENTENCES_SHOWN)} />
        <Text size="xs" c="dimmed" mt="auto">
          {summary.length > SENTENCES_SHOWN && `${plural(summary.length - SENTENCES_SHOWN, 'more sentence')} · `}
          Published <Timestamp at={published_at} />
        </Text>
      </>
    )}
  </Loaded>
);
