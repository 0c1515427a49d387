import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { TOKEN_RETENTION } from '../../domain/tokens/grant-token.js';
import { HOUR, MINUTE } from '../../lib/time.js';
import { Scheduler } from '../../platform/scheduler.js';
import { IF_NOT_SUPERSEDED } from '../../store/database/migrations.js';
import { databaseTime } from '../../store/database/time.js';
import { ENROLMENT_LIFETIME } from '../api/agents/enrolments.service.js';

const BATCH = 2000;

/** Each table that traffic makes grow, with the condition under which a row decides nothing any more at the time $1. */
const SPENT = {
  dedup_keys: 'until < $1',
  usage_counters: 'until < $1',
  // The first condition follows from the second, and has an index.
  issued_tokens: `expires_at < $1::bigint - ${TOKEN_RETENTION} AND chain_ends_at < $1::bigint - ${TOKEN_RETENTION}`,
  enrolment_requests: `requested_at < $1::bigint - ${ENROLMENT_LIFETIME}`,
};

/** Deletes the rows that decide nothing any more. */
@Injectable()
export class Sweep implements OnApplicationBootstrap {
  constructor(
    private readonly scheduler: Scheduler,
    private readonly dataSource: DataSource,
  ) {}

  onApplicationBootstrap(): void {
    this.scheduler.every(MINUTE, 'sweep spent rows', () => this.sweep());
  }

  private async sweep(): Promise<void> {
    const now = await databaseTime(this.dataSource);
    for (const [table, spent] of Object.entries(SPENT)) {
      // A row that the writer has just put back into use is locked, or no longer meets the condition.
      const query = `
        DELETE FROM ${table} WHERE ${IF_NOT_SUPERSEDED}
          AND ctid = ANY (ARRAY(SELECT ctid FROM ${table} WHERE ${spent} LIMIT ${BATCH} FOR UPDATE SKIP LOCKED))`;
      for (let deleted = BATCH; deleted === BATCH && !this.scheduler.stopping;) {
        // An hour late, so that no replica whose clock is behind still needs the row.
        [, deleted] = await this.dataSource.query<[unknown, number]>(query, [now - HOUR]);
      }
    }
  }
}
