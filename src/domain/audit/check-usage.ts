/** Whether the records that count and charge were justified: each is made again by the code that made it. */
import { fulfilDuty, noteMissedDeadline } from '../duties/duty.js';
import { recordOutcome, recordPayment } from '../billing/outcome.js';
import type { Charge, Counter } from '../terms/call.js';
import { decide, SEMANTICS } from '../decisions/decide.js';
import { checkRequestSignature } from '../decisions/request-signature.js';
import type { DecisionEntry, DutyEntry, Entry, OutcomeEntry, PaymentEntry, Recorded } from '../kernel/records.js';
import type { Transaction, View } from '../kernel/state.js';
import { AuditFault, demand, demandSame } from '../kernel/audit-fault.js';

export function checkDecision(view: View, record: Recorded<DecisionEntry>): void {
  if (record.semantics !== SEMANTICS) {
    throw new AuditFault(
      'incomplete',
      record.index,
      `It was decided under semantics ${record.semantics}; this program has ${SEMANTICS}.`,
    );
  }
  const token = view.state.tokens.get(record.jti);
  demand(token?.agent_id === record.agent_id, 'Its token was never issued to this agent.');
  const { signature } = record;
  if (signature && signature.result !== 'invalid') {
    demandSame('request signature', signature, checkRequestSignature(view, record.agent_id, signature.jws, record));
  }
  demand(
    signature?.result === 'valid' || !record.trust.verified.includes('signed-envelope'),
    'It claims a signed call, and holds no signature.',
  );

  // The wording of reasons is not compared, as it may improve.
  const { verdict } = decide(view, token, record);
  demandSame('verdict', record.code ?? 'allowed', verdict.code ?? 'allowed');
  demandSame('`allowed`', record.allowed, verdict.allowed);
  demandSame('rule', record.rule, verdict.rule);
  if (!alike(record.charges, verdict.charges, isSameCharge))
    demandSame('list of charges', record.charges, verdict.charges);
  if (!alike(record.counters, verdict.counters, isSameCounter))
    demandSame('list of counters', record.counters, verdict.counters);
  demandSame('list of changed duties', record.changed_duties, verdict.changed_duties);
  demandSame('list of meters', record.meters, verdict.meters);
}

// Nearly every decision has these two lists, and comparing them as text would take a fifth of a replay.
function alike<Item>(a: Item[] | undefined, b: Item[] | undefined, isSame: (a: Item, b: Item) => boolean): boolean {
  return a?.length === b?.length && (a ?? []).every((item, place) => isSame(item, b?.[place] as Item));
}
const isSameCharge = (a: Charge, b: Charge): boolean =>
  a.amount === b.amount && a.currency === b.currency && a.fee === b.fee;
const isSameCounter = (a: Counter, b: Counter): boolean => a.id === b.id && a.value === b.value && a.until === b.until;

export function checkOutcome(view: View, record: Recorded<OutcomeEntry>, call: Recorded | undefined): void {
  demand(call, `Record ${record.decision} is not a call that awaits its outcome.`);
  demandRemade(view, record, (tx) => recordOutcome(tx, call, record));
}

export function checkPayment(view: View, record: Recorded<PaymentEntry>): void {
  demandRemade(view, record, (tx) => recordPayment(tx, record.agent_id, record, record.by));
}

export function checkDuty(view: View, record: Recorded<DutyEntry>): void {
  const { agent_id, duty, event, evidence, by } = record;
  demandRemade(view, record, (tx) => {
    if (event === 'missed') noteMissedDeadline(tx, agent_id, duty);
    else fulfilDuty(tx, agent_id, duty, evidence?.detail, by);
  });
}

/** Runs a command without applying anything, and demands that the first entry it would append is the record. */
function demandRemade({ state, now }: View, record: Recorded, command: (tx: Transaction) => unknown): void {
  const { index, time, prev, ...recorded } = record;
  const entries: Entry[] = [];
  command({
    state,
    now,
    append(entry) {
      entries.push(entry);
      return { index, time, ...entry };
    },
  });
  demand(entries.length, 'It repeats an earlier record, or nothing was due.');
  demandSame('content', recorded, entries[0]);
}
