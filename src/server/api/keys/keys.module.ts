import { Module } from '@nestjs/common';
import { LedgerModule } from '../../ledger/ledger.module.js';
import { AccessControl } from './access.js';
import { ApiKeysController } from './api-keys.controller.js';
import { ApiKeys } from './api-keys.service.js';
import { KeySetController } from './key-set.controller.js';
import { Secrets } from './secrets.service.js';
import { SigningKeysController } from './signing-keys.controller.js';
import { SigningKeys } from './signing-keys.service.js';

@Module({
  imports: [LedgerModule],
  controllers: [ApiKeysController, KeySetController, SigningKeysController],
  providers: [Secrets, SigningKeys, ApiKeys, AccessControl],
  exports: [Secrets, SigningKeys, ApiKeys],
})
export class KeysModule {}
