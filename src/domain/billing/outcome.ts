/** What lowers a balance: a payment, or the credit for a call that failed. */
import type { Counter, Money } from '../terms/call.js';
import { fingerprintOf } from '../../lib/digest.js';
import { Refusal } from '../../lib/refusal.js';
import { OUTCOME_WINDOW } from '../kernel/apply-usage.js';
import { dedupIds } from '../kernel/ids.js';
import { orAbsent, type DecisionEntry, type OutcomeEntry, type Recorded } from '../kernel/records.js';
import type { State } from '../kernel/state.js';
import type { Transaction } from '../kernel/state.js';
import { requireAgent } from '../agents/agent.js';

export interface Once {
  record: number;
  /** The same was reported before, in that record. */
  replayed?: true;
}

export function recordPayment(
  tx: Transaction,
  agent_id: string,
  payment: Money & { reference: string },
  by?: string,
): Once {
  const { amount, currency, reference } = payment;
  requireAgent(tx.state, agent_id);
  const earlier = tx.state.findDedupKey(dedupIds.payment(agent_id, reference), tx.now);
  if (!earlier) return { record: tx.append({ kind: 'payment', by, agent_id, amount, currency, reference }).index };
  if (earlier.value?.digest === fingerprintOf(amount, currency)) return { record: earlier.record, replayed: true };
  throw Refusal.at(
    '/reference',
    `This reference was used for another amount, in record ${earlier.record}.`,
    'conflict',
  );
}

export type OutcomeReport = Pick<OutcomeEntry, 'outcome' | 'metered_ms' | 'by'>;

export const notAllowedCall = (index: number): Refusal =>
  Refusal.at('/record', `Record ${index} is not an allowed call, so it has no outcome.`, 'conflict');

/** Records, once, how an allowed call went. */
export function recordOutcome(tx: Transaction, call: Recorded, report: OutcomeReport): Once & { credits: Money[] } {
  const { state, now } = tx;
  const { outcome, metered_ms, by } = report;
  if (call.kind !== 'decision' || !call.allowed) throw notAllowedCall(call.index);
  const effects = outcomeEffects(state, call, report);
  const credits = effects.credits ?? [];

  const earlier = state.findDedupKey(dedupIds.outcome(call.index), now);
  if (earlier?.value?.digest === fingerprintOf(outcome, metered_ms))
    return { record: earlier.record, replayed: true, credits };
  if (earlier)
    throw Refusal.at('/record', `This call's outcome was reported otherwise, in record ${earlier.record}.`, 'conflict');
  if (now - Date.parse(call.time) > OUTCOME_WINDOW) {
    throw Refusal.at('/record', 'An outcome must be reported within 24 hours of its call.', 'conflict');
  }

  const { agent_id, intent_uid, index: decision } = call;
  const { index } = tx.append({ kind: 'outcome', by, agent_id, intent_uid, decision, outcome, metered_ms, ...effects });
  return { record: index, credits };
}

/** A failure gets the call's own price back; counts and fees stay. */
export function outcomeEffects(
  state: State,
  { agent_id, charges = [], meters = [] }: DecisionEntry,
  { outcome, metered_ms = 0 }: OutcomeReport,
): Pick<OutcomeEntry, 'credits' | 'counters'> {
  const own = outcome === 'failed' ? charges.filter(({ fee }) => !fee) : [];
  const metered = (id: string): Counter => ({
    id,
    value: (state.counters.of(agent_id).get(id)?.value ?? 0) + metered_ms,
    until: null,
  });
  return {
    credits: orAbsent(own.map(({ amount, currency }) => ({ amount, currency }))),
    counters: orAbsent(metered_ms ? meters.map(metered) : []),
  };
}
