import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { OUTCOME_WINDOW } from '../../../domain/billing/outcome.js';
import { markerOf } from '../../../domain/kernel/record-text.js';
import { Refusal } from '../../../lib/refusal.js';
import { IF_NOT_SUPERSEDED } from '../../../store/database/migrations.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { Records } from '../../ledger/records.service.js';
import type { PruneBody, Pruned } from './audit.dto.js';
import { Proofs } from './proofs.service.js';

const BATCH = 2000;

// A decision is not pruned while its outcome can still be reported, its idempotency key can still be replayed, or its
// totals have not been flushed to their tables.
const PRUNE = `
  WITH pruned AS (
    UPDATE records SET leaf = sha256(decode('00', 'hex') || convert_to(body, 'UTF8')), body = NULL
    WHERE index >= $1 AND index < $2 AND kind = 'decision' AND body IS NOT NULL AND index <> ALL ($3)
      AND (time < $4 OR (code IS NOT NULL AND strpos(body, '${markerOf('repeat')}') = 0))
      AND index < (SELECT flushed FROM tree_head) AND ${IF_NOT_SUPERSEDED}
    RETURNING 1)
  SELECT count(*) FROM pruned`;

@Injectable()
export class Retention {
  constructor(
    private readonly ledger: Ledger,
    private readonly records: Records,
    private readonly proofs: Proofs,

    private readonly dataSource: DataSource,
  ) {}

  /** The caller vouches that it holds a verified archive with this root. */
  async prune({ before, root, keep }: PruneBody, by: string): Promise<Pruned> {
    await this.proofs.sizeUpTo(before, '/before');
    if ((await this.proofs.rootAt(before)).toString('base64') !== root) {
      throw Refusal.at(
        '/root',
        `This is not the root of the first ${before} records, so the archive is not of this ledger.`,
        'conflict',
      );
    }
    const earlier = await this.records.prunedBefore();
    if (before < earlier)
      throw Refusal.at('/before', `The ledger is already pruned up to record ${earlier}.`, 'conflict');
    const { index: record } = await this.ledger.run((tx) => tx.append({ kind: 'prune', by, before, root }));

    const kept = keep.toSorted((a, b) => b - a);
    let pruned = 0;
    for (let start = 0; start < before; start += BATCH) {
      const end = Math.min(start + BATCH, before);
      const spared = kept.splice(kept.findLastIndex((index) => index >= end) + 1);
      const [{ count }] = await this.dataSource.query<[{ count: number }]>(PRUNE, [
        start,
        end,
        spared,
        Date.now() - OUTCOME_WINDOW,
      ]);
      pruned += count;
    }
    return { record, pruned };
  }
}
