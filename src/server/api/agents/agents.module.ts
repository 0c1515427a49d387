import { Module } from '@nestjs/common';
import { LedgerModule } from '../../ledger/ledger.module.js';
import { AgentsController } from './agents.controller.js';
import { Agents } from './agents.service.js';
import { Enrolments } from './enrolments.service.js';

@Module({
  imports: [LedgerModule],
  controllers: [AgentsController],
  providers: [Agents, Enrolments],
  exports: [Agents, Enrolments],
})
export class AgentsModule {}
