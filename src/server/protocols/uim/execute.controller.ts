import { Body, Controller, Post, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Type, type Static } from '@sinclair/typebox';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { denialOf } from '../../../domain/decisions/reply.js';
import { Refusal } from '../../../lib/refusal.js';
import { arrivalOf } from '../../execution/arrival.js';
import { Executor } from '../../execution/executor.service.js';
import { awaitPipelineTurn } from '../../execution/pipelining.js';
import { callHeaders } from '../../../domain/decisions/reply.js';
import { traceparentOf } from '../../execution/arrival.js';
import { bearerOf } from '../../api/keys/access.js';
import { Allowance, type Lease } from '../../../platform/fairness/allowance.js';
import { senderNamed } from '../../../platform/fairness/sender.js';
import { whenClosed } from '../../http/admission.js';
import { senderOf } from '../../http/sender.js';
import { AnyObject } from '../../http/schemas.js';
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
  private readonly answers = new Allowance(256 * 2 ** 20, "the 256 MiB for backends' answers that are not yet read");

  constructor(private readonly executor: Executor) {}

  @Post(['uim/execute', 'api/intents/execute'])
  @UimRoute({
    access: 'agent',
    summary: "Run an intent, and get its backend's answer",
    description: 'Reads the headers `UIM-Signature`, `Idempotency-Key` and `traceparent`.',
    body: Execution,
    digestsBody: true,
    // Room for the answer is taken once its size is known.
    lane: 'call',
    returns: AnyObject,
  })
  async execute(
    @Body() body: Static<typeof Execution>,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const { intent_uid } = body;
    const given = takeParameters(body);
    const sender = senderOf(request);
    // An agent that leaves its answers unread waits here, before it is charged for more.
    (await this.answers.take(sender)).release();

    const traceparent = traceparentOf(request);
    const key = headerOf(request, 'idempotency-key');
    const { answer, parameters, plan } = await this.executor.admit(sender, bearerOf(request), {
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
    if (!replayed) reply.headers(callHeaders(answer, Date.now()));
    if (code) throw denialOf(answer);
    if (record === null || agent_id === null) throw new Error('An allowed call has no record.');
    if (replayed) {
      const message = `This Idempotency-Key was used in record ${record}. The call is not run or charged again.`;
      throw new Refusal('already_executed', message, { record });
    }

    const call = { intent_uid, agent_id, record, parameters, traceparent, plan };
    const output = await this.executor.forward(call, (bytes) => this.makeRoom(reply, agent_id, bytes));
    const { lease } = output;
    if (lease) whenClosed(reply, () => lease.release());
    reply
      .code(output.status)
      .headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' })
      .type(output.contentType ?? 'application/octet-stream')
      .send(output.body);
  }

  private async makeRoom(reply: FastifyReply, agentId: string, bytes: number): Promise<Lease> {
    await awaitPipelineTurn(reply);
    return this.answers.take(senderNamed('agent', agentId), bytes);
  }
}

/** Parsed JSON can take twenty times the memory of its text, so only the text is kept while the call lasts. */
function takeParameters(body: Static<typeof Execution>): string {
  const text = JSON.stringify(body.parameters ?? {});
  body.parameters = body.context = undefined;
  return text;
}

const headerOf = ({ headers }: FastifyRequest, name: string): string | undefined =>
  headers[name]?.toString() || undefined;
