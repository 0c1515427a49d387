import { Body, Controller, Post, Req } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { parseJson } from '../core/json/parse.js';
import type { Finding } from '../core/odrl/model.js';
import { compilePolicy, explain } from '../core/odrl/evaluate/evaluate.js';
import { Explanation } from '../core/odrl/evaluate/schemas.js';
import { MAX_POLICY_BYTES, readPolicy } from '../core/odrl/read/read-policy.js';
import { Refusal } from '../core/refusal.js';
import { ROLES } from '../core/state/rows.js';
import { timestamp } from '../core/time.js';
import { schemaRefusal } from '../platform/http/body.js';
import { Route } from '../platform/http/route.js';
import { Evaluation, FindingView } from './policies.dto.js';
import { Type } from '@sinclair/typebox';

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
    // `JSON.parse` would keep the last of two equal keys, which can drop a prohibition.
    textBody: true,
    bodyLimit: MAX_POLICY_BYTES,
    returns: Explained,
  })
  async evaluate(
    @Body() text: string | undefined,
    @Req() http: FastifyRequest,
  ): Promise<Explanation & { warnings: Finding[] }> {
    const body = parseJson(text ?? '');
    if (body.faults.length) throw Refusal.listing('malformed', body.faults);
    const validate = http.compileValidationSchema(Evaluation);
    if (!validate(body.value)) throw schemaRefusal(validate.errors ?? []);
    const { policy, request, world } = body.value as Evaluation;

    const inBody = ({ pointer, message, hint }: Finding): Finding => {
      const place = `/policy${pointer}`;
      return { pointer: place, message, hint, ...body.locate(place) };
    };
    const reading = await readPolicy(JSON.stringify(policy), { lenient: true });
    const warnings = reading.warnings.map(inBody);
    if (!reading.policy) throw Refusal.listing('invalid_policy', reading.faults.map(inBody), { warnings });
    return { ...explain(compilePolicy(reading.policy), request, { now: timestamp(Date.now()), ...world }), warnings };
  }
}
