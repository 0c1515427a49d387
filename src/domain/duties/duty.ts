import { type Static, Type } from '@sinclair/typebox';
import { Refusal } from '../../lib/refusal.js';
import { timestamp } from '../../lib/time.js';
import { demandReproduced, type RecordKind } from '../kernel/record-kind.js';
import { entryShape, ListOf, ObjectOf, Text, TextOf } from '../kernel/record.js';
import type { State, Transaction } from '../kernel/state.js';
import type { Evidence, TrackedDuty } from '../terms/call.js';
import { fulfil, isOverdue, missDeadline } from '../terms/duties.js';

const DutyEntry = entryShape('duty', {
  agent_id: Text,
  duty: Text,
  event: TextOf<'fulfilled' | 'missed'>(),
  evidence: Type.Optional(ObjectOf<{ known: Evidence; detail?: unknown }>()),
  changed_duties: ListOf<TrackedDuty>(),
});
export type DutyEntry = Static<typeof DutyEntry>;

declare module '../kernel/record.js' {
  interface Entries {
    duty: DutyEntry;
  }
}

export const duty: RecordKind<DutyEntry> = {
  shape: DutyEntry,
  changes: 'account',
  concerns: 'its agent',
  visibleTo: 'its agent',
  totals: null,
  apply: applyDuties,
  verify(verifier, record) {
    const { agent_id, duty: id, event, evidence, by } = record;
    demandReproduced(verifier, record, (tx) => {
      if (event === 'missed') noteMissedDeadline(tx, agent_id, id);
      else fulfilDuty(tx, agent_id, id, evidence?.detail, by);
    });
  },
  summary: ({ event, evidence }) =>
    event === 'missed' ? 'Missed a deadline' : `Met a duty (${evidence?.known ?? 'checked'})`,
};

export function applyDuties(
  state: State,
  { agent_id, changed_duties }: { agent_id: string; changed_duties?: TrackedDuty[] },
): void {
  for (const changed of changed_duties ?? []) {
    state.duties.put({ agent_id, id: changed.id, state: changed.state, due_at: changed.due_at, duty: changed });
  }
}

export interface DutyView extends Pick<
  TrackedDuty,
  'id' | 'action' | 'state' | 'kind' | 'policy' | 'pointer' | 'declarable' | 'price'
> {
  opened_at: string;
  due_at?: string;
  fulfilled_at?: string;
  evidence?: Evidence;
}

export function dutyView(duty: TrackedDuty): DutyView {
  const { id, action, state, kind, policy, pointer, declarable, due_at, fulfilled_at } = duty;
  return {
    id,
    action,
    state,
    kind,
    policy,
    pointer,
    declarable,
    price: duty.price,
    opened_at: timestamp(duty.opened_at),
    due_at: due_at === null ? undefined : timestamp(due_at),
    fulfilled_at: fulfilled_at === null ? undefined : timestamp(fulfilled_at),
    evidence: duty.evidence ?? undefined,
  };
}

function requireDuty(state: State, agentId: string, id: string): TrackedDuty {
  const row = state.duties.of(agentId).get(id);
  if (!row) throw new Refusal('not_found', `There is no duty "${id}".`);
  return row.duty;
}

/** Records that a duty is past its deadline, if it is. */
export function noteMissedDeadline(tx: Transaction, agent_id: string, id: string): void {
  const duty = requireDuty(tx.state, agent_id, id);
  if (!isOverdue(duty, tx.now)) return;
  tx.append({ kind: 'duty', agent_id, duty: id, event: 'missed', changed_duties: missDeadline(duty, tx.now) });
}

/** `by` is the API key that confirms it; without one, the agent declares it. */
export function fulfilDuty(tx: Transaction, agent_id: string, id: string, detail: unknown, by?: string): TrackedDuty {
  const known: Evidence = by === undefined ? 'declared' : 'confirmed';
  // Being late has its consequences whether or not the sweep has seen it yet.
  noteMissedDeadline(tx, agent_id, id);
  const duty = requireDuty(tx.state, agent_id, id);
  if (known === 'declared' && !duty.declarable) {
    throw new Refusal(
      'policy_denied',
      `The duty to ${duty.action} needs the service's confirmation; the agent's word does not settle it.`,
    );
  }
  if (duty.state === 'fulfilled' && (duty.evidence !== 'declared' || known === 'declared')) return duty;
  const changed = fulfil(duty, known, tx.now);
  tx.append({
    kind: 'duty',
    by,
    agent_id,
    duty: id,
    event: 'fulfilled',
    evidence: { known, detail },
    changed_duties: [changed],
  });
  return changed;
}
