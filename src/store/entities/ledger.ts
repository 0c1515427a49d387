import { Column, Entity, Index, PrimaryColumn } from 'typeorm';
import type { DedupKeyRow } from '../../domain/kernel/rows.js';
import { IdColumn, JsonColumn, KeyColumn, NumberColumn, TextColumn } from './columns.js';

/** The tags of a call with a bearer token and nothing more. They are too common to be worth an index entry. */
export const PLAIN_BEARER = 'verified:credentialed,integrity:unverifiable';

/** One row. Every commit moves it, on condition that it has not moved, and that orders all replicas. */
@Entity('tree_head')
export class TreeHeadEntity {
  @PrimaryColumn('boolean') only_row!: boolean;
  @NumberColumn() size!: number;
  /** The tables of counters and balances hold the totals of all records before this index. */
  @NumberColumn() flushed!: number;
  /**
   * Moves with each commit that changes the configuration, or that changes `refused_totals` and adds no record. Other
   * replicas then drop all that they have cached.
   */
  @NumberColumn() version!: number;
  /** The latest record's time. */
  @NumberColumn() time!: number;
  /** The roots of the tree's perfect subtrees. */
  @Column('bytea') frontier!: Buffer;
  @TextColumn({ nullable: true }) link!: string | null;
  /** How many migrations the database has had. A process that knows fewer stops. */
  @NumberColumn() schema_version!: number;
}

/**
 * `body` is the record; the other columns repeat parts of it for search. An allowed call pays for three indexes:
 * the key, the agent and the intent. Times never go backwards, so a time is found by bisecting `index`.
 */
@Entity('records')
@Index('records_by_agent', ['agent_id', 'index'], { where: 'agent_id IS NOT NULL' })
@Index('records_by_intent', ['intent_uid', 'index'], { where: 'intent_uid IS NOT NULL' })
@Index('records_by_token', ['jti'], { where: "kind <> 'decision' AND jti IS NOT NULL" })
@Index('records_by_kind', ['kind', 'index'], { where: "kind <> 'decision'" })
@Index('records_by_trust', ['trust', 'index'], { where: `trust <> '${PLAIN_BEARER}'` })
@Index('records_denied', ['index'], { where: 'code IS NOT NULL' })
export class RecordEntity {
  @PrimaryColumn('bigint') index!: number;
  @NumberColumn() time!: number;
  @IdColumn() kind!: string;
  @IdColumn({ nullable: true }) agent_id!: string | null;
  @IdColumn({ nullable: true }) jti!: string | null;
  @IdColumn({ nullable: true }) intent_uid!: string | null;
  /** Why a call was denied. */
  @IdColumn({ nullable: true }) code!: string | null;
  /** The money that the record moves: `kind amount currency`, several of them joined by commas. */
  @IdColumn({ nullable: true }) money!: string | null;
  /** See `trustTags`. */
  @IdColumn({ nullable: true }) trust!: string | null;
  /** Null once pruned, and then `leaf` is its hash. */
  @TextColumn({ nullable: true }) body!: string | null;
  @Column('bytea', { nullable: true }) leaf!: Buffer | null;
}

/** The root of a perfect subtree. Those of the lowest levels are not stored, as a few records give them again. */
@Entity('tree_nodes')
export class TreeNodeEntity {
  @PrimaryColumn('smallint') level!: number;
  @PrimaryColumn('bigint') position!: number;
  @Column('bytea') hash!: Buffer;
}

@Entity('dedup_keys')
@Index('dedup_keys_by_expiry', ['until'])
export class DedupKeyEntity implements DedupKeyRow {
  @KeyColumn() id!: string;
  @NumberColumn({ nullable: true }) until!: number | null;
  @NumberColumn() record!: number;
  @JsonColumn({ nullable: true }) value!: DedupKeyRow['value'];
}

/** A counter or a balance that its own table refused. It is read in that row's place. */
@Entity('refused_totals')
export class RefusedTotalEntity {
  /** The table, the agent and the row's key, as a JSON list. */
  @KeyColumn() id!: string;
  @JsonColumn() row!: object;
}
