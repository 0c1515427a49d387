import { Button, Grid, NavLink, Stack } from '@mantine/core';
import { Link, useSearchParams } from 'react-router';
import { RevokeButton } from '../agents/revoke';
import { client } from '../api/client';
import { byIndex, usePaged, useWhole } from '../api/paging';
import { useVersion } from '../api/queries';
import type { Policy } from '../api/types';
import { useIsAdmin } from '../session/session';
import { QueryTable } from '../ui/data-table';
import { Download } from '../ui/download';
import { count, day, plural } from '../ui/format';
import { AgentLink, RecordLink } from '../ui/links';
import { FactList, Section } from '../ui/page';
import { Empty, Loaded } from '../ui/states';
import { Status } from '../ui/status';
import { Id, Sentences, Timestamp } from '../ui/values';
import { Changes } from './changes';

interface HistoryProps {
  policy: Policy;
  /** Absent while there is a draft that it would overwrite. */
  onRestore?: (text: string) => void;
}

export function History({ policy, onRestore }: HistoryProps) {
  const { name } = policy;
  const [params] = useSearchParams();
  const chosen = Number(params.get('version') ?? policy.version);
  const versions = useWhole(['versions', name], (paging) =>
    client.GET('/v1/policies/{name}/versions', { params: { path: { name }, query: byIndex(paging) } }),
  );
  const detail = useVersion(name, chosen);
  const canRestore = useIsAdmin() && chosen !== policy.version && onRestore;
  return (
    <Grid gap="lg">
      <Grid.Col span={{ base: 12, sm: 4, lg: 3 }}>
        <Stack component="nav" aria-label="Versions" className="card" p="xs" gap={2}>
          <Loaded query={versions}>
            {(all) =>
              all
                .toReversed()
                .map(({ version, published_at, agents }) => (
                  <NavLink
                    key={version}
                    component={Link}
                    to={`?tab=history&version=${version}`}
                    replace
                    className="nav-link"
                    aria-current={version === chosen ? 'page' : undefined}
                    label={`Version ${version}`}
                    description={`${day(published_at)} · ${plural(agents, 'agent')}`}
                    rightSection={version === policy.version_in_effect && <Status tone="good">Current</Status>}
                  />
                ))
            }
          </Loaded>
        </Stack>
      </Grid.Col>
      <Grid.Col span={{ base: 12, sm: 8, lg: 9 }}>
        <Loaded query={detail}>
          {(shown) => (
            <Stack gap="lg">
              <Section
                title={`Version ${chosen}`}
                actions={
                  <>
                    {canRestore && (
                      <Button variant="default" size="xs" onClick={() => onRestore(shown.text)}>
                        Start a draft from this
                      </Button>
                    )}
                    <Download size="xs" fileName={`${name}-${chosen}.json`} content={() => shown.text}>
                      JSON
                    </Download>
                  </>
                }
              >
                <Sentences of={shown.summary} />
                <FactList
                  of={{
                    Published: (
                      <>
                        <Timestamp at={shown.published_at} />, in record <RecordLink index={shown.record} />
                      </>
                    ),
                    Digest: <Id name="digest">{shown.digest}</Id>,
                  }}
                />
              </Section>
              <Signatories name={name} version={chosen} />
              {chosen > 1 && <SincePrevious name={name} after={shown} />}
            </Stack>
          )}
        </Loaded>
      </Grid.Col>
    </Grid>
  );
}

const SincePrevious = ({ name, after }: { name: string; after: Pick<Policy, 'version' | 'text' | 'summary'> }) => (
  <Section title={`Changes from version ${after.version - 1}`}>
    <Loaded query={useVersion(name, after.version - 1)}>{(before) => <Changes before={before} after={after} />}</Loaded>
  </Section>
);

function Signatories(path: { name: string; version: number }) {
  const { name, version } = path;
  const query = usePaged(['signatories', path], (paging) =>
    client.GET('/v1/policies/{name}/versions/{version}/agents', { params: { path, query: paging } }),
  );
  return (
    <Section
      title="Agents bound to it"
      actions={
        !!query.data?.length && (
          <RevokeButton
            label="Revoke this version"
            size="xs"
            title={`Revoke version ${version} of ${name}`}
            subject={{ policy: name, version }}
          >
            Every agreement to this version ends too. Its agents must sign again.
          </RevokeButton>
        )
      }
    >
      <QueryTable
        name="Agents bound to this version"
        query={query}
        keyOf={({ agent_id }) => agent_id}
        empty={
          <Empty title="Nobody is bound to this version">
            An agent is bound once it signs, until its agreement is revoked.
          </Empty>
        }
        columns={[
          { name: 'Agent', cell: ({ agent_id }) => <AgentLink id={agent_id} /> },
          { name: 'Signed', cell: ({ agreed_at }) => <Timestamp at={agreed_at} /> },
          { name: 'Agreement', cell: ({ record }) => <RecordLink index={record} />, wideOnly: true },
          { name: 'Live tokens', kind: 'number', cell: ({ live_tokens }) => count(live_tokens) },
        ]}
      />
    </Section>
  );
}
