import { Injectable } from '@nestjs/common';
import { DataSource, type Repository } from 'typeorm';
import type { Arguments } from '../../core/parameters/check.js';
import { SECOND } from '../../core/time.js';
import { LIMITS } from '../../core/uai/tables.js';
import { StoredMessage, type MessageState, type Outcome } from './message.entity.js';

export const LEASE = 15 * SECOND;
const BATCH = 1000;

// One clock for all replicas.
const NOW = "(date_part('epoch', now()) * 1000)::bigint";
const LEASE_END = `${NOW} + ${LEASE}`;

const GIVEN = 'task_id, agent_id, message_id, hash, idempotency_key, body_hash, api_key_id, intent_uid, thread, mode';

const RESERVE = `
  INSERT INTO uai_messages (${GIVEN}, state, due_at)
  SELECT ${GIVEN}, 'deciding', ${LEASE_END} FROM json_populate_record(NULL::uai_messages, $1)
  ON CONFLICT DO NOTHING RETURNING task_id`;

const CLAIM = `
  WITH next AS (
    SELECT task_id, parameters FROM uai_messages WHERE state = 'queued' ORDER BY due_at LIMIT $1 FOR UPDATE SKIP LOCKED
  ), claimed AS (
    UPDATE uai_messages m SET state = 'running', due_at = ${LEASE_END}, parameters = NULL
    FROM next WHERE m.task_id = next.task_id
    RETURNING m.task_id, agent_id, intent_uid, thread, record, next.parameters)
  SELECT * FROM claimed`;

const TAKE_LAPSED = `
  WITH lapsed AS (
    SELECT task_id FROM uai_messages WHERE state IN ('deciding', 'running', 'abandoned') AND due_at < ${NOW}
    LIMIT ${BATCH} FOR UPDATE SKIP LOCKED
  ), taken AS (
    UPDATE uai_messages m SET state = 'abandoned', due_at = ${LEASE_END}
    FROM lapsed WHERE m.task_id = lapsed.task_id RETURNING m.*)
  SELECT * FROM taken`;

const SWEEP = `
  DELETE FROM uai_messages WHERE task_id IN (
    SELECT task_id FROM uai_messages WHERE state = 'ended' AND due_at < ${NOW} LIMIT ${BATCH} FOR UPDATE SKIP LOCKED)`;

export type NewMessage = Omit<StoredMessage, 'state' | 'due_at' | 'record' | 'parameters' | 'outcome'>;

export interface Task extends Pick<StoredMessage, 'task_id' | 'agent_id' | 'intent_uid' | 'thread'> {
  record: number;
  parameters: Arguments;
}

/** Each step is one statement, on condition of the state that it leaves, so no transaction spans other work. */
@Injectable()
export class MessageStore {
  private readonly rows: Repository<StoredMessage>;

  constructor(dataSource: DataSource) {
    this.rows = dataSource.getRepository(StoredMessage);
  }

  /** False if its id or its idempotency key is taken. */
  async reserve(message: NewMessage): Promise<boolean> {
    return (await this.rows.query<unknown[]>(RESERVE, [JSON.stringify(message)])).length > 0;
  }

  /** The holder of its id, or else of its idempotency key. */
  async rivalOf({ agent_id, message_id, idempotency_key }: NewMessage): Promise<StoredMessage | null> {
    const sameId = await this.rows.findOneBy({ agent_id, message_id });
    return sameId ?? (idempotency_key === null ? null : this.rows.findOneBy({ agent_id, idempotency_key }));
  }

  find(agent_id: string, task_id: string): Promise<StoredMessage | null> {
    return this.rows.findOneBy({ agent_id, task_id });
  }

  async release(task_id: string, state: MessageState): Promise<void> {
    await this.rows.delete({ task_id, state });
  }

  enqueue({ task_id, record, parameters }: Task): Promise<boolean> {
    const changes = `state = 'queued', due_at = ${NOW}, record = $3, parameters = $4`;
    return this.move(task_id, 'deciding', changes, record, JSON.stringify(parameters));
  }

  start({ task_id, record }: Task): Promise<boolean> {
    return this.move(task_id, 'deciding', `state = 'running', due_at = ${LEASE_END}, record = $3`, record);
  }

  end(task_id: string, from: MessageState, outcome: Outcome): Promise<boolean> {
    const changes = `state = 'ended', due_at = ${NOW} + ${LIMITS.outcome_kept}, outcome = $3`;
    return this.move(task_id, from, changes, JSON.stringify(outcome));
  }

  claim(most: number): Promise<Task[]> {
    return this.rows.query(CLAIM, [most]);
  }

  async renew(taskIds: string[]): Promise<void> {
    await this.rows.query(
      `UPDATE uai_messages SET due_at = ${LEASE_END} WHERE task_id = ANY($1) AND state IN ('deciding', 'running')`,
      [taskIds],
    );
  }

  takeLapsed(): Promise<StoredMessage[]> {
    return this.rows.query(TAKE_LAPSED);
  }

  /** Tells whether more may be left. */
  async sweep(): Promise<boolean> {
    const [, count] = await this.rows.query<[unknown, number]>(SWEEP);
    return count === BATCH;
  }

  private async move(task_id: string, from: MessageState, changes: string, ...values: unknown[]): Promise<boolean> {
    const statement = `UPDATE uai_messages SET ${changes} WHERE task_id = $1 AND state = $2`;
    const [, count] = await this.rows.query<[unknown, number]>(statement, [task_id, from, ...values]);
    return count === 1;
  }
}
