import { Stack, Tabs } from '@mantine/core';
import { Navigate, useSearchParams } from 'react-router';
import { api, client } from '../api/client';
import type { Agent } from '../api/types';
import { ChangeButton, ChangeForm } from '../ui/dialog';
import { label } from '../ui/format';
import { auditPath, LinkButton } from '../ui/links';
import { Page } from '../ui/page';
import { Loaded } from '../ui/states';
import { Notice, StateBadge } from '../ui/status';
import { useUrlChoice } from '../ui/url-state';
import { Adherence } from './adherence';
import { DutyList } from './duties';
import { IssueForm } from './issue-form';
import { StatementOf } from './statement';
import { AgentSummary } from './summary';
import { Agreements, Tokens } from './tokens';

const TABS = ['summary', 'tokens', 'statement', 'duties', 'report'] as const;

export default function AgentPage() {
  const [params] = useSearchParams();
  const id = params.get('id');
  return id ? <AgentView id={id} /> : <Navigate to="/agents" replace />;
}

function AgentView({ id }: { id: string }) {
  const [tab, setTab] = useUrlChoice('tab', TABS);
  const query = api.useQuery('get', '/v1/agents/{id}', { params: { path: { id } } });
  const { data } = query;
  return (
    <Page
      title={id}
      back={{ to: '/agents', label: 'Agents' }}
      badge={data && <StateBadge is={data.status} />}
      actions={data && <Actions agent={data} />}
    >
      <Loaded query={query}>
        {(agent) => (
          <>
            {agent.key_revoked && (
              <Notice tone="warn" title="This agent’s key is revoked">
                It gets no token until an administrator gives it a new key.
              </Notice>
            )}
            <Tabs value={tab} onChange={setTab} keepMounted={false}>
              <Tabs.List mb="lg">
                {TABS.map((name) => (
                  <Tabs.Tab key={name} value={name}>
                    {label(name)}
                  </Tabs.Tab>
                ))}
              </Tabs.List>
              <Tabs.Panel value="summary">
                <AgentSummary agent={agent} />
              </Tabs.Panel>
              <Tabs.Panel value="tokens">
                <Stack gap="lg">
                  <Agreements agent_id={id} />
                  <Tokens agent_id={id} />
                </Stack>
              </Tabs.Panel>
              <Tabs.Panel value="statement">
                <StatementOf agent_id={id} />
              </Tabs.Panel>
              <Tabs.Panel value="duties">
                <DutyList agent_id={id} />
              </Tabs.Panel>
              <Tabs.Panel value="report">
                <Adherence agent_id={id} />
              </Tabs.Panel>
            </Tabs>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ agent: { id, status } }: { agent: Agent }) {
  const isActive = status === 'active';
  const verb = isActive ? 'Suspend' : 'Reinstate';
  const change = () =>
    client.PATCH('/v1/agents/{id}', { params: { path: { id } }, body: { status: isActive ? 'suspended' : 'active' } });
  return (
    <>
      <LinkButton variant="default" to={auditPath({ agent_id: id })}>
        Records
      </LinkButton>
      <ChangeButton label={verb} title={`${verb} ${id}`}>
        <ChangeForm
          action={verb}
          danger={isActive}
          submit={change}
          done={`The agent is ${isActive ? 'suspended' : 'active again'}.`}
        >
          {isActive
            ? 'Its calls are denied from the next one, and it gets no new token. You can reinstate it later.'
            : 'It can call and get tokens again.'}
        </ChangeForm>
      </ChangeButton>
      {isActive && (
        <ChangeButton label="Issue a token" title={`Issue a token to ${id}`} variant="filled">
          <IssueForm id={id} />
        </ChangeButton>
      )}
    </>
  );
}
