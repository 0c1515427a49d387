import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance } from 'fastify';
import { Agent, errors } from 'undici';
import { fingerprintOf } from '../core/digest.js';
import type { BackendRequest } from '../core/parameters/backend-request.js';
import { Refusal } from '../core/refusal.js';
import { SECOND } from '../core/time.js';
import { Settings } from '../platform/config/settings.js';
import { log } from '../platform/log.js';
import { messageOf } from '../platform/startup-error.js';

export interface BackendReply {
  status: number;
  contentType: string | undefined;
  body: Buffer;
}

const LARGEST_REPLY = 8 * 1024 * 1024;

/** Sends requests to the owner's backends, within bounds. No refusal from here names an address. */
@Injectable()
export class Backends {
  private readonly connections = new Agent({ maxResponseSize: LARGEST_REPLY });
  private readonly via: string;

  constructor(
    { httpAdapter }: HttpAdapterHost,
    private readonly settings: Settings,
  ) {
    this.via = `1.1 pat-authority-${fingerprintOf(settings.issuer)}`;
    // Whatever name an endpoint gives this server, a call that comes back is known by its `Via`.
    httpAdapter.getInstance<FastifyInstance>().addHook('onRequest', ({ headers }, _reply, done) => {
      if (!headers.via?.includes(this.via)) done();
      else done(new Refusal('backend_failed', "The intent's endpoint leads back to the authority."));
    });
  }

  async send(request: BackendRequest, headers: Record<string, string | undefined>): Promise<BackendReply> {
    const { backendTimeout } = this.settings;
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), backendTimeout * SECOND);
    try {
      return await this.exchange(request, headers, deadline.signal);
    } catch (error) {
      log.warn(`A call to ${request.origin} failed: ${messageOf(error)}`);
      if (error instanceof Refusal) throw error;
      if (deadline.signal.aborted || error instanceof errors.ConnectTimeoutError)
        throw new Refusal('backend_timeout', 'The backend did not answer in time.');
      throw error instanceof errors.ResponseExceededMaxSizeError
        ? new Refusal('backend_failed', `The backend's answer is larger than ${LARGEST_REPLY} bytes.`)
        : new Refusal('backend_failed', 'The backend could not be reached, or broke off.');
    } finally {
      clearTimeout(timer);
    }
  }

  close(): Promise<void> {
    return this.connections.destroy();
  }

  private async exchange(
    { content, ...target }: BackendRequest,
    headers: Record<string, string | undefined>,
    signal: AbortSignal,
  ): Promise<BackendReply> {
    const reply = await this.connections.request({
      ...target,
      headers: { ...headers, via: this.via, 'accept-encoding': 'identity', 'content-type': content?.type },
      body: content?.text,
      signal,
    });
    const { statusCode: status } = reply;
    const body = Buffer.from(await reply.body.arrayBuffer());
    if (status >= 500) throw new Refusal('backend_failed', `The backend answered ${status}.`);
    if (status >= 300 && status < 400)
      throw new Refusal('backend_failed', 'The backend answered with a redirect, which is never followed.');
    if ((reply.headers['content-encoding'] ?? 'identity') !== 'identity')
      throw new Refusal('backend_failed', 'The backend compressed its answer, though asked not to.');
    return { status, contentType: [reply.headers['content-type']].flat()[0], body };
  }
}
