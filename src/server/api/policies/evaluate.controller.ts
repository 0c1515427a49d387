import { Body, Controller, Header, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Type } from '@sinclair/typebox';
import { Explanation } from '../../../lib/odrl/evaluate/schemas.js';
import { MAX_POLICY_BYTES } from '../../../lib/odrl/read/read-policy.js';
import { API_KEY_ROLES } from '../../../domain/kernel/rows.js';
import type { Sender } from '../../../platform/fairness/sender.js';
import { JSON_TEXT, Route } from '../../http/route.js';
import { From } from '../../http/sender.js';
import { EvaluationBody, FindingView } from './policies.dto.js';
import { Policies } from './policies.service.js';

const Explained = Type.Intersect([Explanation, Type.Object({ warnings: Type.Array(FindingView) })]);

@ApiTags('Policies')
@Controller('v1/evaluate')
export class EvaluateController {
  constructor(private readonly policies: Policies) {}

  @Post()
  @Route({
    access: API_KEY_ROLES,
    summary: 'Evaluate a policy, and explain each rule',
    description: 'Uses no stored policy, intent or agent, and stores nothing.',
    body: EvaluationBody,
    textBody: true,
    bodyLimit: MAX_POLICY_BYTES,
    returns: Explained,
    lane: 'bulk',
  })
  @Header('content-type', JSON_TEXT)
  evaluate(@Body() text: string | undefined, @From() sender: Sender): Promise<Buffer> {
    return this.policies.evaluate(text ?? '', sender);
  }
}
