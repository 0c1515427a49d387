import { Body, Controller, Post, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Type, type Static } from '@sinclair/typebox';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { denialOf } from '../../core/decision/denial.js';
import { Refusal } from '../../core/refusal.js';
import { arrivalOf } from '../../execution/arrival.js';
import { Executor } from '../../execution/executor.service.js';
import { rateHeaders } from '../../core/decision/rate-headers.js';
import { traceparentOf } from '../../execution/trace.js';
import { bearerOf } from '../../keys/access.js';
import { AnyObject } from '../../platform/http/schemas.js';
import { UimRoute } from './uim-route.js';

const Execution = Type.Object(
  {
    intent_uid: Type.String({ pattern: '^[!-~]{1,200}$' }),
    parameters: Type.Optional(AnyObject),
    context: Type.Optional(Type.Unknown({ description: "Not read: an agent's word is no fact for a policy." })),
  },
  { additionalProperties: false },
);

@ApiTags('UIM')
@Controller()
export class ExecuteController {
  constructor(private readonly executor: Executor) {}

  @Post(['uim/execute', 'api/intents/execute'])
  @UimRoute({
    access: 'agent',
    summary: "Run an intent, and get its backend's answer",
    description: 'Reads the headers `UIM-Signature`, `Idempotency-Key` and `traceparent`.',
    body: Execution,
    digestsBody: true,
    returns: AnyObject,
  })
  async execute(
    @Body() { intent_uid, parameters: given }: Static<typeof Execution>,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const traceparent = traceparentOf(request);
    const key = headerOf(request, 'idempotency-key');
    const { answer, parameters, plan } = await this.executor.admit(bearerOf(request), {
      intent_uid,
      parameters: given,
      arrival: arrivalOf(request),
      signature: headerOf(request, 'uim-signature'),
      body_digest: request.bodyDigest,
      idempotency_key: key && `uim:${key}`,
      trace: traceparent ? { traceparent } : undefined,
    });
    const { code, agent_id, record, replayed } = answer;
    if (record !== null) reply.header('x-pat-record', record);
    if (!replayed) reply.headers(rateHeaders(answer, Date.now()));
    if (code) throw denialOf(answer);
    if (record === null || agent_id === null) throw new Error('An allowed call has no record.');
    if (replayed) {
      const message = `This Idempotency-Key was used in record ${record}. The call is not run or charged again.`;
      throw new Refusal('already_executed', message, { record });
    }

    const output = await this.executor.forward({ intent_uid, agent_id, record, parameters, traceparent, plan });
    reply
      .code(output.status)
      .headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' })
      .type(output.contentType ?? 'application/octet-stream')
      .send(output.body);
  }
}

const headerOf = ({ headers }: FastifyRequest, name: string): string | undefined =>
  headers[name]?.toString() || undefined;
