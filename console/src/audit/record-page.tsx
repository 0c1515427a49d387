import { Code, Grid, Stack } from '@mantine/core';
import { useParams } from 'react-router';
import { useApiKeys } from '../api/queries';
import type { Recorded } from '../api/types';
import { ProofSection } from '../proof/proof-section';
import { pretty } from '../ui/json';
import { AgentLink, PolicyLink, RecordLink } from '../ui/links';
import { FactList, Page, Section } from '../ui/page';
import { Loaded } from '../ui/states';
import { Timestamp } from '../ui/values';

import { KindStatus } from './kind-status';
import { Line } from './line';
import { TrustSection } from './trust';
import { useRecord, useSummary } from './use-record';

export default function RecordPage() {
  const { index = '' } = useParams();
  const query = useRecord(Number(index));
  const shown = query.data?.record;
  return (
    <Page
      title={`Record #${index}`}
      back={{ to: '/audit', label: 'Audit' }}
      badge={shown && <KindStatus record={shown} />}
      about={shown && <Origin record={shown} />}
    >
      <Loaded query={query}>
        {({ record, text }) => {
          const hasLine = record.kind === 'decision' || record.kind === 'token' || record.kind === 'agreement';
          return (
            <Grid gap="lg">
              <Grid.Col span={{ base: 12, md: 7 }}>
                <Stack gap="lg">
                  {hasLine ? <Line record={record} /> : <Gist record={record} />}
                  <details className="card" open={!hasLine}>
                    <summary>The record as JSON</summary>
                    <Code block mt="md" bg="var(--wash)">
                      {pretty(record)}
                    </Code>
                  </details>
                </Stack>
              </Grid.Col>
              <Grid.Col span={{ base: 12, md: 5 }}>
                <Stack gap="lg">
                  <ProofSection index={Number(index)} text={text} />
                  {hasLine && <TrustSection trust={record.trust} />}
                </Stack>
              </Grid.Col>
            </Grid>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Origin({ record: { time, by } }: { record: Recorded }) {
  const key = useApiKeys().data?.find(({ id }) => id === by);
  return (
    <>
      <Timestamp at={time} exact />
      {by && `, at the request of the API key ${key?.name ?? by}`}
    </>
  );
}

const Gist = ({ record }: { record: Recorded }) => (
  <Section title="What happened" about={<Summary index={record.index} />}>
    <FactList
      of={{
        Agent: 'agent_id' in record && <AgentLink id={record.agent_id} />,
        Policy: 'policy' in record && <PolicyLink name={record.policy} version={record.version} />,
        Decision: record.kind === 'outcome' && <RecordLink index={record.decision} />,
      }}
    />
  </Section>
);

const Summary = ({ index }: { index: number }) => useSummary(index).data;
