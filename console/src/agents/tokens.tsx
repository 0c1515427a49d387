import { client } from '../api/client';
import { byIndex, usePaged, useWhole } from '../api/paging';
import { useIsAdmin } from '../session/session';
import { QueryTable } from '../ui/data-table';
import { plural } from '../ui/format';
import { PolicyLink, RecordLink, TokenLink } from '../ui/links';
import { Section } from '../ui/page';
import { Empty } from '../ui/states';
import { StateBadge } from '../ui/status';
import { Timestamp } from '../ui/values';
import { RevokeButton } from './revoke';

export const useAgreements = (agent_id: string) =>
  useWhole(['agreements', agent_id], (paging) =>
    client.GET('/v1/agreements', { params: { query: { ...byIndex(paging), agent_id } } }),
  );

export function Agreements({ agent_id }: { agent_id: string }) {
  const query = useAgreements(agent_id);
  return (
    <Section title="Agreements" about="The terms that this agent has signed.">
      <QueryTable
        name="Agreements"
        query={{ ...query, data: query.data?.toReversed() }}
        keyOf={({ record }) => record}
        empty={
          <Empty title="It has signed nothing yet">
            The agent signs a policy at /pat/issue, which gives it its first token.
          </Empty>
        }
        columns={[
          { name: 'Policy', cell: ({ policy, version }) => <PolicyLink name={policy} version={version} /> },
          { name: 'Purpose', cell: ({ purpose }) => purpose ?? 'None stated' },
          { name: 'Signed', cell: ({ agreed_at }) => <Timestamp at={agreed_at} /> },
          { name: 'Status', cell: ({ status }) => <StateBadge is={status} /> },
          { name: 'Record', kind: 'number', cell: ({ record }) => <RecordLink index={record} /> },
        ]}
      />
    </Section>
  );
}

export function Tokens({ agent_id }: { agent_id: string }) {
  const isAdmin = useIsAdmin();
  const query = usePaged(
    ['tokens', agent_id],
    (paging) => client.GET('/v1/tokens', { params: { query: { ...byIndex(paging), agent_id, order: 'desc' } } }),
    { limit: 15 },
  );
  return (
    <Section
      title="Tokens"
      about="Newest first. Only their ids are kept."
      actions={
        !!query.data?.length && (
          <RevokeButton label="Revoke all" title={`Revoke all tokens of ${agent_id}`} subject={{ agent_id }}>
            The agent’s agreements end too. It may sign again unless you suspend it.
          </RevokeButton>
        )
      }
    >
      <QueryTable
        name="Tokens"
        query={query}
        keyOf={({ jti }) => jti}
        empty={
          <Empty title="No recent tokens">The agent gets one each time it signs. Older ones are in its records.</Empty>
        }
        columns={[
          { name: 'Token', cell: ({ jti }) => <TokenLink jti={jti} /> },
          { name: 'Under', cell: ({ policy, version }) => <PolicyLink name={policy} version={version} /> },
          {
            name: 'Scope',
            wideOnly: true,
            cell: ({ scope }) => (
              <span className="nowrap" title={scope.join('\n')}>
                {scope.includes('*:execute') ? 'Any intent' : plural(scope.length, 'intent')}
              </span>
            ),
          },
          { name: 'Expires', cell: ({ expires_at }) => <Timestamp at={expires_at} /> },
          { name: 'Status', cell: ({ status }) => <StateBadge is={status} /> },
          isAdmin && {
            name: 'Actions',
            kind: 'actions',
            cell: ({ jti, status }) =>
              status === 'active' && (
                <RevokeButton inRow label="Revoke" title={`Revoke the token ${jti}`} subject={{ jti }}>
                  Its whole chain of renewals ends with it.
                </RevokeButton>
              ),
          },
        ]}
      />
    </Section>
  );
}
