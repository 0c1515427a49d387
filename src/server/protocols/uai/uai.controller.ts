import { randomUUID } from 'node:crypto';
import type { Readable } from 'node:stream';
import { isSmall } from '../../../platform/workers/workers.js';
import { Controller, Get, Param, Post, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Refusal } from '../../../lib/refusal.js';
import { compose, type ReplySource, unsealed } from './codec/compose.js';
import type { Received } from './codec/request.js';
import { ResultFrame } from './codec/result-frame.js';
import { Envelope } from './codec/schemas.js';
import { BINDINGS, LIMITS, PROFILES } from './codec/tables.js';
import { arrivalOf } from '../../execution/arrival.js';
import { callHeaders } from '../../../domain/decisions/reply.js';
import { traceparentOf } from '../../execution/arrival.js';
import { bearerOf } from '../../api/keys/access.js';
import { ApiKeys, type Caller } from '../../api/keys/api-keys.service.js';
import { Settings } from '../../../platform/config/settings.js';
import { AnyObject } from '../../http/schemas.js';
import { senderOf } from '../../http/sender.js';
import { capabilities, intentResponse, SERVED_TABLES, taskStatus } from './bodies.js';
import { Codec } from './codec.service.js';
import type { Incoming } from './codec.tasks.js';
import type { FoundMessage } from './message-reader.js';
import { Messages, type Handled } from './messages.service.js';
import { Responses } from './responses.service.js';
import { threads, UaiRoute } from './uai-route.js';

const TAKES_MESSAGE = { body: Envelope, textBody: true, bodyLimit: LIMITS.message_bytes } as const;

// The agents' routes are in the lane `call`, as they share out their own queries and large results.
@ApiTags('UAI-1')
@Controller('uai/v1')
export class UaiController {
  constructor(
    private readonly messages: Messages,
    private readonly codec: Codec,
    private readonly responses: Responses,
    private readonly apiKeys: ApiKeys,
    private readonly settings: Settings,
  ) {}

  @Post('messages')
  @UaiRoute({
    access: 'agent',
    summary: 'Run an intent request, keyed or keyless',
    description: 'An `async` request is answered 202, with its task in `Location`.',
    lane: 'call',
    ...TAKES_MESSAGE,
  })
  async run(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    const incoming = incomingOf(request);
    // A small message is read first, so that even the refusal of its token names its conversation.
    if (!isSmall(incoming.text)) await this.messages.holderOf(bearerOf(request));
    const received = await this.codec.read(senderOf(request), incoming);
    const { thread, call, notices, unstorable } = received;
    threads.set(request, thread);
    if (unstorable) throw Refusal.at(unstorable.pointer, unstorable.message);

    const enforcer = await this.enforcerOf(request);
    call.signature = signatureOf(request);
    call.arrival = { ...arrivalOf(request), privateApi: enforcer !== undefined };
    call.by = enforcer?.id;
    const handled = await this.messages.handle(senderOf(request), bearerOf(request), received, enforcer);
    reply.headers(handled.answer ? callHeaders(handled.answer, Date.now()) : { 'idempotent-replayed': 'true' });
    await this.respond(reply, handled, { thread, notices });
  }

  @Get('tasks/:id')
  @UaiRoute({ access: 'agent', summary: "The status of one of the agent's own tasks", lane: 'call' })
  async task(@Param('id') id: string, @Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    const row = await this.taskOf(request, id);
    const status = taskStatus(this.settings.issuer, row);
    send(reply, JSON.stringify(compose(PROFILES.task, status, this.sender(), row.thread)));
  }

  @Get('tasks/:id/result')
  @UaiRoute({
    access: 'agent',
    summary: "A task's intent response",
    description: '202 until the task has ended.',
    lane: 'call',
  })
  async result(@Param('id') id: string, @Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    const row = await this.taskOf(request, id);
    await this.respond(reply, row, { thread: row.thread, notices: [] });
  }

  @Post('validate')
  @UaiRoute({
    access: 'public',
    summary: 'List every issue of a message, pass or fail',
    lane: 'bulk',
    ...TAKES_MESSAGE,
  })
  async validate(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    send(reply, await this.codec.conformance(senderOf(request), { ...incomingOf(request), from: this.sender() }));
  }

  @Get('capabilities')
  @UaiRoute({ access: 'public', summary: 'The capability statement', lane: 'bulk' })
  capabilities(@Res() reply: FastifyReply): void {
    const { issuer, tls } = this.settings;
    send(reply, JSON.stringify(compose(PROFILES.capabilities, capabilities(issuer, Boolean(tls)), this.sender())));
  }

  @Get('tables')
  @UaiRoute({
    access: 'public',
    summary: 'The field order, bindings, channels, errors and limits in use',
    returns: AnyObject,
    produces: [],
    lane: 'bulk',
  })
  tables(): object {
    return SERVED_TABLES;
  }

  private async respond(
    reply: FastifyReply,
    handled: Handled,
    to: Pick<Received, 'thread' | 'notices'>,
  ): Promise<void> {
    reply.header('x-pat-record', handled.record);
    const body = intentResponse(this.settings.issuer, to.thread.message_id, handled, to.notices);
    const { outcome } = handled;
    if (outcome && 'status' in outcome) {
      const frame = new ResultFrame(unsealed(PROFILES.response, body, this.sender(), to.thread));
      send(reply, await this.responses.payload(reply, frame, handled, outcome));
    } else {
      reply.code(202).header('location', body.task_ref);
      send(reply, JSON.stringify(compose(PROFILES.response, body, this.sender(), to.thread)));
    }
  }

  private async taskOf(request: FastifyRequest, id: string): Promise<FoundMessage> {
    const row = await this.messages.taskOf(senderOf(request), bearerOf(request), id);
    threads.set(request, row.thread);
    return row;
  }

  private async enforcerOf(request: FastifyRequest): Promise<Caller | undefined> {
    const key = headerOf(request, 'x-pat-key');
    if (key === undefined) return undefined;
    const caller = await this.apiKeys.identify(key);
    if (caller.role === 'enforcer' || caller.role === 'admin') return caller;
    throw new Refusal('forbidden', `The key in X-PAT-Key has the role ${caller.role}; it needs enforcer or admin.`);
  }

  private sender(): ReplySource {
    return { issuer: this.settings.issuer, message_id: randomUUID(), now: Date.now() };
  }
}

const headerOf = ({ headers }: FastifyRequest, name: string): string | undefined => headers[name]?.toString();

// A good signature goes into the ledger, whose records stay small.
function signatureOf(request: FastifyRequest): string | undefined {
  const signature = headerOf(request, 'uim-signature');
  if (!signature || signature.length <= LIMITS.signature_length) return signature;
  throw new Refusal('invalid_request', `UIM-Signature is longer than ${LIMITS.signature_length} characters.`);
}

const incomingOf = (request: FastifyRequest): Incoming => ({
  text: (request.body as string | undefined) ?? '',
  now: Date.now(),
  mediaType: headerOf(request, 'content-type')?.split(';')[0]?.trim().toLowerCase(),
  traceparent: traceparentOf(request),
});

// Fastify names the charset only for a string.
const MEDIA_TYPE = `${BINDINGS.keyed.media_type}; charset=utf-8`;

function send(reply: FastifyReply, message: string | Buffer | Readable): void {
  reply.header('cache-control', 'no-store').type(MEDIA_TYPE).send(message);
}
