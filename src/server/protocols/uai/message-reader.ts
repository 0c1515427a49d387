import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { SMALL_ANSWER } from '../../execution/answer-body.js';
import { retryWhileBusy } from '../../../platform/fairness/allowance.js';
import { Allowance } from '../../../platform/fairness/allowance.js';
import { type Sender, senderNamed } from '../../../platform/fairness/sender.js';
import { Codec } from './codec.service.js';
import type { NewMessage } from './message-store.js';
import type { MessageOutcome, UaiTaskEntity } from '../../../store/entities/uai.js';

const PART_BYTES = 256 * 1024;

const SELECT = `
  SELECT task_id, agent_id, message_id, hash, body_hash, thread, mode, state, record, status, failure, bytes,
    CASE WHEN bytes <= ${SMALL_ANSWER} THEN result END AS result, outcome IS NOT NULL AS is_unconverted
  FROM uai_tasks`;

const FIND = `${SELECT} WHERE agent_id = $1 AND task_id = $2`;

const FIND_EXISTING = `
  ${SELECT} WHERE agent_id = $1 AND message_id = $2
  UNION ALL ${SELECT} WHERE agent_id = $1 AND idempotency_key = $3`;

const PART = `SELECT substring(result FROM $2::int + 1 FOR ${PART_BYTES}) AS part FROM uai_tasks WHERE task_id = $1`;

const UNCONVERTED = 'SELECT outcome::text AS text FROM uai_tasks WHERE task_id = $1 AND outcome IS NOT NULL';

const CONVERT = `
  UPDATE uai_tasks SET outcome = NULL, status = $2, result = $3, failure = $4, bytes = $5 WHERE task_id = $1`;

type Head = Pick<
  UaiTaskEntity,
  'task_id' | 'agent_id' | 'message_id' | 'hash' | 'body_hash' | 'thread' | 'mode' | 'state' | 'record'
>;

interface Row extends Head, Pick<UaiTaskEntity, 'status' | 'result' | 'failure' | 'bytes'> {
  is_unconverted: boolean;
}

export interface FoundMessage extends Head {
  /** Null until it has ended. */
  outcome: MessageOutcome | null;
}

/** Reads stored messages. Each query is small, and no agent has more than two running. */
@Injectable()
export class MessageReader {
  private readonly queries = new Allowance(4, 'the 4 reads of UAI-1 messages that run at once');
  private readonly conversions = new Allowance(2, 'the 2 earlier outcomes that are converted at once');

  constructor(
    private readonly database: DataSource,
    private readonly codec: Codec,
  ) {}

  /** The stored message that has this one's id, or else its idempotency key. */
  async findExisting(
    sender: Sender,
    { agent_id, message_id, idempotency_key }: NewMessage,
  ): Promise<FoundMessage | null> {
    const rows = await this.query<Row>(sender, FIND_EXISTING, [agent_id, message_id, idempotency_key]);
    return this.found(sender, rows.find((row) => row.message_id === message_id) ?? rows[0]);
  }

  async find(sender: Sender, agentId: string, taskId: string): Promise<FoundMessage | null> {
    return this.found(sender, (await this.query<Row>(sender, FIND, [agentId, taskId]))[0]);
  }

  /** Reads each part only when it is asked for. */
  async *resultOf(agentId: string, taskId: string, bytes: number): AsyncGenerator<Buffer> {
    const sender = senderNamed('agent', agentId);
    for (let start = 0; start < bytes; start += PART_BYTES) {
      const [row] = await retryWhileBusy(() => this.query<{ part: Buffer }>(sender, PART, [taskId, start]));
      if (!row) throw new Error('The result expired while it was being sent.');
      yield row.part;
    }
  }

  private query<Result>(sender: Sender, statement: string, values: unknown[]): Promise<Result[]> {
    return this.queries.during(sender, () => this.database.query<Result[]>(statement, values));
  }

  private async found(sender: Sender, row: Row | undefined): Promise<FoundMessage | null> {
    if (!row) return null;
    const { status, result, failure, bytes, is_unconverted, ...head } = row;
    if (is_unconverted) {
      await this.conversions.during(sender, () => this.convert(sender, head.task_id));
      return this.find(sender, head.agent_id, head.task_id);
    }
    if (failure !== null) return { ...head, outcome: { failure } };
    return { ...head, outcome: status === null ? null : { status, bytes: bytes ?? 0, result: result ?? undefined } };
  }

  /** An outcome of the first schema is converted when it is first read, so that no migration has to parse them all. */
  private async convert(sender: Sender, taskId: string): Promise<void> {
    const [row] = await this.database.query<{ text: string }[]>(UNCONVERTED, [taskId]);
    if (!row) return;
    const outcome = await this.codec.convert(sender, row.text);
    const columns =
      'failure' in outcome
        ? [null, null, outcome.failure, null]
        : [outcome.status, outcome.result, null, outcome.bytes];
    await this.database.query(CONVERT, [taskId, ...columns]);
  }
}
