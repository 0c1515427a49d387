import { type DynamicModule, Module } from '@nestjs/common';
import type { Settings } from '../platform/config/settings.js';
import { Database } from '../store/database/database.js';
import { AgentsModule } from './api/agents/agents.module.js';
import { AuditModule } from './api/audit/audit.module.js';
import { BackupModule } from './api/backup/backup.module.js';
import { BillingModule } from './api/billing/billing.module.js';
import { CatalogModule } from './api/catalog/catalog.module.js';
import { DecisionsModule } from './api/decisions/decisions.module.js';
import { DutiesModule } from './api/duties/duties.module.js';
import { KeysModule } from './api/keys/keys.module.js';
import { PoliciesModule } from './api/policies/policies.module.js';
import { TokensModule } from './api/tokens/tokens.module.js';
import { ConsoleModule } from './console/console.module.js';
import { JobsModule } from './jobs/jobs.module.js';
import { LedgerModule } from './ledger/ledger.module.js';
import { PlatformModule } from './platform.module.js';
import { AuthzenModule } from './protocols/authzen/authzen.module.js';
import { GatewaysModule } from './protocols/gateways/gateways.module.js';
import { OAuthModule } from './protocols/oauth/oauth.module.js';
import { UaiModule } from './protocols/uai/uai.module.js';
import { UimModule } from './protocols/uim/uim.module.js';

@Module({
  imports: [
    LedgerModule,
    KeysModule,
    CatalogModule,
    PoliciesModule,
    AgentsModule,
    TokensModule,
    DecisionsModule,
    DutiesModule,
    BillingModule,
    AuditModule,
    BackupModule,
    JobsModule,
    UimModule,
    UaiModule,
    OAuthModule,
    AuthzenModule,
    GatewaysModule,
    ConsoleModule,
  ],
})
export class AppModule {
  static using(settings: Settings, database: Database): DynamicModule {
    return { module: AppModule, imports: [PlatformModule.using(settings, database)] };
  }
}
