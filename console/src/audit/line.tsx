import { Group, Stack, Text, Title } from '@mantine/core';
import { IconCoin, IconGavel, IconSignature, IconTicket, type Icon } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { findRecords, useVersion } from '../api/queries';
import type { AgreementEntry, DecisionEntry, Recorded, TokenEntry } from '../api/types';
import { label, money, moneys, plural } from '../ui/format';
import { AgentLink, auditPath, PolicyLink, RecordLink, To, TokenLink } from '../ui/links';
import { FactList } from '../ui/page';
import { Loaded } from '../ui/states';
import { Sentences, Timestamp } from '../ui/values';
import { Verdict } from '../ui/verdict';
import { useRecord } from './use-record';

const SCOPES_LISTED = 6;
const FEES = { once: 'a one-off fee', recurring: 'a recurring fee' };

/** From the terms that were signed down to this record. */
export function Line({
  record,
}: {
  record: Recorded<AgreementEntry> | Recorded<TokenEntry> | Recorded<DecisionEntry>;
}) {
  return (
    <section className="card" aria-label="The line from the signed terms to this record">
      {record.kind === 'agreement' && <TermsStep agreement={record} />}
      {record.kind === 'token' && <TokenSteps token={record} />}
      {record.kind === 'decision' && <DecisionSteps decision={record} />}
    </section>
  );
}

const Step = ({
  title,
  Mark,
  record,
  children,
}: {
  title: string;
  Mark: Icon;
  record?: Recorded;
  children: ReactNode;
}) => (
  <div className="step">
    <span className="step-mark">
      <Mark size={16} aria-hidden />
    </span>
    <Stack gap="xs">
      <Group justify="space-between" gap="xs" mih={28}>
        <Title order={2}>{title}</Title>
        {record && (
          <Text size="xs" c="dimmed">
            <Timestamp at={record.time} exact /> · <RecordLink index={record.index} />
          </Text>
        )}
      </Group>
      {children}
    </Stack>
  </div>
);

function TermsStep({ agreement }: { agreement: Recorded<AgreementEntry> }) {
  const { agent_id, policy, version, purpose, key_thumbprint } = agreement;
  return (
    <Step title="Signed terms" Mark={IconSignature} record={agreement}>
      <Text>
        <AgentLink id={agent_id} /> signed <PolicyLink name={policy} version={version} />:
      </Text>
      <Loaded query={useVersion(policy, version)}>{({ summary }) => <Sentences of={summary} />}</Loaded>
      <FactList of={{ Purpose: purpose, Key: <span className="mono">{key_thumbprint}</span> }} />
    </Step>
  );
}

function TokenSteps({ token }: { token: Recorded<TokenEntry> }) {
  const { jti, scope, expires_at, audience, purpose, renews } = token;
  return (
    <>
      <Loaded query={useRecord<AgreementEntry>(token.agreement)}>
        {({ record }) => <TermsStep agreement={record} />}
      </Loaded>
      <Step title="Token" Mark={IconTicket} record={token}>
        <FactList
          of={{
            Id: <TokenLink jti={jti} />,
            Renews: renews && <TokenLink jti={renews} />,
            Scope:
              scope.length > SCOPES_LISTED
                ? plural(scope.length, 'intent')
                : scope.map((item) => (
                    <div key={item}>{item === '*:execute' ? 'Any intent' : item.replace(/:execute$/, '')}</div>
                  )),
            Purpose: purpose,
            Audience: audience,
            Expires: <Timestamp at={expires_at} />,
          }}
        />
      </Step>
    </>
  );
}

function DecisionSteps({ decision }: { decision: Recorded<DecisionEntry> }) {
  const { jti, intent_uid, rule, context, audience, changed_duties, charges, trace } = decision;
  const issue = useQuery({ queryKey: ['issue', jti], queryFn: () => findRecords({ kind: 'token', jti, limit: 1 }) });
  return (
    <>
      <Loaded query={issue}>{({ items: [token] }) => token?.kind === 'token' && <TokenSteps token={token} />}</Loaded>
      <Step title="Decision" Mark={IconGavel} record={decision}>
        <Verdict {...decision} place={(pointer) => <span className="mono">{pointer}</span>}>
          {rule && <Text>By the permission {rule}.</Text>}
        </Verdict>
        <FactList
          of={{
            Intent: intent_uid,
            Context: context && <span className="mono">{JSON.stringify(context)}</span>,
            Audience: audience,
            Duties: changed_duties?.map(({ action, state }) => `${label(action)} (${state})`).join(', '),
            Trace: trace && <span className="mono">{Object.values(trace).join(' ')}</span>,
          }}
        />
      </Step>
      <Step title="Charge" Mark={IconCoin}>
        {charges ? (
          charges.map((charge, at) => (
            <Text key={at}>
              <b>{money(charge)}</b>, as {charge.fee ? FEES[charge.fee] : 'the price of this call'}.
            </Text>
          ))
        ) : (
          <Text>Nothing was charged.</Text>
        )}
        {charges && <Credit decision={decision} />}
      </Step>
    </>
  );
}

/** Records cannot be searched by the decision that they report on, so this looks among the agent's next outcomes. */
function Credit({ decision: { index, agent_id, intent_uid } }: { decision: Recorded<DecisionEntry> }) {
  const { data, error } = useQuery({
    queryKey: ['outcomes', index],
    queryFn: () => findRecords({ kind: 'outcome', agent_id, intent_uid, after: index, limit: 200 }),
  });
  const outcome = data?.items.find((record) => record.kind === 'outcome' && record.decision === index);
  if (outcome?.kind === 'outcome') {
    return (
      <Text>
        The call {outcome.outcome}
        {outcome.credits && `, and ${moneys(outcome.credits)} was credited`} (<RecordLink index={outcome.index} />
        ).
      </Text>
    );
  }
  return (
    (error ?? data?.next) && (
      <Text c="dimmed">
        A credit for a failure would be among{' '}
        <To path={auditPath({ agent_id, kind: 'outcome' })}>the agent’s outcomes</To>.
      </Text>
    )
  );
}
