import { Injectable } from '@nestjs/common';
import { DataSource, type Repository } from 'typeorm';
import { SECOND } from '../../core/time.js';
import { LIMITS } from '../../core/uai/tables.js';
import type { AllowedCall } from '../../execution/executor.service.js';
import { batched } from '../../platform/database/batches.js';
import { NOW } from '../../platform/database/clock.js';
import { StoredMessage, type MessageState, type Outcome } from './message.entity.js';

export const LEASE = 15 * SECOND;
const BATCH = 1000;

const LEASE_END = `${NOW} + ${LEASE}`;

const GIVEN = 'task_id, agent_id, message_id, hash, idempotency_key, body_hash, api_key_id, intent_uid, thread, mode';

// Replicas take turns, as two that insert the same ids in opposite orders would wait for each other.
const RESERVE = `
  INSERT INTO uai_messages (${GIVEN}, state, due_at)
  SELECT ${GIVEN}, 'deciding', ${LEASE_END}
  FROM pg_advisory_xact_lock(hashtext('uai_messages')), json_populate_recordset(NULL::uai_messages, $1)
  ON CONFLICT DO NOTHING RETURNING task_id`;

// JSON travels as text, because PostgreSQL cannot take apart a document that holds an escaped NUL.
const MOVE = `
  WITH moved AS (
    UPDATE uai_messages m SET state = s.next, due_at = ${NOW} + s.wait, record = coalesce(s.record, m.record),
      parameters = s.parameters::json, outcome = s.outcome::json
    FROM json_to_recordset($1) AS s (id text, was text, next text, wait bigint, record bigint, parameters text, outcome text)
    WHERE m.task_id = ANY ($2) AND m.task_id = s.id AND m.state = s.was RETURNING task_id)
  SELECT * FROM moved`;

const RENEW = `
  UPDATE uai_messages SET due_at = ${LEASE_END} WHERE task_id IN (
    SELECT task_id FROM uai_messages WHERE task_id = ANY ($1) AND state IN ('deciding', 'running') FOR UPDATE SKIP LOCKED)`;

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

export interface Task extends AllowedCall, Pick<StoredMessage, 'task_id' | 'thread'> {}

interface Move {
  id: string;
  was: MessageState;
  next: MessageState;
  /** Milliseconds until it is due. */
  wait: number;
  record?: number;
  parameters?: string;
  outcome?: string;
}

/** Each step is one statement, on condition of the state that it leaves, so no transaction spans other work. */
@Injectable()
export class MessageStore {
  private readonly rows: Repository<StoredMessage>;

  /** False if its id or its idempotency key is taken. */
  readonly reserve = batched((messages: NewMessage[]) => {
    const ids = messages.map(({ task_id }) => task_id);
    return this.touched(ids, RESERVE, [JSON.stringify(messages)]);
  });

  private readonly move = batched((moves: Move[]) => {
    const ids = moves.map(({ id }) => id);
    return this.touched(ids, MOVE, [JSON.stringify(moves), ids]);
  });

  constructor(dataSource: DataSource) {
    this.rows = dataSource.getRepository(StoredMessage);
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

  enqueue({ task_id: id, record, parameters }: Task): Promise<boolean> {
    return this.move({ id, was: 'deciding', next: 'queued', wait: 0, record, parameters: JSON.stringify(parameters) });
  }

  start({ task_id: id, record }: Task): Promise<boolean> {
    return this.move({ id, was: 'deciding', next: 'running', wait: LEASE, record });
  }

  end(id: string, was: MessageState, outcome: Outcome): Promise<boolean> {
    return this.move({ id, was, next: 'ended', wait: LIMITS.outcome_kept, outcome: JSON.stringify(outcome) });
  }

  claim(most: number): Promise<Task[]> {
    return this.rows.query(CLAIM, [most]);
  }

  async renew(taskIds: string[]): Promise<void> {
    await this.rows.query(RENEW, [taskIds]);
  }

  takeLapsed(): Promise<StoredMessage[]> {
    return this.rows.query(TAKE_LAPSED);
  }

  /** Tells whether more may be left. */
  async sweep(): Promise<boolean> {
    const [, count] = await this.rows.query<[unknown, number]>(SWEEP);
    return count === BATCH;
  }

  /** Which of these tasks a statement gave back. */
  private async touched(ids: string[], statement: string, values: unknown[]): Promise<boolean[]> {
    const rows = await this.rows.query<{ task_id: string }[]>(statement, values);
    const given = new Set(rows.map(({ task_id }) => task_id));
    return ids.map((id) => given.has(id));
  }
}
