import { Module } from '@nestjs/common';
import { LedgerModule } from '../../ledger/ledger.module.js';
import { AgentsModule } from '../agents/agents.module.js';
import { BillingModule } from '../billing/billing.module.js';
import { KeysModule } from '../keys/keys.module.js';
import { Activities } from '../overview/activity.service.js';
import { CurrentStatus } from '../overview/current-status.service.js';
import { OverviewController } from '../overview/overview.controller.js';
import { PoliciesModule } from '../policies/policies.module.js';
import { Drafts } from './draft/drafts.service.js';
import { LedgerController } from './ledger.controller.js';
import { Proofs } from './proofs.service.js';
import { ReportsController } from './reports.controller.js';
import { Reports } from './reports.service.js';
import { Retention } from './retention.service.js';

@Module({
  imports: [LedgerModule, KeysModule, PoliciesModule, AgentsModule, BillingModule],
  controllers: [LedgerController, ReportsController, OverviewController],
  providers: [Proofs, Reports, Drafts, Retention, Activities, CurrentStatus],
  exports: [Proofs],
})
export class AuditModule {}
