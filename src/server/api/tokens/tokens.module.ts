import { Module } from '@nestjs/common';
import { AgentsModule } from '../agents/agents.module.js';
import { KeysModule } from '../keys/keys.module.js';
import { LedgerModule } from '../../ledger/ledger.module.js';
import { AgentSenders } from './agent-senders.js';
import { Grants } from './grants.service.js';
import { Issuer } from './issuer.service.js';
import { Pats } from './pats.service.js';
import { SignedPolicies } from './signed-policies.service.js';
import { TokensController } from './tokens.controller.js';

@Module({
  imports: [LedgerModule, KeysModule, AgentsModule],
  controllers: [TokensController],
  providers: [AgentSenders, SignedPolicies, Pats, Issuer, Grants],
  exports: [Pats, Issuer],
})
export class TokensModule {}
