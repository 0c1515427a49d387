import { Module } from '@nestjs/common';
import { LedgerModule } from '../../ledger/ledger.module.js';
import { CarryOver } from './carry-over.service.js';
import { DraftingController } from './drafting.controller.js';
import { EvaluateController } from './evaluate.controller.js';
import { PoliciesController } from './policies.controller.js';
import { Policies } from './policies.service.js';
import { PolicyAgents } from './policy-agents.service.js';
import { Publisher } from './publisher.service.js';
import { Trials } from './trials.service.js';

@Module({
  imports: [LedgerModule],
  controllers: [PoliciesController, DraftingController, EvaluateController],
  providers: [CarryOver, Policies, PolicyAgents, Publisher, Trials],
  exports: [CarryOver, Policies],
})
export class PoliciesModule {}
