import { Injectable } from '@nestjs/common';
import type { Sender } from '../../../platform/fairness/sender.js';
import { inSlice } from '../../../platform/fairness/turns.js';
import { isSmall, type TaskRunner, Workers } from '../../../platform/workers/workers.js';
import type { MessageOutcome, StoredResult } from '../../../store/entities/uai.js';
import type { BackendReply } from '../../execution/backends.service.js';
import * as tasks from './codec.tasks.js';
import type { ReplySource as From } from './codec/compose.js';

const TASKS = new URL('codec.tasks.js', import.meta.url);

/** Parses and canonicalises: here what is small, and the rest on a worker thread. */
@Injectable()
export class Codec {
  private readonly forAgents: TaskRunner<typeof tasks>;
  private readonly forStrangers: TaskRunner<typeof tasks>;

  constructor(workers: Workers) {
    this.forAgents = workers.tasksIn(TASKS, 'messages');
    this.forStrangers = workers.tasksIn(TASKS, 'strangers');
  }

  read(sender: Sender, message: tasks.Incoming): Promise<tasks.ReadMessage> {
    return isSmall(message.text) ? inSlice(sender, () => tasks.read(message)) : this.forAgents(sender, 'read', message);
  }

  /** The text of the message's conformance result. */
  conformance(sender: Sender, message: tasks.Incoming & { from: From }): Promise<string> {
    return isSmall(message.text)
      ? inSlice(sender, () => tasks.conformance(message))
      : this.forStrangers(sender, 'conformance', message);
  }

  async encode(sender: Sender, { status, contentType, body }: BackendReply): Promise<Required<StoredResult>> {
    const reply = { status, contentType, body };
    return stored(
      await (isSmall(body) ? inSlice(sender, () => tasks.encode(reply)) : this.forAgents(sender, 'encode', reply)),
    );
  }

  /** Takes the text of an outcome of the first schema. */
  async convert(sender: Sender, text: string): Promise<MessageOutcome> {
    const outcome = await (isSmall(text)
      ? inSlice(sender, () => tasks.convert(text))
      : this.forAgents(sender, 'convert', text));
    return 'failure' in outcome ? outcome : stored(outcome);
  }
}

/** A `Buffer` comes from another thread as plain bytes. */
const stored = ({ status, result }: tasks.Encoded): Required<StoredResult> => ({
  status,
  bytes: result.length,
  result: Buffer.from(result.buffer, result.byteOffset, result.length),
});
