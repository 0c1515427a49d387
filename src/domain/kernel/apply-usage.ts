/** Records that move an agent's counters, balances and duties. */
import type { TrackedDuty } from '../terms/call.js';
import { fingerprintOf } from '../../lib/digest.js';
import { add, subtract } from '../../lib/money.js';
import { FRESHNESS } from '../tokens/nonce.js';
import { CLOCK_LEEWAY, DAY } from '../../lib/time.js';
import { dedupIds } from './ids.js';
import { postingsOf } from './postings.js';
import type { DecisionEntry, OutcomeEntry, PaymentEntry, Recorded } from './records.js';
import type { BalanceRow } from './rows.js';
import type { State } from './state.js';

/** How long after a call its outcome can be reported. */
export const OUTCOME_WINDOW = DAY;

export type WithTotals = Recorded<DecisionEntry | OutcomeEntry | PaymentEntry>;

export const KINDS_WITH_TOTALS = ['decision', 'outcome', 'payment'];

export const hasTotals = (record: Recorded): record is WithTotals => KINDS_WITH_TOTALS.includes(record.kind);

export function applyDecision(state: State, record: Recorded<DecisionEntry>, now: number): void {
  const { index, agent_id, signature, repeat } = record;
  applyTotals(state, record);
  applyDuties(state, agent_id, record.changed_duties);
  if (signature?.result === 'valid') {
    const until = now + FRESHNESS + CLOCK_LEEWAY;
    state.dedupKeys.put({ id: dedupIds.signedRequest(signature.id), until, record: index, value: null });
  }
  if (repeat) {
    const { id, digest, answer } = repeat;
    state.dedupKeys.put({
      id: dedupIds.repeat(id),
      until: Date.parse(repeat.until),
      record: index,
      value: { digest, answer },
    });
  }
}

export function applyOutcome(state: State, record: Recorded<OutcomeEntry>, now: number): void {
  applyTotals(state, record);
  const value = { digest: fingerprintOf(record.outcome, record.metered_ms) };
  state.dedupKeys.put({
    id: dedupIds.outcome(record.decision),
    until: now + OUTCOME_WINDOW,
    record: record.index,
    value,
  });
}

export function applyPayment(state: State, record: Recorded<PaymentEntry>): void {
  const { agent_id, amount, currency } = record;
  applyTotals(state, record);
  const value = { digest: fingerprintOf(amount, currency) };
  state.dedupKeys.put({ id: dedupIds.payment(agent_id, record.reference), until: null, record: record.index, value });
}

export function applyDuties(state: State, agent_id: string, duties: readonly TrackedDuty[] | undefined): void {
  if (!duties) return;
  for (const duty of duties) state.duties.put({ agent_id, id: duty.id, state: duty.state, due_at: duty.due_at, duty });
}

/**
 * Moves counters and balances. Records can be applied again from any earlier point to the same end: a counter is given
 * whole, and a balance knows its latest record.
 */
export function applyTotals(state: State, record: WithTotals): void {
  const { index, agent_id } = record;
  if (record.kind !== 'payment') {
    for (const { id, value, until } of record.counters ?? []) state.counters.put({ agent_id, id, value, until });
  }
  const moved: string[] = [];
  for (const { kind, amount, currency } of postingsOf(record) ?? []) {
    const { owed, paid, record: latest } = balanceOf(state, agent_id, currency);
    if (latest >= index && !moved.includes(currency)) continue;
    moved.push(currency);
    state.balances.put({
      agent_id,
      currency,
      owed: kind === 'credit' || kind === 'payment' ? subtract(owed, amount) : add(owed, amount),
      paid: kind === 'payment' ? add(paid, amount) : paid,
      record: index,
    });
  }
}

export function balanceOf(state: State, agent_id: string, currency: string): BalanceRow {
  return state.balances.of(agent_id).get(currency) ?? { agent_id, currency, owed: '0', paid: '0', record: 0 };
}
