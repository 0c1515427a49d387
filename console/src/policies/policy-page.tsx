import { Tabs } from '@mantine/core';
import { useNavigate, useParams } from 'react-router';
import { api } from '../api/client';
import { usePolicies } from '../api/queries';
import type { Policy } from '../api/types';
import { useIsAdmin } from '../session/session';
import { ChangeButton, ChangeForm } from '../ui/dialog';
import { laidOut } from '../ui/json';
import { LinkButton } from '../ui/links';
import { Page } from '../ui/page';
import { Empty, Loaded } from '../ui/states';
import { Notice, Status } from '../ui/status';
import { useUrlChoice } from '../ui/url-state';
import { Timestamp } from '../ui/values';
import { draftNames, useDraft } from './drafts';
import { History } from './history';
import { PublishForm } from './publish-form';
import { useReview } from './review';
import { Workbench } from './workbench';

const BACK = { to: '/policies', label: 'Policies' };

/** Lays out a policy that was published on one line, so that it can be edited. Any other layout is kept. */
const readable = (text: string): string => (text.trim().includes('\n') ? text : laidOut(text));

const withReadableText = (policy: Policy): Policy => ({ ...policy, text: readable(policy.text) });

export default function PolicyPage() {
  const { name = '' } = useParams();
  const policies = usePolicies();
  const exists = policies.data?.some((policy) => policy.name === name);
  const published = api.useQuery(
    'get',
    '/v1/policies/{name}',
    { params: { path: { name } } },
    { enabled: exists === true, select: withReadableText },
  );
  const hasDraft = useIsAdmin() && draftNames().includes(name);
  if (published.data || (policies.data && hasDraft && !(exists && published.isError))) {
    return <Editor key={name} name={name} published={published.data} />;
  }
  return (
    <Page title={name} back={BACK}>
      <Loaded<unknown> query={exists ? published : policies}>
        {() => (
          <Empty title="There is no such policy" action={<LinkButton to="/policies">See the policies</LinkButton>}>
            A draft that was never published lasts only as long as its tab.
          </Empty>
        )}
      </Loaded>
    </Page>
  );
}

function Editor({ name, published }: { name: string; published: Policy | undefined }) {
  const navigate = useNavigate();
  const [stored, setDraft] = useDraft(name);
  const draft = useIsAdmin() ? stored : undefined;
  const text = draft?.text ?? published?.text ?? '';
  const review = useReview(name, text);
  const [tab, setTab] = useUrlChoice('tab', ['terms', 'history']);
  const version = published?.version ?? 0;
  const edit = (next: string) =>
    setDraft(next === published?.text ? undefined : { text: next, base: draft?.base ?? version });

  const onlyVisibility = !draft && name !== 'default';

  async function discard(): Promise<void> {
    setDraft(undefined);
    if (!published) await navigate('/policies');
  }
  const actions = (
    <>
      {draft && (
        <ChangeButton label="Discard" title="Discard the draft">
          <ChangeForm action="Discard the draft" danger submit={discard} done="The draft is discarded.">
            Your changes are lost. Nothing that is published changes.
          </ChangeForm>
        </ChangeButton>
      )}
      <ChangeButton
        label={onlyVisibility ? 'Visibility…' : 'Publish…'}
        title={onlyVisibility ? `Visibility of ${name}` : `Publish ${name}`}
        variant={onlyVisibility ? 'default' : 'filled'}
        disabled={!review.current?.version || !(draft ?? onlyVisibility)}
        wide
      >
        {review.query.data && (
          <PublishForm
            {...{ name, text, published }}
            review={review.query.data}
            onPublished={() => setDraft(undefined)}
          />
        )}
      </ChangeButton>
    </>
  );
  const about = published ? (
    <>
      Version {version}, published <Timestamp at={published.published_at} />.
      {published.status === 'pending' && published.effective_at && (
        <>
          {' '}
          It takes effect <Timestamp at={published.effective_at} />.
        </>
      )}
      {published.ending.map((earlier) => (
        <span key={earlier.version}>
          {' '}
          {earlier.version === published.version_in_effect ? 'Version' : 'The grace period of version'}{' '}
          {earlier.version} runs to <Timestamp at={earlier.ends_at} />.
        </span>
      ))}
    </>
  ) : (
    'Not published yet.'
  );
  return (
    <Page title={name} back={BACK} about={about} actions={actions} badge={draft && <Status tone="warn">Draft</Status>}>
      {draft && published && draft.base !== version && (
        <Notice tone="warn" title={`Version ${version} was published after you began this draft`}>
          Look at the changes before you publish over it.
        </Notice>
      )}
      <Tabs value={published ? tab : 'terms'} onChange={setTab} keepMounted={false}>
        <Tabs.List mb="lg">
          <Tabs.Tab value="terms">Terms</Tabs.Tab>
          {published && <Tabs.Tab value="history">History</Tabs.Tab>}
        </Tabs.List>
        <Tabs.Panel value="terms">
          <Workbench {...{ name, text, published, review }} onChange={edit} />
        </Tabs.Panel>
        <Tabs.Panel value="history">
          {published && (
            <History
              policy={published}
              onRestore={
                draft
                  ? undefined
                  : (old) => {
                      edit(readable(old));
                      setTab('terms');
                    }
              }
            />
          )}
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}
