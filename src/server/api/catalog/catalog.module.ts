import { Module } from '@nestjs/common';
import { LedgerModule } from '../../ledger/ledger.module.js';
import { CatalogController } from './catalog.controller.js';
import { Catalog } from './catalog.service.js';
import { ImportController } from './import/import.controller.js';
import { Importer } from './import/importer.service.js';
import { IntentSearch } from './intent-search.service.js';

@Module({
  imports: [LedgerModule],
  controllers: [CatalogController, ImportController],
  providers: [Catalog, Importer, IntentSearch],
  exports: [Catalog, IntentSearch],
})
export class CatalogModule {}
