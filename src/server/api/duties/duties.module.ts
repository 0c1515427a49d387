import { Module } from '@nestjs/common';
import { LedgerModule } from '../../ledger/ledger.module.js';
import { DutiesController } from './duties.controller.js';
import { Duties } from './duties.service.js';

@Module({ imports: [LedgerModule], controllers: [DutiesController], providers: [Duties] })
export class DutiesModule {}
