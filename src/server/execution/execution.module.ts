import { Module } from '@nestjs/common';
import { DecisionsModule } from '../api/decisions/decisions.module.js';
import { KeysModule } from '../api/keys/keys.module.js';
import { LedgerModule } from '../ledger/ledger.module.js';
import { TokensModule } from '../api/tokens/tokens.module.js';
import { Backends } from './backends.service.js';
import { Executor } from './executor.service.js';
import { CallParameters } from './parameters.service.js';

@Module({
  imports: [LedgerModule, KeysModule, TokensModule, DecisionsModule],
  providers: [Backends, CallParameters, Executor],
  exports: [Executor],
})
export class ExecutionModule {}
