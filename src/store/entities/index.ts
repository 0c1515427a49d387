import { BalanceEntity, CounterEntity, DutyEntity } from './accounts.js';
import { ActivityTotalEntity } from './activity.js';
import { AgentEntity, AgentKeyEntity, EnrolmentEntity } from './agents.js';
import { IntentEntity, ServiceEntity } from './catalog.js';
import { AgreementEntity, TokenEntity } from './grants.js';
import { ApiKeyEntity, SecretEntity, SigningKeyEntity } from './keys.js';
import { DedupKeyEntity, RecordEntity, RefusedTotalEntity, TreeHeadEntity, TreeNodeEntity } from './ledger.js';
import { PolicyDocumentEntity, PolicyEntity, PolicyVersionEntity } from './policies.js';
import { UaiTaskEntity } from './uai.js';

export const ENTITIES = [
  ...[TreeHeadEntity, RecordEntity, TreeNodeEntity, DedupKeyEntity, RefusedTotalEntity],
  ...[ApiKeyEntity, SigningKeyEntity, SecretEntity],
  ...[ServiceEntity, IntentEntity],
  ...[PolicyEntity, PolicyVersionEntity, PolicyDocumentEntity],
  ...[AgentEntity, AgentKeyEntity, EnrolmentEntity],
  ...[AgreementEntity, TokenEntity, CounterEntity, DutyEntity, BalanceEntity],
  UaiTaskEntity,
  ActivityTotalEntity,
];
