import { Module } from '@nestjs/common';
import { LedgerModule } from '../ledger/ledger.module.js';
import { CatalogController } from './catalog.controller.js';
import { Catalog } from './catalog.service.js';

@Module({ imports: [LedgerModule], controllers: [CatalogController], providers: [Catalog], exports: [Catalog] })
export class CatalogModule {}
