import { Controller, Post, Req } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Type } from '@sinclair/typebox';
import type { FastifyRequest } from 'fastify';
import type { Finding } from '../core/odrl/model.js';
import { compilePolicy, explain } from '../core/odrl/evaluate/evaluate.js';
import { Explanation } from '../core/odrl/evaluate/schemas.js';
import { MAX_POLICY_BYTES, readPolicy } from '../core/odrl/read/read-policy.js';
import { Refusal } from '../core/refusal.js';
import { ROLES } from '../core/state/rows.js';
import { timestamp } from '../core/time.js';
import { Route } from '../platform/http/route.js';
import { Evaluation, FindingView } from './policies.dto.js';
import { bodyWithPolicy } from './policy-body.js';

const Explained = Type.Intersect([Explanation, Type.Object({ warnings: Type.Array(FindingView) })]);

@ApiTags('Policies')
@Controller('v1/evaluate')
export class EvaluateController {
  @Post()
  @Route({
    access: ROLES,
    summary: 'Evaluate a policy, and explain each rule',
    description: 'Uses no stored policy, intent or agent, and stores nothing.',
    body: Evaluation,
    textBody: true,
    bodyLimit: MAX_POLICY_BYTES,
    returns: Explained,
  })
  async evaluate(@Req() http: FastifyRequest): Promise<Explanation & { warnings: Finding[] }> {
    const { body, inBody } = bodyWithPolicy(http, Evaluation);
    const { policy, request, world } = body;
    const reading = await readPolicy(JSON.stringify(policy), { lenient: true });
    const warnings = reading.warnings.map(inBody);
    if (!reading.policy) throw Refusal.listing('invalid_policy', reading.faults.map(inBody), { warnings });
    return { ...explain(compilePolicy(reading.policy), request, { now: timestamp(Date.now()), ...world }), warnings };
  }
}
