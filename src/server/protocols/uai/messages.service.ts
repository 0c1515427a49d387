import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { Answer } from '../../../domain/decisions/authorize.js';
import { denialOf, rateHeaders } from '../../../domain/decisions/reply.js';
import { refuseOn, type Rejection, rejectionOf } from '../../../domain/tokens/validity.js';
import { Refusal, type RefusalDetails } from '../../../lib/refusal.js';
import { HOUR, SECOND } from '../../../lib/time.js';
import type { Sender } from '../../../platform/fairness/sender.js';
import { unavailable } from '../../../platform/outage.js';
import type { MessageOutcome, UaiTaskEntity } from '../../../store/entities/uai.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { Decisions } from '../../api/decisions/decisions.service.js';
import type { Caller } from '../../api/keys/api-keys.service.js';
import { ownerOf, Pats, tokenFor } from '../../api/tokens/pats.service.js';
import { Executor } from '../../execution/executor.service.js';
import type { ReadMessage } from './codec.tasks.js';
import { UaiRefusal } from './codec/errors.js';
import { LIMITS } from './codec/tables.js';
import { type FoundMessage, MessageReader } from './message-reader.js';
import { MessageStore, type NewMessage, type StorageLimit } from './message-store.js';
import { Tasks } from './tasks.service.js';

/** How long a duplicate waits for the message that it repeats, and how often it polls. */
const DUPLICATE_TIMEOUT = 10 * SECOND;
const PAUSE = { first: 10, longest: 500 };

export interface Handled extends Pick<UaiTaskEntity, 'task_id' | 'agent_id' | 'record'> {
  /** Null when the task is to be followed. */
  outcome: MessageOutcome | null;
  /** Absent for a repeat, which is not decided again. */
  answer?: Answer;
}

/** Runs each intent request once. A refused message spends nothing, and so does not use up its id. */
@Injectable()
export class Messages {
  constructor(
    private readonly store: MessageStore,
    private readonly reader: MessageReader,
    private readonly tasks: Tasks,
    private readonly executor: Executor,
    private readonly decisions: Decisions,
    private readonly pats: Pats,
    private readonly ledger: Ledger,
  ) {}

  async handle(sender: Sender, pat: string, received: ReadMessage, enforcer?: Caller): Promise<Handled> {
    const { thread, call, untimely, hash, body_hash, idempotency_key = null } = received;
    const { agent_id, rejection } = await this.holderOf(pat);
    if (call.message?.integrity !== 'verified') {
      throw refusalOf(await this.decisions.authorize(pat, call, enforcer), { computed_checksum: call.body_digest });
    }

    const message: NewMessage = {
      ...{ task_id: randomUUID(), agent_id, message_id: thread.message_id, hash, idempotency_key, body_hash },
      ...{ api_key_id: call.by ?? null, intent_uid: call.intent_uid, thread, mode: received.mode },
    };
    const deadline = Date.now() + DUPLICATE_TIMEOUT;
    let existing: FoundMessage | null = null;
    for (let pause = PAUSE.first; ; pause = Math.min(2 * pause, PAUSE.longest)) {
      const reservation = untimely.length || existing ? 'taken' : await this.store.reserve(sender, message);
      if (reservation === 'reserved') {
        return this.tasks.holding(message.task_id, () => this.runFirst(sender, pat, message, received, enforcer));
      }
      refuseOn(rejection);
      // A repeat stores nothing, so it is answered whatever limit is reached.
      existing = await this.reader.findExisting(sender, message);
      if (!existing && untimely.length) throw UaiRefusal.over(untimely);
      if (!existing && reservation !== 'taken') throw limitReached(reservation);
      const late = Date.now() >= deadline;
      const repeat = existing && repeatOf(existing, message, late);
      if (repeat) return repeat;
      if (late) throw unavailable('A message with this id is still being decided. Send it again shortly.');
      // Only a message that another replica holds has to be looked for again and again.
      await Promise.all([setTimeout(pause), existing && until(deadline, this.tasks.workOn(existing.task_id))]);
    }
  }

  /** Another agent's task is reported as missing. */
  async taskOf(sender: Sender, pat: string, taskId: string): Promise<FoundMessage> {
    const holder = await this.pats.asHolder(pat, (_view, { agent_id }) => agent_id);
    const row = await this.reader.find(sender, holder, taskId);
    if (row) return row;
    throw new UaiRefusal('task_not_found', 'You have no task with this id. An outcome is kept for 24 hours.');
  }

  /** A revoked token is not refused yet, so that the denial of its new message is recorded. */
  async holderOf(pat: string): Promise<{ agent_id: string; rejection?: Rejection }> {
    const presented = await this.pats.open(pat);
    return this.ledger.run((view) => {
      const token = tokenFor(view, presented);
      if ('code' in token) throw new Refusal(token.code, token.message);
      return { agent_id: token.agent_id, rejection: rejectionOf(view, token) };
    }, ownerOf(presented));
  }

  private async runFirst(
    sender: Sender,
    pat: string,
    message: NewMessage,
    { call }: ReadMessage,
    enforcer?: Caller,
  ): Promise<Handled> {
    const { task_id, agent_id, intent_uid, thread, mode } = message;
    const { answer, parameters, plan } = await this.executor
      .admit(sender, pat, { ...call, idempotency_key: task_id }, enforcer)
      .catch(async (error: unknown) => {
        // After an outage the call may have been charged, so its row is left for recovery.
        if (error instanceof Refusal && error.code !== 'unavailable')
          await this.store.release({ task_id, state: 'deciding' });
        throw error;
      });
    if (!isAllowed(answer)) {
      await this.store.release({ task_id, state: 'deciding' });
      throw refusalOf(answer);
    }

    const { record } = answer;
    const task = { task_id, agent_id, intent_uid, thread, record, parameters, plan };
    if (!(await (mode === 'async' ? this.store.enqueue(task) : this.store.start(task)))) {
      await this.tasks.credit(record);
      throw unavailable('The decision took too long, so the call was credited and not run. Send it again.');
    }
    if (mode === 'sync') return { task_id, agent_id, record, answer, outcome: await this.tasks.run(task) };
    this.tasks.wake();
    return { task_id, agent_id, record, answer, outcome: null };
  }
}

const isAllowed = (answer: Answer): answer is Answer & { record: number } => answer.allowed && answer.record !== null;

function limitReached(limit: StorageLimit): Refusal {
  const [message, retry_after] =
    limit === 'open_tasks'
      ? [`This agent has its limit of ${LIMITS.open_tasks} tasks that have not ended. Wait for some to end.`, 1]
      : [
          `This agent has its limit of ${LIMITS.stored_bytes} bytes of stored results and queued parameters. Each result is kept for 24 hours.`,
          HOUR / SECOND,
        ];
  return new Refusal('too_many_requests', message, { retry_after, limit });
}

/** Waits for `work`, but not past the deadline. */
function until(deadline: number, work: Promise<unknown> | undefined): Promise<void> | undefined {
  return (
    work &&
    new Promise((resolve) => {
      const timer = globalThis.setTimeout(resolve, deadline - Date.now());
      void work.then(() => {
        clearTimeout(timer);
        resolve();
      });
    })
  );
}

/** What the first message was answered. Undefined while that is worth waiting for. */
function repeatOf(first: FoundMessage, message: NewMessage, late: boolean): Handled | undefined {
  const { task_id, agent_id, record, mode, outcome } = first;
  // It may yet be refused, which would free its id.
  if (record === null) return undefined;
  const sameId = first.message_id === message.message_id;
  if (sameId ? first.hash !== message.hash : first.body_hash !== message.body_hash) {
    const pointer = sameId ? '/message_id' : '/delivery/idempotency_key';
    const text = `\`${pointer.slice(1)}\` was used for a different message, in record ${record}. Choose a new one.`;
    throw new UaiRefusal('replay_conflict', text, { errors: [{ pointer, message: text }] });
  }
  if (mode === 'sync' && !outcome && !late) return undefined;
  return { task_id, agent_id, record, outcome: mode === 'sync' ? outcome : null };
}

/** A UAI-1 error says in its body when to try again. */
function refusalOf(answer: Answer, more?: RefusalDetails): Refusal {
  const retry_after = rateHeaders(answer, Date.now())['retry-after'] as number | undefined;
  return denialOf(answer, { retry_after, ...more });
}
