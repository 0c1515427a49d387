import { Body, Controller, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import type { Answer } from '../../../domain/decisions/authorize.js';
import { SECOND } from '../../../lib/time.js';
import { By } from '../keys/access.js';
import { ENFORCERS, Route } from '../../http/route.js';
import { AnswerView, AuthorizeBody, OutcomeBody, OutcomeView } from './decisions.dto.js';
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
    const { token = '', intent_uid, context, audience, trust, signature, body_digest, idempotency_key, dry_run } = body;
    const request = {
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
    return this.decisions.authorize(token, request, caller);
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
