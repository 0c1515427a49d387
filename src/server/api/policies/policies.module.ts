import { Module } from '@nestjs/common';
import { LedgerModule } from '../../ledger/ledger.module.js';
import { DraftingController } from './drafting.controller.js';
import { EvaluateController } from './evaluate.controller.js';
import { PoliciesController } from './policies.controller.js';
import { Policies } from './policies.service.js';
import { PolicyAgents } from './policy-agents.service.js';
import { Trials } from './trials.service.js';

@Module({
  imports: [LedgerModule],
  controllers: [PoliciesController, DraftingController, EvaluateController],
  providers: [Policies, PolicyAgents, Trials],
  exports: [Policies],
})
export class PoliciesModule {}
