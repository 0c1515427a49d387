import { Module } from '@nestjs/common';
import { AuditModule } from '../../audit/audit.module.js';
import { ExecutionModule } from '../../execution/execution.module.js';
import { LedgerModule } from '../../ledger/ledger.module.js';
import { PoliciesModule } from '../../policies/policies.module.js';
import { TokensModule } from '../../tokens/tokens.module.js';
import { PatController } from './pat.controller.js';
import { PolicyController } from './policy.controller.js';
import { ReceiptsController } from './receipts.controller.js';

@Module({
  imports: [LedgerModule, PoliciesModule, TokensModule, AuditModule, ExecutionModule],
  controllers: [PolicyController, PatController, ReceiptsController],
})
export class UimModule {}
