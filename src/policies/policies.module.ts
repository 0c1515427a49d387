import { Module } from '@nestjs/common';
import { LedgerModule } from '../ledger/ledger.module.js';
import { EvaluateController } from './evaluate.controller.js';
import { PoliciesController } from './policies.controller.js';
import { Policies } from './policies.service.js';

@Module({
  imports: [LedgerModule],
  controllers: [PoliciesController, EvaluateController],
  providers: [Policies],
  exports: [Policies],
})
export class PoliciesModule {}
