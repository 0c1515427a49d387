/** What follows from the list of record kinds. No other code lists kinds or switches over them. */
import { add } from '../../lib/money.js';
import { effectOf, isBilled, type Posting } from '../kernel/postings.js';
import type { RecordKind, Varying } from '../kernel/record-kind.js';
import type { Entries, Entry, Recorded } from '../kernel/record.js';
import { State } from '../kernel/state.js';
import * as declared from './kinds.js';

const KINDS: { [Name in keyof Entries]: RecordKind<Entries[Name]> } = declared;

const BY_NAME = new Map(Object.entries(KINDS) as [string, RecordKind<Entry>][]);

/** Undefined for a kind that only a later release knows. */
export const kindNamed = (name: string): RecordKind<Entry> | undefined => BY_NAME.get(name);

export function kindOf({ kind }: Entry): RecordKind<Entry> {
  const found = BY_NAME.get(kind);
  if (!found) throw new Error(`There is no kind of record "${kind}".`);
  return found;
}

const namesWhere = (test: (kind: RecordKind<Entry>) => boolean): string[] =>
  [...BY_NAME].filter(([, kind]) => test(kind)).map(([name]) => name);

export const RECORD_KINDS = namesWhere(() => true);
export const KINDS_WITH_TOTALS = namesWhere(({ totals }) => totals !== null);
export const KINDS_THAT_AGENTS_SEE = namesWhere(({ visibleTo }) => visibleTo === 'its agent');

const valueFor = <Value extends string>(record: Entry, varying: Varying<Entry, Value>): Value =>
  typeof varying === 'function' ? varying(record) : varying;

export const changesOf = (record: Entry): 'totals' | 'account' | 'configuration' =>
  valueFor(record, kindOf(record).changes);

/** The agent whose decisions alone can depend on a record, if there is just one. */
export const soleAgentOf = (record: Entry): string | undefined =>
  valueFor(record, kindOf(record).concerns) === 'its agent' ? (record as { agent_id: string }).agent_id : undefined;

export const postingsOf = (record: Entry): Posting[] => kindOf(record).totals?.postings(record) ?? [];

export const summaryOf = (record: Entry): string => kindOf(record).summary(record);

/** A record of one of `KINDS_WITH_TOTALS`. */
export type WithTotals = Recorded & { agent_id: string };

export const hasTotals = (record: Recorded): record is WithTotals => kindOf(record).totals !== null;

/** The one place where state changes. `now` is the record's time. */
export function applyRecord(state: State, record: Recorded, now: number): void {
  if (hasTotals(record)) applyTotals(state, record);
  kindOf(record).apply(state, record, now);
}

/**
 * Moves counters and balances. Applying records again from any earlier point gives the same result: a record holds a
 * counter's new value, not an increment, and a balance skips records that it has seen.
 */
export function applyTotals(state: State, record: WithTotals): void {
  const { index, agent_id } = record;
  for (const { id, value, until } of kindOf(record).totals?.counters(record) ?? [])
    state.counters.put({ agent_id, id, value, until });
  const moved: string[] = [];
  for (const posting of postingsOf(record)) {
    const { currency } = posting;
    const { owed, paid, record: latest } = state.balanceOf(agent_id, currency);
    if (latest >= index && !moved.includes(currency)) continue;
    moved.push(currency);
    state.balances.put({
      agent_id,
      currency,
      owed: add(owed, effectOf(posting)),
      paid: isBilled(posting) ? paid : add(paid, posting.amount),
      record: index,
    });
  }
}
