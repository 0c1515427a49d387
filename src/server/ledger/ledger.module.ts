import { randomBytes } from 'node:crypto';
import { Module, type OnModuleInit } from '@nestjs/common';
import { RECORD_FORMAT } from '../../domain/kernel/records.js';
import { Settings } from '../../platform/config/settings.js';
import { Database } from '../../store/database/database.js';
import { HealthController } from './health.controller.js';
import { Ledger } from '../../store/ledger/ledger.js';
import { PolicyDocuments } from './policy-documents.js';
import { PolicyLoader } from './policy-loader.js';
import { PostgresStore } from '../../store/ledger/postgres-store.js';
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

  /** Rules can name intents by the public URL, so a replay needs it too. */
  async onModuleInit(): Promise<void> {
    const { issuer } = this.settings;
    const newOrigin = `${new URL(issuer).host}/ledger/${randomBytes(6).toString('hex')}`;
    await this.ledger.run((tx) => {
      const [service] = tx.state.services.of().values();
      if (service?.issuers.includes(issuer)) return;
      tx.append({ kind: 'deployment', format: RECORD_FORMAT, origin: service?.origin ?? newOrigin, issuer });
    });
  }
}
