import { Module } from '@nestjs/common';
import { KeysModule } from '../keys/keys.module.js';
import { LedgerModule } from '../../ledger/ledger.module.js';
import { TokensModule } from '../tokens/tokens.module.js';
import { DecisionsController } from './decisions.controller.js';
import { Decisions } from './decisions.service.js';
import { DenialTally } from './denial-tally.js';

@Module({
  imports: [LedgerModule, KeysModule, TokensModule],
  controllers: [DecisionsController],
  providers: [Decisions, DenialTally],
  exports: [Decisions],
})
export class DecisionsModule {}
