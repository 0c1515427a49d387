import { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';
import { Allowance } from '../../platform/fairness/allowance.js';
import { takeTurn } from '../../platform/fairness/turns.js';
import { whenClosed } from './admission.js';
import { senderOf } from './sender.js';

/** Each stream can hold a database connection, or a file on disk, for as long as its client takes to read it. */
const downloads = new Allowance(6, 'the 6 downloads that run at once');

/**
 * Sends a long answer at the pace of its reader, with each part made in a turn of its own. The first part is made before
 * any header is sent, so that a failure up to there is still answered as a refusal.
 */
export async function sendStream(
  reply: FastifyReply,
  type: string,
  parts: AsyncIterable<string | Buffer>,
): Promise<void> {
  const lease = await downloads.take(senderOf(reply.request));
  async function* inTurn(): AsyncGenerator<string | Buffer> {
    for await (const part of parts) {
      yield part;
      await takeTurn();
    }
  }
  const stream = Readable.from(inTurn(), { objectMode: false });
  stream.once('close', () => lease.release());
  whenClosed(reply, () => stream.destroy());
  await reply.type(type).send(stream);
}
