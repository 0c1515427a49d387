import { setImmediate } from 'node:timers/promises';
import type { Lease } from '../../platform/fairness/allowance.js';
import { takeTurn } from '../../platform/fairness/turns.js';

/**
 * An answer up to this size needs no lease on memory, as each request in flight is already counted as about this large.
 */
export const SMALL_ANSWER = 32 * 1024;
/** Joining more bytes than this is slow enough to wait for a turn. */
const QUICK_TO_JOIN = 2 ** 20;

/** Waits until this many bytes may be held in memory. */
export type MakeRoom = (bytes: number) => Promise<Lease>;

export interface AnswerBody {
  body: Buffer;
  /** Held for a large body. Whoever has finished with the body releases it. */
  lease?: Lease;
}

/** Room for all of a large body is taken at once, so that bodies which are half read never wait for each other. */
export async function readBody(source: AsyncIterable<Buffer>, makeRoom: () => Promise<Lease>): Promise<AnswerBody> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  let lease: Lease | undefined;
  try {
    for await (const chunk of source) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes <= SMALL_ANSWER) continue;
      lease ??= await makeRoom();
      // A fast backend would otherwise deliver megabytes in one round of the event loop.
      await setImmediate();
    }
  } catch (error) {
    lease?.release();
    throw error;
  }
  lease?.resize(bytes);
  if (bytes > QUICK_TO_JOIN) await takeTurn();
  return { body: Buffer.concat(chunks), lease };
}
