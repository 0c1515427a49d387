import type { Static } from '@sinclair/typebox';
import { fingerprintOf } from '../../lib/digest.js';
import { type Money, moneyText } from '../../lib/money.js';
import { Refusal } from '../../lib/refusal.js';
import { requireAgent } from '../agents/agent.js';
import { demandReproduced, type RecordKind } from '../kernel/record-kind.js';
import { Amount, entryShape, Text } from '../kernel/record.js';
import type { Transaction } from '../kernel/state.js';

const PaymentEntry = entryShape('payment', {
  agent_id: Text,
  amount: Amount,
  currency: Text,
  reference: Text,
});
export type PaymentEntry = Static<typeof PaymentEntry>;

declare module '../kernel/record.js' {
  interface Entries {
    payment: PaymentEntry;
  }
}

const paymentId = (agentId: string, reference: string): string => `payment:${fingerprintOf(agentId, reference)}`;

export const payment: RecordKind<PaymentEntry> = {
  shape: PaymentEntry,
  changes: 'totals',
  concerns: 'its agent',
  visibleTo: 'its agent',
  totals: { postings: ({ amount, currency }) => [{ kind: 'payment', amount, currency }], counters: () => [] },
  apply(state, { agent_id, amount, currency, reference, index }) {
    const value = { digest: fingerprintOf(amount, currency) };
    state.dedupKeys.put({ id: paymentId(agent_id, reference), until: null, record: index, value });
  },
  verify: (verifier, record) =>
    demandReproduced(verifier, record, (tx) => recordPayment(tx, record.agent_id, record, record.by)),
  summary: (record) => `Paid ${moneyText([record])}, reference ${record.reference}`,
};

export interface RecordedOnce {
  record: number;
  /** The same was reported before, in that record. */
  replayed?: true;
}

export function recordPayment(
  tx: Transaction,
  agent_id: string,
  payment: Money & { reference: string },
  by?: string,
): RecordedOnce {
  const { amount, currency, reference } = payment;
  requireAgent(tx.state, agent_id);
  const earlier = tx.state.findDedupKey(paymentId(agent_id, reference), tx.now);
  if (!earlier) return { record: tx.append({ kind: 'payment', by, agent_id, amount, currency, reference }).index };
  if (earlier.value?.digest === fingerprintOf(amount, currency)) return { record: earlier.record, replayed: true };
  throw Refusal.at(
    '/reference',
    `This reference was used for another amount, in record ${earlier.record}.`,
    'conflict',
  );
}
