import { Column, Entity, Index } from 'typeorm';
import type { Arguments } from '../../domain/catalog/parameters/check.js';
import { IdColumn, JsonColumn, KeyColumn, NumberColumn, TextColumn } from './columns.js';

/** A backend's answer, with its content under the name that says how to read it. */
export type BackendResult = { status: number; content_type?: string } & (
  { json: unknown } | { text: string } | { base64: string }
);

/** What a reply needs of the message that it answers. */
export interface Thread {
  message_id: string;
  source: { type: string; id: string };
  conversation_id: string;
  correlation_id?: string;
  traceparent?: string;
  trace_id: string;
}

/**
 * `deciding` -> `queued` (if async) -> `running` -> `ended`. A row whose lease runs out is `abandoned` until its call
 * is credited. Nothing leads back to `queued` or `running`, which is why no call runs twice.
 */
export type MessageState = 'deciding' | 'queued' | 'running' | 'abandoned' | 'ended';

/** A backend's answer as a `Result` in RFC 8785 form, which is never parsed again. */
export interface StoredResult {
  status: number;
  bytes: number;
  /** Absent if it is large, and must be read from the store in parts. */
  result?: Buffer;
}

export type MessageOutcome = StoredResult | { failure: string };

export type FirstSchemaOutcome = { result: BackendResult } | { failure: string };

/** An intent request that has taken its id, and the task that runs it. It never holds a PAT. */
@Entity('uai_tasks')
@Index('uai_tasks_by_id', ['agent_id', 'message_id'], { unique: true })
@Index('uai_tasks_by_key', ['agent_id', 'idempotency_key'], { unique: true, where: 'idempotency_key IS NOT NULL' })
@Index('uai_tasks_by_state', ['state', 'due_at'])
@Index('uai_tasks_queued', ['agent_id', 'due_at'], { where: "state = 'queued'" })
export class UaiTaskEntity {
  /** Also the idempotency key of the decision, by which the ledger can be asked about it after a crash. */
  @KeyColumn() task_id!: string;
  @IdColumn() agent_id!: string;
  @IdColumn() message_id!: string;
  @IdColumn() hash!: string;
  @IdColumn({ nullable: true }) idempotency_key!: string | null;
  @IdColumn() body_hash!: string;
  /** The API key that came with it, since the ledger scopes idempotency keys by that. */
  @IdColumn({ nullable: true }) api_key_id!: string | null;
  @IdColumn() intent_uid!: string;
  @JsonColumn() thread!: Thread;
  @TextColumn() mode!: 'sync' | 'async';
  @IdColumn() state!: MessageState;
  /** By the database's clock: when it was queued, when its lease ends or, once it has ended, when it is deleted. */
  @NumberColumn() due_at!: number;
  /** The decision that allowed it. */
  @NumberColumn({ nullable: true }) record!: number | null;
  /** Kept only while it is queued. */
  @JsonColumn({ nullable: true }) parameters!: Arguments | null;
  /** Only in a row that ended under the first schema, until it is read and moved to the columns below. */
  @JsonColumn({ nullable: true }) outcome!: FirstSchemaOutcome | null;
  @NumberColumn({ nullable: true }) status!: number | null;
  @Column('bytea', { nullable: true }) result!: Buffer | null;
  @TextColumn({ nullable: true }) failure!: string | null;
  /** The size of its parameters or its result. Triggers add these up for each agent, in `uai_usage`. */
  @NumberColumn({ nullable: true }) bytes!: number | null;
}
