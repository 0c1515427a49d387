import { Module } from '@nestjs/common';
import { LedgerModule } from '../../ledger/ledger.module.js';
import { PoliciesModule } from '../../policies/policies.module.js';
import { TokensModule } from '../../tokens/tokens.module.js';
import { PatController } from './pat.controller.js';
import { PolicyController } from './policy.controller.js';

@Module({ imports: [LedgerModule, PoliciesModule, TokensModule], controllers: [PolicyController, PatController] })
export class UimModule {}
