import { Module } from '@nestjs/common';
import { AuditModule } from '../../api/audit/audit.module.js';
import { CatalogModule } from '../../api/catalog/catalog.module.js';
import { ExecutionModule } from '../../execution/execution.module.js';
import { LedgerModule } from '../../ledger/ledger.module.js';
import { PoliciesModule } from '../../api/policies/policies.module.js';
import { TokensModule } from '../../api/tokens/tokens.module.js';
import { DiscoveryController } from './discovery.controller.js';
import { Discovery } from './discovery.service.js';
import { ExecuteController } from './execute.controller.js';
import { HelpController } from './help.controller.js';
import { PatController } from './pat.controller.js';
import { PolicyController } from './policy.controller.js';
import { ReceiptsController } from './receipts.controller.js';
import { UimReplies } from './uim-route.js';

@Module({
  imports: [LedgerModule, PoliciesModule, TokensModule, AuditModule, CatalogModule, ExecutionModule],
  controllers: [
    DiscoveryController,
    PolicyController,
    PatController,
    ExecuteController,
    ReceiptsController,
    HelpController,
  ],
  providers: [Discovery, UimReplies],
})
export class UimModule {}
