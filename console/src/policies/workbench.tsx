import { Anchor, Grid, SegmentedControl, Stack, Tabs, Text } from '@mantine/core';
import { useState } from 'react';
import type { Finding, Policy, Review } from '../api/types';
import { useIsAdmin } from '../session/session';
import { plural } from '../ui/format';
import { Section } from '../ui/page';
import { Empty, Loaded } from '../ui/states';
import { Notice, Status } from '../ui/status';
import { Prose, Sentences } from '../ui/values';
import { Changes } from './changes';
import { JsonEditor, type Place } from './editor/json-editor';
import { TermsForm } from './form/terms-form';
import { LastWeek } from './last-week';
import type { useReview } from './review';
import { TryRequest } from './try-request';

interface WorkbenchProps {
  name: string;
  text: string;
  published: Policy | undefined;
  review: ReturnType<typeof useReview>;
  onChange: (text: string) => void;
}

/** The policy on one side, and on the other all that the server can say about it. */
export function Workbench({ name, text, published, review, onChange }: WorkbenchProps) {
  const isAdmin = useIsAdmin();
  const [mode, setMode] = useState(isAdmin ? 'Form' : 'JSON');
  const [revealed, setRevealed] = useState<Place>();
  const isSound = !!review.current?.version;
  const compares = isAdmin && published;
  const latest = review.query.data;

  const link = (place: Place, words: string) => (
    <Anchor
      component="button"
      type="button"
      ta="left"
      underline="always"
      onClick={() => {
        setMode('JSON');
        setRevealed({ ...place });
      }}
    >
      {words}
    </Anchor>
  );
  const finding = (tone: 'bad' | 'warn') => (found: Finding, at: number) => (
    <Notice key={at} tone={tone}>
      <Prose>{[found.message, found.hint].join(' ')}</Prose>{' '}
      {found.line !== undefined && link(found, `Line ${found.line}`)}
    </Notice>
  );
  const unchanged = (
    <Empty title="Nothing has changed">Edit the terms to compare them with version {published?.version}.</Empty>
  );
  const isEdited = text !== published?.text;
  return (
    <Grid gap="lg">
      <Grid.Col span={{ base: 12, md: 6.5 }}>
        <Section
          title={isAdmin ? 'Edit the terms' : 'The document'}
          actions={
            isAdmin && (
              <SegmentedControl
                size="xs"
                my={-4}
                aria-label="Edit as"
                data={['Form', 'JSON']}
                value={mode}
                onChange={(next) => {
                  setMode(next);
                  setRevealed(undefined);
                }}
              />
            )
          }
        >
          {mode === 'Form' ? (
            <TermsForm text={text} onChange={onChange} />
          ) : (
            <JsonEditor
              text={text}
              onChange={isAdmin ? onChange : undefined}
              findings={review.current}
              revealed={revealed}
            />
          )}
        </Section>
      </Grid.Col>
      <Grid.Col span={{ base: 12, md: 5.5 }}>
        <Stack gap="lg" className="beside">
          <Section title="In plain words" actions={latest && <Soundness {...latest} />}>
            <Loaded query={review.query}>
              {({ summary, faults, warnings }) => (
                <Stack gap="xs">
                  {faults.map(finding('bad'))}
                  {faults.length ? (
                    <Text c="dimmed">The sentences return once the faults are mended.</Text>
                  ) : (
                    <Sentences of={summary} />
                  )}
                  {warnings.map(finding('warn'))}
                </Stack>
              )}
            </Loaded>
          </Section>
          <Tabs defaultValue="try" className="card" pt="xs">
            <Tabs.List mb="md">
              <Tabs.Tab value="try">Try a request</Tabs.Tab>
              {compares && <Tabs.Tab value="changes">Changes</Tabs.Tab>}
              {compares && <Tabs.Tab value="week">Last week</Tabs.Tab>}
            </Tabs.List>
            <Tabs.Panel value="try">
              <TryRequest text={text} disabled={!isSound} place={(pointer) => link({ pointer }, `Show ${pointer}`)} />
            </Tabs.Panel>
            {compares && (
              <>
                <Tabs.Panel value="changes">
                  {isEdited ? (
                    <Changes
                      before={published}
                      after={{ text, summary: latest?.version ? latest.summary : undefined }}
                    />
                  ) : (
                    unchanged
                  )}
                </Tabs.Panel>
                <Tabs.Panel value="week">
                  {isEdited ? <LastWeek name={name} text={text} disabled={!isSound} /> : unchanged}
                </Tabs.Panel>
              </>
            )}
          </Tabs>
        </Stack>
      </Grid.Col>
    </Grid>
  );
}

function Soundness({ faults, warnings }: Review) {
  if (faults.length) return <Status tone="bad">{plural(faults.length, 'fault')}</Status>;
  return warnings.length ? (
    <Status tone="warn">{plural(warnings.length, 'warning')}</Status>
  ) : (
    <Status tone="good">No faults</Status>
  );
}
