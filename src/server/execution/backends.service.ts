import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance } from 'fastify';
import { Agent, type Dispatcher, errors } from 'undici';
import { fingerprintOf } from '../../lib/digest.js';
import type { BackendRequest } from '../../domain/catalog/parameters/backend-request.js';
import { Refusal } from '../../lib/refusal.js';
import { Settings } from '../../platform/config/settings.js';
import { log } from '../../platform/log.js';
import { messageOf } from '../../platform/startup-error.js';
import { type AnswerBody, type MakeRoom, readBody, SMALL_ANSWER } from './answer-body.js';
import type { BackendDeadline } from './deadline.js';

export interface BackendReply extends AnswerBody {
  status: number;
  contentType: string | undefined;
}

const LARGEST_REPLY = 8 * 1024 * 1024;

/** Sends requests to the owner's backends, within bounds. No refusal from here names an address. */
@Injectable()
export class Backends {
  private readonly connections = new Agent({ maxResponseSize: LARGEST_REPLY });
  private readonly via: string;

  constructor({ httpAdapter }: HttpAdapterHost, settings: Settings) {
    this.via = `1.1 pat-authority-${fingerprintOf(settings.issuer)}`;
    // Whatever name an endpoint gives this server, a call that comes back is known by its `Via`.
    httpAdapter.getInstance<FastifyInstance>().addHook('onRequest', ({ headers }, _reply, done) => {
      if (!headers.via?.includes(this.via)) done();
      else done(new Refusal('backend_failed', "The intent's endpoint leads back to the authority."));
    });
  }

  async send(
    request: BackendRequest,
    headers: Record<string, string | undefined>,
    deadline: BackendDeadline,
    makeRoom: MakeRoom,
  ): Promise<BackendReply> {
    try {
      return await this.exchange(request, headers, deadline, makeRoom);
    } catch (error) {
      log.warn(`A call to ${request.origin} failed: ${messageOf(error)}`);
      if (error instanceof Refusal) throw error;
      if (deadline.signal.aborted || error instanceof errors.ConnectTimeoutError)
        throw new Refusal('backend_timeout', 'The backend did not answer in time.');
      throw error instanceof errors.ResponseExceededMaxSizeError
        ? new Refusal('backend_failed', `The backend's answer is larger than ${LARGEST_REPLY} bytes.`)
        : new Refusal('backend_failed', 'The backend could not be reached, or broke off.');
    } finally {
      deadline.cancel();
    }
  }

  close(): Promise<void> {
    return this.connections.destroy();
  }

  private async exchange(
    { content, ...target }: BackendRequest,
    headers: Record<string, string | undefined>,
    deadline: BackendDeadline,
    makeRoom: MakeRoom,
  ): Promise<BackendReply> {
    const reply = await this.connections.request({
      ...target,
      headers: { ...headers, via: this.via, 'accept-encoding': 'identity', 'content-type': content?.type },
      body: content?.text,
      signal: deadline.signal,
      highWaterMark: SMALL_ANSWER,
    });
    const flaw = flawIn(reply);
    if (flaw) {
      await reply.body.dump();
      throw new Refusal('backend_failed', flaw);
    }
    const mostBytes = Math.min(Number(reply.headers['content-length']) || Infinity, LARGEST_REPLY);
    const body =
      mostBytes <= SMALL_ANSWER
        ? { body: Buffer.from(await reply.body.arrayBuffer()) }
        : await readBody(reply.body, () => deadline.pausedDuring(() => makeRoom(mostBytes)));
    return { status: reply.statusCode, contentType: [reply.headers['content-type']].flat()[0], ...body };
  }
}

function flawIn({ statusCode: status, headers }: Dispatcher.ResponseData): string | undefined {
  if (status >= 500) return `The backend answered ${status}.`;
  if (status >= 300 && status < 400) return 'The backend answered with a redirect, which is never followed.';
  const isCompressed = (headers['content-encoding'] ?? 'identity') !== 'identity';
  return isCompressed ? 'The backend compressed its answer, though asked not to.' : undefined;
}
