import { type DynamicModule, Module } from '@nestjs/common';
import { AgentEntity, AgentKeyEntity, EnrolmentEntity } from '../store/entities/agents.js';
import { AgentsModule } from './api/agents/agents.module.js';
import { ACTIVITY_ENTITIES } from '../store/entities/activity.js';
import { AuditModule } from './api/audit/audit.module.js';
import { BackupModule } from './api/backup/backup.module.js';
import { BalanceEntity } from '../store/entities/accounts.js';
import { BillingModule } from './api/billing/billing.module.js';
import { ServiceEntity, IntentEntity } from '../store/entities/catalog.js';
import { CatalogModule } from './api/catalog/catalog.module.js';
import { ConsoleModule } from './console/console.module.js';
import { CounterEntity } from '../store/entities/accounts.js';
import { DecisionsModule } from './api/decisions/decisions.module.js';
import { DutiesModule } from './api/duties/duties.module.js';
import { DutyEntity } from '../store/entities/accounts.js';
import { ApiKeyEntity, SecretEntity, SigningKeyEntity } from '../store/entities/keys.js';
import { KeysModule } from './api/keys/keys.module.js';
import {
  TreeHeadEntity,
  DedupKeyEntity,
  RefusedTotalEntity,
  RecordEntity,
  TreeNodeEntity,
} from '../store/entities/ledger.js';
import { LedgerModule } from './ledger/ledger.module.js';
import type { Settings } from '../platform/config/settings.js';
import { Database } from '../store/database/database.js';
import { PlatformModule } from './platform.module.js';
import { PolicyDocumentEntity, PolicyVersionEntity, PolicyEntity } from '../store/entities/policies.js';
import { PoliciesModule } from './api/policies/policies.module.js';
import { AuthzenModule } from './protocols/authzen/authzen.module.js';
import { GatewaysModule } from './protocols/gateways/gateways.module.js';
import { OAuthModule } from './protocols/oauth/oauth.module.js';
import { StoredMessage } from '../store/entities/uai.js';
import { UaiModule } from './protocols/uai/uai.module.js';
import { UimModule } from './protocols/uim/uim.module.js';
import { AgreementEntity, TokenEntity } from '../store/entities/grants.js';
import { TokensModule } from './api/tokens/tokens.module.js';

export const ENTITIES = [
  ...[TreeHeadEntity, RecordEntity, TreeNodeEntity, DedupKeyEntity, RefusedTotalEntity],
  ...[ApiKeyEntity, SigningKeyEntity, SecretEntity],
  ...[ServiceEntity, IntentEntity],
  ...[PolicyEntity, PolicyVersionEntity, PolicyDocumentEntity],
  ...[AgentEntity, AgentKeyEntity, EnrolmentEntity],
  ...[AgreementEntity, TokenEntity, CounterEntity, DutyEntity, BalanceEntity],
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
