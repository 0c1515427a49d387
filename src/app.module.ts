import { type DynamicModule, Module } from '@nestjs/common';
import { Agent, AgentKey, Enrolment } from './agents/agents.entities.js';
import { AgentsModule } from './agents/agents.module.js';
import { ACTIVITY_ENTITIES } from './audit/activity/activity.entities.js';
import { AuditModule } from './audit/audit.module.js';
import { BackupModule } from './backup/backup.module.js';
import { Balance } from './billing/balance.entity.js';
import { BillingModule } from './billing/billing.module.js';
import { Service, StoredIntent } from './catalog/catalog.entities.js';
import { CatalogModule } from './catalog/catalog.module.js';
import { ConsoleModule } from './console/console.module.js';
import { Counter } from './decisions/counter.entity.js';
import { DecisionsModule } from './decisions/decisions.module.js';
import { DutiesModule } from './duties/duties.module.js';
import { Duty } from './duties/duty.entity.js';
import { ApiKey, Secret, SigningKey } from './keys/keys.entities.js';
import { KeysModule } from './keys/keys.module.js';
import { LedgerHead, Mark, RefusedTotal, StoredRecord, TreeNode } from './ledger/ledger.entities.js';
import { LedgerModule } from './ledger/ledger.module.js';
import type { Settings } from './platform/config/settings.js';
import { Database } from './platform/database/database.js';
import { PlatformModule } from './platform/platform.module.js';
import { PolicyDocument, PolicyVersion, StoredPolicy } from './policies/policies.entities.js';
import { PoliciesModule } from './policies/policies.module.js';
import { AuthzenModule } from './protocols/authzen/authzen.module.js';
import { GatewaysModule } from './protocols/gateways/gateways.module.js';
import { OAuthModule } from './protocols/oauth/oauth.module.js';
import { StoredMessage } from './protocols/uai/message.entity.js';
import { UaiModule } from './protocols/uai/uai.module.js';
import { UimModule } from './protocols/uim/uim.module.js';
import { Agreement, Token } from './tokens/tokens.entities.js';
import { TokensModule } from './tokens/tokens.module.js';

export const ENTITIES = [
  ...[LedgerHead, StoredRecord, TreeNode, Mark, RefusedTotal],
  ...[ApiKey, SigningKey, Secret],
  ...[Service, StoredIntent],
  ...[StoredPolicy, PolicyVersion, PolicyDocument],
  ...[Agent, AgentKey, Enrolment],
  ...[Agreement, Token, Counter, Duty, Balance],
  StoredMessage,
  ...ACTIVITY_ENTITIES,
];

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
