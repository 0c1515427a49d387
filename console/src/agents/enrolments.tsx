import { client } from '../api/client';
import { usePaged } from '../api/paging';
import { LIVE } from '../api/queries';
import { useIsAdmin } from '../session/session';
import { QueryTable } from '../ui/data-table';
import { ChangeButton, ChangeForm } from '../ui/dialog';
import { Section } from '../ui/page';
import { Timestamp } from '../ui/values';
import { ApproveForm } from './agent-forms';

/** Shows nothing while nobody waits. */
export function EnrolmentList() {
  const isAdmin = useIsAdmin();
  const query = usePaged(['enrolments'], (paging) => client.GET('/v1/enrolments', { params: { query: paging } }), {
    ...LIVE,
    limit: 10,
  });
  if (!query.error && !query.data?.length) return null;
  return (
    <Section title="Awaiting approval" about="Each has signed your terms with a key that you do not know yet.">
      <QueryTable
        name="Agents awaiting approval"
        query={query}
        keyOf={({ key_thumbprint }) => key_thumbprint}
        empty={null}
        columns={[
          { name: 'Agent', cell: ({ agent_id }) => <b>{agent_id}</b>, width: '24%' },
          { name: 'Key fingerprint', cell: ({ key_thumbprint }) => <span className="mono">{key_thumbprint}</span> },
          { name: 'Asked', cell: ({ requested_at }) => <Timestamp at={requested_at} /> },
          isAdmin && {
            name: 'Actions',
            kind: 'actions',
            cell: (enrolment) => (
              <>
                <ChangeButton inRow label="Reject" title={`Reject ${enrolment.agent_id}`}>
                  <ChangeForm
                    action="Reject"
                    danger
                    done="The request is rejected."
                    submit={() => client.DELETE('/v1/enrolments/{key_thumbprint}', { params: { path: enrolment } })}
                  >
                    The request is removed, and the agent gets no token. It can ask again.
                  </ChangeForm>
                </ChangeButton>
                <ChangeButton inRow wide variant="light" label="Approve" title={`Approve ${enrolment.agent_id}`}>
                  <ApproveForm enrolment={enrolment} />
                </ChangeButton>
              </>
            ),
          },
        ]}
      />
    </Section>
  );
}
