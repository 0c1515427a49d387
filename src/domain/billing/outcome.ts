import { type Static, Type } from '@sinclair/typebox';
import { fingerprintOf } from '../../lib/digest.js';
import { type Money, moneyText } from '../../lib/money.js';
import { Refusal } from '../../lib/refusal.js';
import { DAY } from '../../lib/time.js';
import type { DecisionEntry } from '../decisions/decision.js';
import { demand } from '../kernel/audit-fault.js';
import { demandReproduced, type RecordKind } from '../kernel/record-kind.js';
import { entryShape, Index, ListOf, type Recorded, Text, TextOf } from '../kernel/record.js';
import type { State, Transaction } from '../kernel/state.js';
import { type Counter, orAbsent } from '../terms/call.js';
import type { RecordedOnce } from './payment.js';

/** How an allowed call went. */
const OutcomeEntry = entryShape('outcome', {
  agent_id: Text,
  intent_uid: Text,
  /** The index of the decision's record. */
  decision: Index,
  outcome: TextOf<'succeeded' | 'failed'>(),
  metered_ms: Type.Optional(Index),
  credits: Type.Optional(ListOf<Money>()),
  counters: Type.Optional(ListOf<Counter>()),
});
export type OutcomeEntry = Static<typeof OutcomeEntry>;

declare module '../kernel/record.js' {
  interface Entries {
    outcome: OutcomeEntry;
  }
}

/** How long after a call its outcome can be reported. */
export const OUTCOME_WINDOW = DAY;

const outcomeId = (decision: number): string => `outcome:${decision}`;

export const outcome: RecordKind<OutcomeEntry> = {
  shape: OutcomeEntry,
  changes: 'totals',
  concerns: 'its agent',
  visibleTo: 'its agent',
  totals: {
    postings: ({ credits = [] }) => credits.map(({ amount, currency }) => ({ kind: 'credit', amount, currency })),
    counters: ({ counters = [] }) => counters,
  },
  apply(state, record, now) {
    const value = { digest: fingerprintOf(record.outcome, record.metered_ms) };
    state.dedupKeys.put({ id: outcomeId(record.decision), until: now + OUTCOME_WINDOW, record: record.index, value });
  },
  verify(verifier, record) {
    const call = verifier.callAwaitingOutcome(record.decision);
    demand(call, `Record ${record.decision} is not a call that awaits its outcome.`);
    demandReproduced(verifier, record, (tx) => recordOutcome(tx, call, record));
  },
  summary: (record) =>
    `Call #${record.decision} ${record.outcome}${record.credits ? `; ${moneyText(record.credits)} credited` : ''}`,
};

export type OutcomeReport = Pick<OutcomeEntry, 'outcome' | 'metered_ms' | 'by'>;

export const notAllowedCall = (index: number): Refusal =>
  Refusal.at('/record', `Record ${index} is not an allowed call, so it has no outcome.`, 'conflict');

/** Records, once, how an allowed call went. */
export function recordOutcome(
  tx: Transaction,
  call: Recorded,
  report: OutcomeReport,
): RecordedOnce & { credits: Money[] } {
  const { state, now } = tx;
  const { outcome, metered_ms, by } = report;
  if (call.kind !== 'decision' || !call.allowed) throw notAllowedCall(call.index);
  const effects = outcomeEffects(state, call, report);
  const credits = effects.credits ?? [];

  const earlier = state.findDedupKey(outcomeId(call.index), now);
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
