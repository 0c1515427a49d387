import { Module } from '@nestjs/common';
import { LedgerModule } from '../../ledger/ledger.module.js';
import { BillingController } from './billing.controller.js';
import { Billing } from './billing.service.js';

@Module({ imports: [LedgerModule], controllers: [BillingController], providers: [Billing], exports: [Billing] })
export class BillingModule {}
