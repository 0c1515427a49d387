import { Checkbox, NativeSelect } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useState } from 'react';
import { api, asText, client, queries } from '../api/client';
import type { Policy, Review } from '../api/types';
import { ChangeForm } from '../ui/dialog';
import { orUndefined, plural } from '../ui/format';
import { Notice } from '../ui/status';
import { Prose, Sentences } from '../ui/values';
import { SentenceChanges } from './changes';
import { reviewOf } from './review';

const GRACE = [
  { value: '', label: 'None: new tokens need the new version' },
  { value: 'P1D', label: '1 day' },
  { value: 'P7D', label: '7 days' },
  { value: 'P30D', label: '30 days' },
];

interface PublishProps {
  name: string;
  text: string;
  published: Policy | undefined;
  review: Review;
  onPublished: () => void;
}

export function PublishForm({ onPublished, ...props }: PublishProps) {
  // What is published is what the dialog showed when it opened.
  const [{ name, text, published, review }] = useState(props);
  const isDefault = name === 'default';
  const form = useForm({
    initialValues: { grace: '', reset: false, public: published?.public ?? isDefault },
    validate: { reset: (reset) => (review.questions.length && !reset ? 'Change the draft, or agree to this.' : null) },
  });
  const { changed, summary, warnings, agents_to_sign_again, version } = review;

  async function publish() {
    if (form.validate().hasErrors) throw new Error('Some used limits or paid fees cannot be carried over.');
    const { grace, reset } = form.values;
    // This page may be older than someone else's change of who can fetch the policy.
    const query = { public: form.isDirty('public') ? form.values.public : undefined, grace: orUndefined(grace), reset };
    const path = { name };
    // Publishing replaces the whole text, so it must not replace a version that its author has not seen.
    const latest = await reviewOf(name, text);
    const seen = published?.version ?? 0;
    if (latest.version !== version || version !== (changed ? seen + 1 : seen)) {
      await queries.invalidateQueries();
      throw new Error(
        'The policy or its intents changed since you opened it. Close this, and look at the changes again.',
      );
    }
    await client.PUT('/v1/policies/{name}', { params: { path, query }, ...asText(text) });
    await queries.invalidateQueries();
    // A new policy has no text to fall back on until this is loaded.
    await queries.query(api.queryOptions('get', '/v1/policies/{name}', { params: { path } }));
    onPublished();
  }
  return (
    <ChangeForm
      action={changed ? `Publish version ${version ?? ''}` : 'Save'}
      submit={publish}
      done={`Version ${version ?? ''} of ${name} is published.`}
    >
      {changed &&
        (published ? <SentenceChanges before={published.summary} after={summary} /> : <Sentences of={summary} />)}
      {!changed && <Notice tone="plain">The terms are those of version {version}, so no new version is made.</Notice>}
      {changed &&
        warnings.map(({ message }, at) => (
          <Notice key={at} tone="warn">
            <Prose>{message}</Prose>
          </Notice>
        ))}
      {review.carried_over.length > 0 && (
        <Notice tone="good" title="Carried over">
          <Sentences of={review.carried_over} />
        </Notice>
      )}
      {review.starts_afresh.length > 0 && (
        <Notice tone="warn" title="Starts afresh">
          <Sentences of={review.starts_afresh} />
        </Notice>
      )}
      {review.questions.length > 0 && (
        <Checkbox
          label="Start these afresh"
          description={review.questions.map(({ message }) => message).join(' ')}
          {...form.getInputProps('reset', { type: 'checkbox' })}
        />
      )}
      {agents_to_sign_again > 0 && (
        <Notice tone="info" title={`${plural(agents_to_sign_again, 'agent')} must sign again`}>
          Live tokens keep the terms that were signed, until they end.
        </Notice>
      )}
      {changed && published?.status === 'pending' && (
        <Notice tone="warn" title={`Version ${published.version} is pending`}>
          This withdraws it, and takes effect at once.
        </Notice>
      )}
      {changed && published?.version_in_effect && (
        <NativeSelect
          label="Grace period"
          description={`How long version ${published.version_in_effect} still buys tokens.`}
          data={GRACE}
          {...form.getInputProps('grace')}
        />
      )}
      <Checkbox
        label="Public"
        disabled={isDefault}
        description={isDefault ? 'The default policy is always public.' : 'Anyone can fetch it by name.'}
        {...form.getInputProps('public', { type: 'checkbox' })}
      />
    </ChangeForm>
  );
}
