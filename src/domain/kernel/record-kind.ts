import type { TSchema } from '@sinclair/typebox';
import type { Counter } from '../terms/call.js';
import { demand, demandSame } from './audit-fault.js';
import type { Posting } from './postings.js';
import type { Entry, Recorded } from './record.js';
import { State, type Transaction, type View } from './state.js';

/** The same for every record of a kind, or worked out for each. */
export type Varying<Kind, Value extends string> = Value | ((record: Kind) => Value);

/** All that the program knows of one kind of record. docs/architecture.md shows how to add one. */
export interface RecordKind<Kind extends Entry> {
  shape: TSchema & { static: Kind };

  /**
   * What `apply` can change, which tells another replica how much of its cache to drop:
   * - `totals`: only deduplication keys, beside the counters and balances below.
   * - `account`: also an agent's agreements and duties, and new rows of any table that is read row by row.
   * - `configuration`: anything.
   */
  changes: Varying<Kind, 'totals' | 'account' | 'configuration'>;

  /**
   * Whose decisions can depend on it: only those of the agent in its `agent_id`, or anyone's. A replay is split by
   * that.
   */
  concerns: Varying<Kind, 'its agent' | 'everyone'>;

  /** Auditors see every record. With `its agent`, so does the agent in its `agent_id`. */
  visibleTo: 'its agent' | 'auditors';

  /**
   * The money that it moves and the counters that it sets, for the agent in its `agent_id`. Null if it has neither.
   * Balances, statements and the overview all follow from these.
   */
  totals: { postings(record: Kind): Posting[]; counters(record: Kind): Counter[] } | null;

  /** Makes its other changes to the state. `now` is the record's time. */
  apply(state: State, record: Recorded<Kind>, now: number): void;

  /** Throws unless the record follows from those before it. It changes nothing, except by `claim`, which comes last. */
  verify(verifier: Verifier, record: Recorded<Kind>): void;

  /** A few words for a list of records, beside its kind and its agent. */
  summary(record: Kind): string;
}

/** The state before a record, and what else a replay knows. */
export interface Verifier extends View {
  /** That of the checkpoint, which names every restore. */
  readonly origin: string;
  readonly previousTime: string;
  isRevokedKey(id: string): boolean;
  /** Undefined if that record is no call, or has had its outcome. */
  callAwaitingOutcome(index: number): Recorded | undefined;
  /** Uses up something that may be used once until a time. False if it was in use. */
  claim(id: string, until: number): boolean;
}

/**
 * Verifies a record of an administrator's choice. A replay cannot derive it, so it checks only that an API key made it.
 */
export function demandApiKey(_: Verifier, { by }: Entry): void {
  demand(by, 'It names no API key.');
}

/** Runs a command without applying anything, and demands that the first entry it would append is the record. */
export function demandReproduced({ state, now }: View, record: Recorded, command: (tx: Transaction) => unknown): void {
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

export const changeNothing = (): void => undefined;
