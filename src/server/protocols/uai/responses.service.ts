import { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Allowance, retryWhileBusy } from '../../../platform/fairness/allowance.js';
import { senderNamed } from '../../../platform/fairness/sender.js';
import { inSlice } from '../../../platform/fairness/turns.js';
import type { StoredResult, UaiTaskEntity } from '../../../store/entities/uai.js';
import { awaitPipelineTurn } from '../../execution/pipelining.js';
import { whenClosed } from '../../http/admission.js';
import { senderOf } from '../../http/sender.js';
import type { ResultFrame } from './codec/result-frame.js';
import { MessageReader } from './message-reader.js';

/** Makes the responses that hold a result. A large one streams from the store, so no reader keeps it in memory. */
@Injectable()
export class Responses {
  /** Each holds a part or two of its result. */
  private readonly streams = new Allowance(128, 'the 128 large results that are sent at once');

  constructor(private readonly reader: MessageReader) {}

  async payload(
    reply: FastifyReply,
    frame: ResultFrame,
    { agent_id, task_id }: Pick<UaiTaskEntity, 'agent_id' | 'task_id'>,
    { result, bytes }: StoredResult,
  ): Promise<Buffer | Readable> {
    if (result) return Buffer.concat([frame.head, frame.pass(result), frame.tail()]);

    const sender = senderOf(reply.request);
    await awaitPipelineTurn(reply);
    const lease = await retryWhileBusy(() => this.streams.take(senderNamed('agent', agent_id)));
    const parts = this.reader.resultOf(agent_id, task_id, bytes);
    async function* framed(): AsyncGenerator<Buffer> {
      yield frame.head;
      for await (const part of parts) yield await inSlice(sender, () => frame.pass(part));
      yield frame.tail();
    }
    const stream = Readable.from(framed(), { objectMode: false });
    whenClosed(reply, () => {
      stream.destroy();
      lease.release();
    });
    reply.header('content-length', frame.bytes + bytes);
    return stream;
  }
}
