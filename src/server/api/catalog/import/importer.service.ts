import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { keepingProhibitions } from '../../../../domain/catalog/intent.js';
import type { Conversion } from '../../../../domain/catalog/import/draft.js';
import { type Saved, saveImported } from '../../../../domain/catalog/import/save.js';
import { Refusal } from '../../../../lib/refusal.js';
import { Ledger } from '../../../../store/ledger/ledger.js';
import type { Sender } from '../../../../platform/fairness/sender.js';
import { type TaskRunner, Workers } from '../../../../platform/workers/workers.js';
import { versionsStillSigned } from '../intent-checks.js';
import type { ImportQuery } from './import.dto.js';
import type * as tasks from './import.tasks.js';

export interface ImportReport extends Saved, Pick<Conversion, 'format' | 'warnings'> {
  dry_run: boolean;
}

/** Thrown from a command, so that the ledger drops its records. */
class DryRun extends Error {
  constructor(readonly saved: Saved) {
    super();
  }
}

@Injectable()
export class Importer {
  private readonly inWorker: TaskRunner<typeof tasks>;

  constructor(
    private readonly ledger: Ledger,
    private readonly dataSource: DataSource,
    workers: Workers,
  ) {
    this.inWorker = workers.tasksIn(new URL('import.tasks.js', import.meta.url), 'drafts');
  }

  async import(
    text: string,
    { dry_run = false, ...options }: ImportQuery,
    by: string,
    sender: Sender,
  ): Promise<ImportReport> {
    if (options.server && !URL.canParse(options.server)) throw Refusal.at('/server', '`server` is not a URL.');
    const { format, candidates, skipped, warnings } = await this.inWorker(sender, 'read', { text, options });
    const stillSigned = await versionsStillSigned(this.dataSource);
    const saved = await this.ledger
      .run((tx) => {
        const outcome = keepingProhibitions(tx, stillSigned, () => saveImported(tx, format, candidates, by));
        if (dry_run) throw new DryRun(outcome);
        return outcome;
      })
      .catch((error: unknown) => {
        if (error instanceof DryRun) return error.saved;
        throw error;
      });
    return { format, dry_run, ...saved, skipped: [...skipped, ...saved.skipped], warnings };
  }
}
