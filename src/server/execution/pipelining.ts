import type { FastifyReply } from 'fastify';
import { whenClosed } from '../http/admission.js';

/**
 * Waits until a reply can be sent, or never will be. A pipelined reply must wait for those before it on its connection,
 * so it must not hold a lease that they need.
 */
export function awaitPipelineTurn(reply: FastifyReply): Promise<void> {
  return new Promise((resolve) => {
    if (reply.raw.socket) return resolve();
    reply.raw.once('socket', () => resolve());
    whenClosed(reply, resolve);
  });
}
