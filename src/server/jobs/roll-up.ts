import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { MINUTE, SECOND } from '../../lib/time.js';
import { Settings } from '../../platform/config/settings.js';
import { Scheduler } from '../../platform/scheduler.js';
import { IF_NOT_SUPERSEDED } from '../../store/database/migrations.js';
import { databaseTime, endIfFrozen } from '../../store/database/time.js';
import { Ledger } from '../../store/ledger/ledger.js';
import { keptAt } from '../api/overview/buckets.js';
import { FRESH, IS_CURSOR, NO_JIT, sliceOf, unsummed } from '../api/overview/sums.js';
import type { IndexRange } from '../ledger/records.service.js';

/** Less than a slice waits this long, since each statement rewrites the rows of every agent that called. */
const LONGEST_WAIT = 5 * SECOND;
/** While calls are being decided, a rest after each statement is this many times as long as the statement. */
const REST = 9;
const LONGEST_REST = 2 * SECOND;
const EXPIRED_AT_ONCE = 2000;

const START = `INSERT INTO activity VALUES ('cursor', 0, 0, '', 0, 0, 0) ON CONFLICT DO NOTHING`;

// Of replicas that try the same slice, one moves the cursor; the others wait for its row, then match nothing.
const CLAIM = `UPDATE activity SET amount = $2 WHERE ${IS_CURSOR} AND amount = $1 AND ${IF_NOT_SUPERSEDED}`;

const ADD = `
  WITH ${FRESH}
  INSERT INTO activity AS stored
  SELECT subject, width, start - start % width, key, sum(allowed), sum(denied), sum(amount)
  FROM fresh JOIN unnest($3::bigint[], $4::bigint[]) AS kept (width, oldest) ON start >= oldest GROUP BY 1, 2, 3, 4
  ON CONFLICT (subject, width_ms, start, key) DO UPDATE SET allowed = stored.allowed + excluded.allowed,
    denied = stored.denied + excluded.denied, amount = stored.amount + excluded.amount`;

const EXPIRE = `
  DELETE FROM activity WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM activity WHERE subject IN ('code', 'currency', 'agent') AND width_ms = $1 AND start < $2
      AND ${IF_NOT_SUPERSEDED}
    LIMIT ${EXPIRED_AT_ONCE} FOR UPDATE SKIP LOCKED))`;

/** Adds committed records to the `activity` table, each exactly once, away from the path of calls. */
@Injectable()
export class RollUp implements OnApplicationBootstrap {
  private readonly slice: number;
  private caughtUpAt = 0;

  constructor(
    private readonly ledger: Ledger,
    private readonly scheduler: Scheduler,
    private readonly dataSource: DataSource,
    settings: Settings,
  ) {
    this.slice = sliceOf(settings);
  }

  onApplicationBootstrap(): void {
    this.scheduler.every(SECOND, 'roll up activity', () => this.catchUp());
    this.scheduler.every(10 * MINUTE, 'expire activity', () => this.expire());
  }

  private async catchUp(): Promise<void> {
    while (!this.scheduler.stopping) {
      const { start, end } = await unsummed(this.dataSource.manager);
      if (end - start >= this.slice) {
        await this.givingWay(() => this.add({ start, end: start + this.slice }));
        continue;
      }
      if (start < end && Date.now() - this.caughtUpAt >= LONGEST_WAIT) {
        await this.add({ start, end });
        this.caughtUpAt = Date.now();
      }
      return;
    }
  }

  private add({ start, end }: IndexRange): Promise<void> {
    return this.dataSource.transaction('READ COMMITTED', async (manager) => {
      await manager.query(endIfFrozen(3));
      if (start === 0) await manager.query(START);
      const [, claimed] = await manager.query<[unknown, number]>(CLAIM, [start, end]);
      if (!claimed) return;
      await manager.query(NO_JIT);
      await manager.query(ADD, [start, end, ...keptAt(await databaseTime(manager))]);
    });
  }

  private async expire(): Promise<void> {
    const [widths, oldest] = keptAt(await databaseTime(this.dataSource));
    for (const [place, width] of widths.entries()) {
      for (let deleted = EXPIRED_AT_ONCE; deleted === EXPIRED_AT_ONCE && !this.scheduler.stopping;) {
        [, deleted] = await this.givingWay(() =>
          this.dataSource.query<[unknown, number]>(EXPIRE, [width, oldest[place]]),
        );
      }
    }
  }

  private async givingWay<Result>(work: () => Promise<Result>): Promise<Result> {
    const { commits } = this.ledger;
    const began = performance.now();
    const result = await work();
    const took = performance.now() - began;
    // A call that waited for the connection needs a moment to show itself.
    await this.scheduler.rest(Math.min(took / REST, LONGEST_REST));
    if (this.ledger.commits !== commits) await this.scheduler.rest(Math.min(took * REST, LONGEST_REST));
    return result;
  }
}
