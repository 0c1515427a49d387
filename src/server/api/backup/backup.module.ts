import { Module, type OnApplicationBootstrap } from '@nestjs/common';
import { isAwaitingResume } from '../../../domain/history/restore.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { LedgerModule } from '../../ledger/ledger.module.js';
import { log } from '../../../platform/log.js';
import { BackupController } from './backup.controller.js';

@Module({ imports: [LedgerModule], controllers: [BackupController] })
export class BackupModule implements OnApplicationBootstrap {
  constructor(private readonly ledger: Ledger) {}

  async onApplicationBootstrap(): Promise<void> {
    if (await this.ledger.read(({ state }) => isAwaitingResume(state))) {
      log.warn('This store was restored, and issues no token until you run `pat-authority resume`.');
    }
  }
}
