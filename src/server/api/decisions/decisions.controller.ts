import { Body, Controller, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyRequest, FastifySchemaValidationError } from 'fastify';
import { type Answer, answerWithoutToken, type CallRequest } from '../../../domain/decisions/authorize.js';
import { BATCH_LIMITS, type BatchAnswer } from '../../../domain/decisions/batch.js';
import { Refusal, REFUSALS } from '../../../lib/refusal.js';
import { metrics } from '../../../platform/metrics.js';
import { unstorableRefusal } from '../../http/body.js';
import { problemOf } from '../../http/error-shapes.js';
import { schemaRefusal } from '../../http/faults.js';
import { asRefusal } from '../../http/refusal.filter.js';
import type { Caller } from '../keys/api-keys.service.js';
import { SECOND } from '../../../lib/time.js';
import { By } from '../keys/access.js';
import { ENFORCERS, Route } from '../../http/route.js';
import { AnswerView, AuthorizeBody, BatchBody, BatchView, OutcomeBody, OutcomeView } from './decisions.dto.js';
import { Decisions } from './decisions.service.js';

@ApiTags('Decisions')
@Controller('v1')
export class DecisionsController {
  constructor(private readonly decisions: Decisions) {}

  @Post('authorize')
  @Route({
    access: ENFORCERS,
    confirmsKey: true,
    direct: true,
    summary: 'Decide, count, charge and record a call',
    description: 'Answers 200 for every decision, a denial too.',
    body: AuthorizeBody,
    returns: AnswerView,
  })
  authorize({ body, caller }: FastifyRequest<{ Body: AuthorizeBody }>): Promise<Answer> {
    return this.decisions.authorize(body.token ?? '', requestOf(body, caller), caller);
  }

  @Post('authorize/batch')
  @Route({
    access: ENFORCERS,
    confirmsKey: true,
    direct: true,
    summary: 'Decide, count, charge and record several calls',
    description: 'Each is decided as if it were sent alone, and the answers are in the same order.',
    body: BatchBody,
    bodyLimit: BATCH_LIMITS.bytes,
    mostValues: BATCH_LIMITS.values,
    checksValues: true,
    returns: BatchView,
  })
  async authorizeBatch(request: FastifyRequest<{ Body: BatchBody }>): Promise<{ answers: BatchAnswer[] }> {
    const { caller } = request;
    const isValid = request.compileValidationSchema(AuthorizeBody);
    const faultIn = (call: unknown): Refusal | undefined =>
      unstorableRefusal(call) ??
      (isValid(call) ? undefined : schemaRefusal(isValid.errors as FastifySchemaValidationError[]));
    // Taken out of the body, so that a call which is refused takes no memory while the others wait.
    const calls = request.body.calls.splice(0).map((call) => faultIn(call) ?? (call as AuthorizeBody));
    const outcomes = await Promise.allSettled(
      await this.decisions.authorizeEach(
        calls.map((call) =>
          call instanceof Refusal ? call : { pat: call.token ?? '', request: requestOf(call, caller) },
        ),
        caller,
      ),
    );
    return { answers: outcomes.map((one) => (one.status === 'fulfilled' ? one.value : refused(one.reason, request))) };
  }

  @Post('outcomes')
  @Route({
    access: ENFORCERS,
    summary: 'Report how an allowed call went',
    description: "A failure credits the call's own price, once and within 24 hours.",
    body: OutcomeBody,
    returns: OutcomeView,
  })
  report(@Body() body: OutcomeBody, @By() by: string): Promise<OutcomeView> {
    return this.decisions.reportOutcome(body, by);
  }
}

function requestOf(body: AuthorizeBody, caller: Caller): CallRequest {
  const { intent_uid, context, audience, trust, signature, body_digest, idempotency_key, dry_run } = body;
  return {
    by: caller.id,
    intent_uid,
    context,
    audience,
    attested: trust,
    signature,
    body_digest,
    idempotency_key,
    repeat_window: body.idempotency_ttl && body.idempotency_ttl * SECOND,
    dry_run,
  };
}

/** A key that has been revoked fails the whole request, and anything else only its own call. */
function refused(error: unknown, request: FastifyRequest): BatchAnswer {
  const refusal = asRefusal(error, request);
  if (refusal.code === 'unauthenticated') throw refusal;
  metrics.refusals.inc({ code: refusal.code });
  const { status } = REFUSALS[refusal.code];
  return { ...answerWithoutToken(refusal), status, error: { ...problemOf(refusal), status, detail: refusal.message } };
}
