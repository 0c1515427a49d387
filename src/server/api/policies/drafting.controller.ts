import { Body, Controller, Param, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { MAX_POLICY_BYTES } from '../../../lib/odrl/read/read-policy.js';
import type { Sender } from '../../../platform/fairness/sender.js';
import { AUDITORS, Route } from '../../http/route.js';
import { From } from '../../http/sender.js';
import { Valid } from '../../http/valid.pipe.js';
import { DraftReview, Trial, TrialBody } from './drafting.dto.js';
import { PolicyParams, PolicyText } from './policies.dto.js';
import { Publisher } from './publisher.service.js';
import { Trials } from './trials.service.js';

const takesDraft = { access: AUDITORS, textBody: true, bodyLimit: MAX_POLICY_BYTES, lane: 'bulk' } as const;

@ApiTags('Policies')
@Controller('v1')
export class DraftingController {
  constructor(
    private readonly publisher: Publisher,
    private readonly trials: Trials,
  ) {}

  @Post('policies/:name/review')
  @Route({
    ...takesDraft,
    summary: 'What publishing a draft would say',
    description: 'For editors: answers 200 with the faults too, and stores nothing.',
    body: PolicyText,
    returns: DraftReview,
  })
  review(
    @Param(Valid) { name }: PolicyParams,
    @Body() text: string | undefined,
    @From() sender: Sender,
  ): Promise<DraftReview> {
    return this.publisher.review(name, text ?? '', sender);
  }

  @Post('trials')
  @Route({
    ...takesDraft,
    summary: 'Try a call under a draft',
    description: 'As if the agent had just signed the draft and had no earlier calls. Stores nothing.',
    body: TrialBody,
    returns: Trial,
  })
  trial(@Body() text: string | undefined, @From() sender: Sender): Promise<Trial> {
    return this.trials.run(text ?? '', sender);
  }
}
