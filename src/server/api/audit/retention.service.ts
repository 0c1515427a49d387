import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { Enrolments } from '../agents/enrolments.service.js';
import { TOKEN_RETENTION } from '../../../domain/tokens/grant-token.js';
import { Refusal } from '../../../lib/refusal.js';
import { OUTCOME_WINDOW } from '../../../domain/kernel/apply-usage.js';
import { HOUR, MINUTE } from '../../../lib/time.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { Records } from '../../ledger/records.service.js';
import { Scheduler } from '../../../platform/scheduler.js';
import { databaseTime } from '../../../store/database/time.js';
import type { PruneBody, Pruned } from './audit.dto.js';
import { Proofs } from './proofs.service.js';

const BATCH = 2000;

// An allowed call keeps its body for as long as its outcome can be reported, or its totals are not in their tables.
const PRUNE = `
  WITH pruned AS (
    UPDATE records SET leaf = sha256(decode('00', 'hex') || convert_to(body, 'UTF8')), body = NULL
    WHERE index >= $1 AND index < $2 AND kind = 'decision' AND body IS NOT NULL AND index <> ALL ($3)
      AND (code IS NOT NULL OR time < $4) AND index < (SELECT settled FROM ledger_head)
    RETURNING 1)
  SELECT count(*) FROM pruned`;

/** Each table that traffic makes grow, with the condition under which a row decides nothing any more at the time $1. */
const SPENT = {
  dedupKeys: 'until < $1',
  counters: 'until < $1',
  // The first condition follows from the second, and has an index.
  tokens: `expires_at < $1::bigint - ${TOKEN_RETENTION} AND chain_ends_at < $1::bigint - ${TOKEN_RETENTION}`,
};

@Injectable()
export class Retention implements OnApplicationBootstrap {
  constructor(
    private readonly ledger: Ledger,
    private readonly records: Records,
    private readonly proofs: Proofs,
    private readonly enrolments: Enrolments,
    private readonly scheduler: Scheduler,
    private readonly dataSource: DataSource,
  ) {}

  onApplicationBootstrap(): void {
    this.scheduler.every(MINUTE, 'sweep spent rows', () => this.sweep());
  }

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

  private async sweep(): Promise<void> {
    await this.enrolments.sweep();
    const now = await databaseTime(this.dataSource);
    for (const [table, spent] of Object.entries(SPENT)) {
      // A row that the writer has just put back into use is locked, or no longer meets the condition.
      const query = `DELETE FROM ${table} WHERE ctid = ANY (ARRAY(SELECT ctid FROM ${table} WHERE ${spent} LIMIT ${BATCH} FOR UPDATE SKIP LOCKED))`;
      for (let deleted = BATCH; deleted === BATCH && !this.scheduler.stopping;) {
        // An hour late, so that no replica whose clock is behind still needs the row.
        [, deleted] = await this.dataSource.query<[unknown, number]>(query, [now - HOUR]);
      }
    }
  }
}
