import { randomBytes } from 'node:crypto';
import { Module, type OnModuleInit } from '@nestjs/common';
import { deploy } from '../../domain/history/deployment.js';
import { Settings } from '../../platform/config/settings.js';
import { Database } from '../../store/database/database.js';
import { Ledger } from '../../store/ledger/ledger.js';
import { PostgresStore } from '../../store/ledger/postgres-store.js';
import { HealthController } from './health.controller.js';
import { PolicyDocuments } from './policy-documents.js';
import { PolicyLoader } from './policy-loader.js';
import { RecordSearch } from './record-search.service.js';
import { RecordsController } from './records.controller.js';
import { Records } from './records.service.js';

@Module({
  controllers: [RecordsController, HealthController],
  providers: [
    {
      provide: Ledger,
      inject: [Database, PolicyLoader],
      useFactory: ({ dataSource, forWriter }: Database, policies: PolicyLoader) =>
        new Ledger(new PostgresStore(dataSource, forWriter), policies),
    },
    PolicyDocuments,
    PolicyLoader,
    Records,
    RecordSearch,
  ],
  exports: [Ledger, PolicyDocuments, PolicyLoader, Records],
})
export class LedgerModule implements OnModuleInit {
  constructor(
    private readonly ledger: Ledger,
    private readonly settings: Settings,
  ) {}

  /** Runs before any other module writes, since a ledger of an earlier release must be upgraded first. */
  async onModuleInit(): Promise<void> {
    const { issuer } = this.settings;
    const newOrigin = `${new URL(issuer).host}/ledger/${randomBytes(6).toString('hex')}`;
    await this.ledger.run((tx) => deploy(tx, issuer, newOrigin));
  }
}
