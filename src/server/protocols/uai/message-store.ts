import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { SECOND } from '../../../lib/time.js';
import { Allowance } from '../../../platform/fairness/allowance.js';
import { type Sender, senderNamed } from '../../../platform/fairness/sender.js';
import { takeTurn } from '../../../platform/fairness/turns.js';
import { batched } from '../../../store/database/batches.js';
import { IF_NOT_SUPERSEDED } from '../../../store/database/migrations.js';
import { NOW } from '../../../store/database/time.js';
import type { MessageState, MessageOutcome, UaiTaskEntity } from '../../../store/entities/uai.js';
import { SMALL_ANSWER } from '../../execution/answer-body.js';
import type { AllowedCall } from '../../execution/executor.service.js';
import { retryWhileBusy } from '../../../platform/fairness/allowance.js';
import { LIMITS } from './codec/tables.js';

export const LEASE = 15 * SECOND;
const BATCH = 1000;
const SWEEP_BYTES = 64 * 2 ** 20;
/** With the size of a message, this bounds the bytes that one claim gives an agent. */
const CLAIM_PER_AGENT = 8;

const LEASE_END = `${NOW} + ${LEASE}`;

const GIVEN = 'task_id, agent_id, message_id, hash, idempotency_key, body_hash, api_key_id, intent_uid, thread, mode';

// Replicas take turns, as two that insert the same ids in opposite orders would wait for each other.
const RESERVE = `
  WITH given AS (
    SELECT m.*, CASE
      WHEN u.bytes >= ${LIMITS.stored_bytes} THEN 'stored_bytes'
      WHEN mode = 'async' AND ${LIMITS.open_tasks} < coalesce(u.open, 0) +
        count(*) FILTER (WHERE mode = 'async') OVER (PARTITION BY agent_id ORDER BY task_id) THEN 'open_tasks'
      END AS reached
    FROM json_populate_recordset(NULL::uai_tasks, $1) m
    LEFT JOIN LATERAL (SELECT bytes, open FROM uai_usage WHERE agent_id = m.agent_id LIMIT 1) u ON true
  ), inserted AS (
    INSERT INTO uai_tasks (${GIVEN}, state, due_at)
    SELECT ${GIVEN}, 'deciding', ${LEASE_END} FROM pg_advisory_xact_lock(hashtext('uai_tasks')), given
    WHERE reached IS NULL ON CONFLICT DO NOTHING RETURNING task_id)
  SELECT task_id, 'reserved' AS reservation FROM inserted
  UNION ALL SELECT task_id, reached FROM given WHERE reached IS NOT NULL`;

// JSON travels as text, because PostgreSQL cannot take apart a document that holds an escaped NUL.
// $3 is the result of a move that goes alone, which as bytes needs no escaping.
const MOVE = `
  WITH moved AS (
    UPDATE uai_tasks m SET state = s.next, due_at = ${NOW} + s.wait, record = coalesce(s.record, m.record),
      parameters = s.parameters::json, status = s.status, result = coalesce($3, convert_to(s.result, 'UTF8')),
      failure = s.failure, bytes = s.bytes
    FROM json_to_recordset($1) AS s (
      task_id text, was text, next text, wait bigint, record bigint, parameters text,
      status bigint, result text, failure text, bytes bigint)
    WHERE m.task_id = ANY ($2) AND m.task_id = s.task_id AND m.state = s.was RETURNING m.task_id)
  SELECT * FROM moved`;

const RELEASE = `
  DELETE FROM uai_tasks m USING unnest($1::text[], $2::text[]) AS s (task_id, state)
  WHERE m.task_id = ANY ($1) AND m.task_id = s.task_id AND m.state = s.state`;

const RENEW = `
  UPDATE uai_tasks SET due_at = ${LEASE_END} WHERE task_id IN (
    SELECT task_id FROM uai_tasks WHERE task_id = ANY ($1) AND state IN ('deciding', 'running') FOR UPDATE SKIP LOCKED)`;

// $1 is the number of free slots, and $2 says how many each agent holds. As with an `Allowance`, an agent gets another
// only while it would hold no more than are free. Those who hold least go first, then those who have waited longest.
const CLAIM = `
  WITH waiting AS (
    SELECT agent_id, waiting_since, coalesce(($2::json ->> agent_id)::int, 0) AS held FROM uai_usage
    WHERE queued > 0 AND ${IF_NOT_SUPERSEDED}
    ORDER BY waiting_since LIMIT $1::int + (SELECT count(*) FROM json_object_keys($2::json))
  ), offered AS (
    SELECT task_id, parameters, waiting_since, held + row_number() OVER (PARTITION BY agent_id ORDER BY due_at) AS holds
    FROM waiting, LATERAL (
      SELECT task_id, parameters, due_at FROM uai_tasks WHERE agent_id = waiting.agent_id AND state = 'queued'
      ORDER BY due_at LIMIT least(${CLAIM_PER_AGENT}, greatest(0, $1::int - held + 1) / 2) FOR UPDATE SKIP LOCKED) oldest
  ), next AS (
    SELECT * FROM (SELECT *, row_number() OVER (ORDER BY holds, waiting_since) - 1 AS ahead FROM offered) ranked
    WHERE holds <= $1::int - ahead
  ), claimed AS (
    UPDATE uai_tasks m SET state = 'running', due_at = ${LEASE_END}, parameters = NULL, bytes = NULL
    FROM next WHERE m.task_id = ANY (ARRAY(SELECT task_id FROM next)) AND m.task_id = next.task_id
    RETURNING m.task_id, agent_id, intent_uid, thread, record, next.parameters::text)
  SELECT * FROM claimed`;

const TAKE_LAPSED = `
  WITH lapsed AS (
    SELECT task_id FROM uai_tasks WHERE state IN ('deciding', 'running', 'abandoned') AND due_at < ${NOW} AND ${IF_NOT_SUPERSEDED}
    LIMIT ${BATCH} FOR UPDATE SKIP LOCKED
  ), taken AS (
    UPDATE uai_tasks m SET state = 'abandoned', due_at = ${LEASE_END}
    FROM lapsed WHERE m.task_id = lapsed.task_id RETURNING m.task_id, agent_id, api_key_id, record)
  SELECT * FROM taken`;

const SWEEP = `
  WITH due AS (
    SELECT task_id, coalesce(bytes, 0) AS bytes FROM uai_tasks WHERE state = 'ended' AND due_at < ${NOW} AND ${IF_NOT_SUPERSEDED}
    LIMIT ${BATCH} FOR UPDATE SKIP LOCKED
  ), sized AS (
    SELECT task_id, sum(bytes) OVER (ROWS UNBOUNDED PRECEDING) - bytes AS bytes_before FROM due
  ), swept AS (
    DELETE FROM uai_tasks WHERE task_id = ANY (ARRAY(SELECT task_id FROM sized WHERE bytes_before < ${SWEEP_BYTES}))
    RETURNING 1)
  SELECT (SELECT count(*) FROM due) > count(*) OR count(*) = ${BATCH} AS more FROM swept`;

export type NewMessage = Pick<
  UaiTaskEntity,
  | 'task_id'
  | 'agent_id'
  | 'message_id'
  | 'hash'
  | 'idempotency_key'
  | 'body_hash'
  | 'api_key_id'
  | 'intent_uid'
  | 'thread'
  | 'mode'
>;

/** A limit that its agent has reached. */
export type StorageLimit = 'stored_bytes' | 'open_tasks';

/** `taken` if another message has its id or its idempotency key. */
export type Reservation = 'reserved' | 'taken' | StorageLimit;

export interface Task extends AllowedCall, Pick<UaiTaskEntity, 'task_id' | 'thread'> {}

export type Lapsed = Pick<UaiTaskEntity, 'task_id' | 'agent_id' | 'api_key_id' | 'record'>;

type Owned = Pick<UaiTaskEntity, 'task_id' | 'agent_id'>;

interface Move extends Owned {
  was: MessageState;
  next: MessageState;
  /** Milliseconds until it is due. */
  wait: number;
  record?: number;
  parameters?: string;
  status?: number;
  result?: Buffer;
  failure?: string;
  bytes?: number;
}

/** Each step is one statement, on condition of the state that it leaves, so no transaction spans other work. */
@Injectable()
export class MessageStore {
  /** Batches are filled in order of arrival, so this keeps one agent from being far ahead of another. */
  private readonly reservations = new Allowance(128, 'the 128 messages that take their ids at once');
  private readonly largeWrites = new Allowance(2, 'the 2 large rows that are written at once');

  private readonly reserveInBatch = batched(async (messages: NewMessage[]) => {
    const rows = await this.database.query<{ task_id: string; reservation: Reservation }[]>(RESERVE, [
      JSON.stringify(messages),
    ]);
    const byTask = new Map(rows.map(({ task_id, reservation }) => [task_id, reservation]));
    return messages.map(({ task_id }) => byTask.get(task_id) ?? 'taken');
  });

  private readonly moveInBatch = batched((moves: Move[]) => this.moveAll(moves));

  readonly release = batched(async (rows: Pick<UaiTaskEntity, 'task_id' | 'state'>[]) => {
    await this.database.query(RELEASE, [rows.map(({ task_id }) => task_id), rows.map(({ state }) => state)]);
    return rows.map(() => undefined);
  });

  constructor(private readonly database: DataSource) {}

  reserve(sender: Sender, message: NewMessage): Promise<Reservation> {
    return this.reservations.during(sender, () => this.reserveInBatch(message));
  }

  enqueue({ task_id, agent_id, record, parameters }: Task): Promise<boolean> {
    const bytes = Buffer.byteLength(parameters);
    return this.move({ task_id, agent_id, was: 'deciding', next: 'queued', wait: 0, record, parameters, bytes });
  }

  start({ task_id, agent_id, record }: Task): Promise<boolean> {
    return this.move({ task_id, agent_id, was: 'deciding', next: 'running', wait: LEASE, record });
  }

  /** No limit applies here, since the call is paid for. */
  end({ task_id, agent_id }: Owned, was: MessageState, outcome: MessageOutcome): Promise<boolean> {
    return this.move({ task_id, agent_id, was, next: 'ended', wait: LIMITS.outcome_kept, ...outcome });
  }

  /** `held` has the number of tasks that this replica runs for each agent. */
  claim(freeSlots: number, held: ReadonlyMap<string, number>): Promise<Task[]> {
    return this.database.query(CLAIM, [freeSlots, JSON.stringify(Object.fromEntries(held))]);
  }

  async renew(taskIds: string[]): Promise<void> {
    await this.database.query(RENEW, [taskIds]);
  }

  takeLapsed(): Promise<Lapsed[]> {
    return this.database.query(TAKE_LAPSED);
  }

  /** Tells whether more may be left. */
  async sweep(): Promise<boolean> {
    return (await this.database.query<[{ more: boolean }]>(SWEEP))[0].more;
  }

  /** A large row goes alone, so that no batch is large and no small row waits for it. */
  private async move(move: Move): Promise<boolean> {
    const { result, ...rest } = move;
    if ((move.bytes ?? 0) <= SMALL_ANSWER) return this.moveInBatch(move);
    const write = async (): Promise<boolean> => {
      await takeTurn();
      return (await this.moveAll([rest], result)).includes(true);
    };
    return retryWhileBusy(() => this.largeWrites.during(senderNamed('agent', move.agent_id), write));
  }

  private async moveAll(moves: Move[], largeResult?: Buffer): Promise<boolean[]> {
    const ids = moves.map(({ task_id }) => task_id);
    const given = JSON.stringify(moves.map((move) => ({ ...move, result: move.result?.toString() })));
    const rows = await this.database.query<{ task_id: string }[]>(MOVE, [given, ids, largeResult ?? null]);
    const moved = new Set(rows.map(({ task_id }) => task_id));
    return ids.map((id) => moved.has(id));
  }
}
