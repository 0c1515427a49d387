import { Module } from '@nestjs/common';
import { KeysModule } from '../../api/keys/keys.module.js';
import { LedgerModule } from '../../ledger/ledger.module.js';
import { TokensModule } from '../../api/tokens/tokens.module.js';
import { Clients } from './clients.service.js';
import { MetadataController } from './metadata.controller.js';
import { OAuthController } from './oauth.controller.js';

@Module({
  imports: [LedgerModule, KeysModule, TokensModule],
  controllers: [MetadataController, OAuthController],
  providers: [Clients],
})
export class OAuthModule {}
