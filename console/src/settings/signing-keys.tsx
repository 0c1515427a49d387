import { api, client } from '../api/client';
import { useIsAdmin } from '../session/session';
import { QueryTable } from '../ui/data-table';
import { ChangeButton, ChangeForm } from '../ui/dialog';
import { label } from '../ui/format';
import { Section } from '../ui/page';
import { StateBadge } from '../ui/status';
import { Timestamp } from '../ui/values';

export function SigningKeysSection() {
  const isAdmin = useIsAdmin();
  const query = api.useQuery('get', '/v1/signing-keys', undefined, { select: ({ items }) => items.toReversed() });
  const rotate = (
    <ChangeButton label="Rotate the token key" title="Rotate the token key">
      <ChangeForm
        action="Rotate"
        done="The new key is published."
        submit={() => client.POST('/v1/signing-keys', { body: {} })}
      >
        A new key is published now, and starts to sign once verifiers have had time to fetch it. Tokens of the old key
        stay good.
      </ChangeForm>
    </ChangeButton>
  );
  return (
    <Section
      title="Signing keys"
      about="The authority’s own, for tokens and for the ledger’s checkpoints."
      actions={rotate}
    >
      <QueryTable
        name="Signing keys"
        query={query}
        keyOf={({ kid }) => kid}
        empty={null}
        columns={[
          { name: 'Key id', cell: ({ kid }) => <span className="mono">{kid}</span> },
          {
            name: 'Signs',
            cell: ({ use, algorithm }) => (
              <span className="nowrap">
                {label(use)}s, {algorithm}
              </span>
            ),
          },
          { name: 'From', cell: ({ signs_from }) => <Timestamp at={signs_from} /> },
          { name: 'Status', cell: ({ status }) => <StateBadge is={status} /> },
          isAdmin && {
            name: 'Actions',
            kind: 'actions',
            cell: ({ kid, use, status }) =>
              use === 'token' &&
              status !== 'withdrawn' && (
                <ChangeButton inRow label="Withdraw" title={`Withdraw the key ${kid}`}>
                  <ChangeForm
                    action="Withdraw"
                    danger
                    done="The key is withdrawn."
                    submit={() => client.DELETE('/v1/signing-keys/{kid}', { params: { path: { kid } } })}
                  >
                    For a key that has leaked. Every token that it signed ends from the next call, and a new key takes
                    over if it was signing. It cannot be undone.
                  </ChangeForm>
                </ChangeButton>
              ),
          },
        ]}
      />
    </Section>
  );
}
