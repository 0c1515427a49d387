import type { Account, TrackedDuty } from '../terms/call.js';
import { type Semantics, semanticsOf } from '../terms/semantics.js';
import type { Terms } from '../terms/terms.js';
import { PolicyCache } from './policy-cache.js';
import type { Entry, Recorded } from './record.js';
import type * as Rows from './rows.js';
import { type AnyTable, type Change, type Journal, PartitionedTable, RowTable } from './table.js';

const NO_DUTIES: ReadonlyMap<string, TrackedDuty> = new Map();

/**
 * Everything that a decision can depend on. Only `applyRecord` changes it, so the ledger alone can rebuild it.
 * The server holds the part that it has needed; a replay holds all of it.
 */
export class State implements Journal {
  /** The changes not yet written, oldest first. */
  readonly changes: Change[] = [];

  readonly services = new PartitionedTable<Rows.ServiceRow>(this, 'services', 'origin', undefined);
  readonly signingKeys = new PartitionedTable<Rows.SigningKeyRow>(this, 'signing_keys', 'kid', undefined);
  readonly apiKeys = new PartitionedTable<Rows.ApiKeyRow>(this, 'api_keys', 'digest', undefined);
  readonly intents = new PartitionedTable<Rows.IntentRow>(this, 'intents', 'uid', undefined);
  readonly policies = new PartitionedTable<Rows.PolicyRow>(this, 'policies', 'name', undefined);
  readonly versions = new RowTable<Rows.PolicyVersionRow>(this, 'policy_versions', 'id');
  readonly documents = new RowTable<Rows.PolicyDocumentRow>(this, 'policy_documents', 'digest');
  readonly agents = new RowTable<Rows.AgentRow>(this, 'agents', 'id');
  readonly agentKeys = new RowTable<Rows.AgentKeyRow>(this, 'agent_keys', 'thumbprint');
  readonly tokens = new RowTable<Rows.TokenRow>(this, 'issued_tokens', 'jti');

  readonly agreements = new PartitionedTable<Rows.AgreementRow>(this, 'agreements', 'version_id', 'agent_id');
  readonly counters = new PartitionedTable<Rows.CounterRow>(this, 'usage_counters', 'id', 'agent_id');
  readonly balances = new PartitionedTable<Rows.BalanceRow>(this, 'balances', 'currency', 'agent_id');
  readonly duties = new PartitionedTable<Rows.DutyRow>(this, 'duties', 'id', 'agent_id');
  readonly dedupKeys = new RowTable<Rows.DedupKeyRow>(this, 'dedup_keys', 'id');

  /** The tables that `applyTotals` can bring up to date from any earlier point. */
  readonly totalsTables: readonly (AnyTable & { has(agentId: string): boolean })[] = [this.counters, this.balances];

  /** The tables whose rows ordinary traffic changes. */
  readonly usageTables: readonly AnyTable[] = [...this.totalsTables, this.agreements, this.duties, this.dedupKeys];

  /** An existing row of any other table changes only together with the head's version. */
  readonly tables: readonly AnyTable[] = [
    ...this.usageTables,
    this.services,
    this.signingKeys,
    this.apiKeys,
    this.intents,
    this.policies,
    this.versions,
    this.documents,
    this.agents,
    this.agentKeys,
    this.tokens,
  ];

  constructor(
    readonly complete: boolean,
    readonly policyCache = new PolicyCache(),
  ) {}

  get service(): Rows.ServiceRow {
    for (const service of this.services.of().values()) return service;
    throw new Error('The ledger has no first record.');
  }

  /** The meaning that policies have at this point of the ledger. */
  get semantics(): Semantics {
    return semanticsOf(this.service.semantics);
  }

  termsOf(version: Rows.PolicyVersionRow): Terms {
    return this.policyCache.termsOf(version, this.semantics);
  }

  balanceOf(agent_id: string, currency: string): Rows.BalanceRow {
    return this.balances.of(agent_id).get(currency) ?? { agent_id, currency, owed: '0', paid: '0', record: 0 };
  }

  isTotals(table: AnyTable): boolean {
    return table === this.counters || table === this.balances;
  }

  accountOf(agentId: string): Account {
    const duties = this.duties.of(agentId);
    return {
      counters: this.counters.of(agentId),
      balances: this.balances.of(agentId),
      duties: duties.size ? new Map(Array.from(duties, ([id, { duty }]) => [id, duty])) : NO_DUTIES,
    };
  }

  findDedupKey(id: string, now: number): Rows.DedupKeyRow | undefined {
    const key = this.dedupKeys.get(id);
    return key && (key.until === null || key.until >= now) ? key : undefined;
  }

  /** Takes back the changes made since there were `count`. */
  undoTo(count: number): void {
    for (const change of this.changes.splice(count).reverse()) change.table.restore(change);
  }
}

/** What a command may read. */
export interface View {
  readonly state: State;
  readonly now: number;
  /** In a replay, a time zone's offset as it was when the record was made. Otherwise Node is asked. */
  readonly offsetOf?: (timeZone: string, at?: number) => number;
}

/**
 * What a command works with. A command is synchronous and has no effect but its records, because it may be run several
 * times before one run counts. If it throws, its records are dropped.
 */
export interface Transaction extends View {
  /** Adds a record, and applies it to the state at once. */
  append<Kind extends Entry>(entry: Kind): Recorded<Kind>;
}
