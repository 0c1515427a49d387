import { randomUUID } from 'node:crypto';
import { Controller, Get, Param, Post, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Refusal } from '../../core/refusal.js';
import { compose, conformanceResult, type Sender } from '../../core/uai/compose.js';
import { readRequest, type Received } from '../../core/uai/request.js';
import { Envelope } from '../../core/uai/schemas.js';
import { BINDINGS, LIMITS, PROFILES } from '../../core/uai/tables.js';
import { validate } from '../../core/uai/validate.js';
import { arrivalOf } from '../../execution/arrival.js';
import { rateHeaders } from '../../core/decision/rate-headers.js';
import { traceparentOf } from '../../execution/trace.js';
import { bearerOf } from '../../keys/access.js';
import { ApiKeys, type Caller } from '../../keys/api-keys.service.js';
import { Settings } from '../../platform/config/settings.js';
import { refuseUnstorable } from '../../platform/http/body.js';
import { AnyObject } from '../../platform/http/schemas.js';
import { capabilities, intentResponse, SERVED_TABLES, taskStatus } from './bodies.js';
import type { StoredMessage } from './message.entity.js';
import { Messages, type Handled } from './messages.service.js';
import { threads, UaiRoute } from './uai-route.js';

const TAKES_MESSAGE = { body: Envelope, textBody: true, bodyLimit: LIMITS.message_bytes } as const;

@ApiTags('UAI-1')
@Controller('uai/v1')
export class UaiController {
  constructor(
    private readonly messages: Messages,
    private readonly apiKeys: ApiKeys,
    private readonly settings: Settings,
  ) {}

  @Post('messages')
  @UaiRoute({
    access: 'agent',
    summary: 'Run an intent request, keyed or keyless',
    description: 'An `async` request is answered 202, with its task in `Location`.',
    ...TAKES_MESSAGE,
  })
  async run(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    const traceparent = traceparentOf(request);
    const received = readRequest(textOf(request), Date.now(), { mediaType: mediaTypeOf(request), traceparent });
    const { thread, call, notices } = received;
    threads.set(request, thread);
    refuseUnstorable({ body: { parameters: call.parameters } });

    const enforcer = await this.enforcerOf(request);
    call.signature = signatureOf(request);
    call.arrival = { ...arrivalOf(request), privateApi: enforcer !== undefined };
    call.by = enforcer?.id;
    const handled = await this.messages.handle(bearerOf(request), received, enforcer);
    reply.headers(handled.answer ? rateHeaders(handled.answer, Date.now()) : { 'idempotent-replayed': 'true' });
    this.respond(reply, handled, { thread, notices });
  }

  @Get('tasks/:id')
  @UaiRoute({ access: 'agent', summary: "The status of one of the agent's own tasks" })
  async task(@Param('id') id: string, @Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    const row = await this.taskOf(request, id);
    send(reply, compose(PROFILES.task, taskStatus(this.settings.issuer, row), this.sender(), row.thread));
  }

  @Get('tasks/:id/result')
  @UaiRoute({ access: 'agent', summary: "A task's intent response", description: '202 until the task has ended.' })
  async result(@Param('id') id: string, @Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    const row = await this.taskOf(request, id);
    this.respond(reply, row, { thread: row.thread, notices: [] });
  }

  @Post('validate')
  @UaiRoute({ access: 'public', summary: 'List every issue of a message, pass or fail', ...TAKES_MESSAGE })
  validate(@Req() request: FastifyRequest, @Res() reply: FastifyReply): void {
    const sender = this.sender();
    send(reply, conformanceResult(validate(textOf(request), sender.now, mediaTypeOf(request)), sender));
  }

  @Get('capabilities')
  @UaiRoute({ access: 'public', summary: 'The capability statement' })
  capabilities(@Res() reply: FastifyReply): void {
    const { issuer, tls } = this.settings;
    send(reply, compose(PROFILES.capabilities, capabilities(issuer, Boolean(tls)), this.sender()));
  }

  @Get('tables')
  @UaiRoute({
    access: 'public',
    summary: 'The field order, bindings, channels, errors and limits in use',
    returns: AnyObject,
    produces: [],
  })
  tables(): object {
    return SERVED_TABLES;
  }

  private respond(reply: FastifyReply, handled: Handled, to: Pick<Received, 'thread' | 'notices'>): void {
    reply.header('x-pat-record', handled.record);
    const body = intentResponse(this.settings.issuer, to.thread.message_id, handled, to.notices);
    if (body.task_ref) reply.code(202).header('location', body.task_ref);
    send(reply, compose(PROFILES.response, body, this.sender(), to.thread));
  }

  private async taskOf(request: FastifyRequest, id: string): Promise<StoredMessage> {
    const row = await this.messages.taskOf(bearerOf(request), id);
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

  private sender(): Sender {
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

const textOf = ({ body }: FastifyRequest): string => (body as string | undefined) ?? '';

const mediaTypeOf = (request: FastifyRequest): string | undefined =>
  headerOf(request, 'content-type')?.split(';')[0]?.trim().toLowerCase();

function send(reply: FastifyReply, message: Envelope): void {
  reply.header('cache-control', 'no-store').type(BINDINGS.keyed.media_type).send(JSON.stringify(message));
}
