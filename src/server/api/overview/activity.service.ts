import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { REFUSAL_BY_CODE, REFUSALS, type UimCode } from '../../../lib/refusal.js';
import { DAY, SECOND, timestamp } from '../../../lib/time.js';
import { Settings } from '../../../platform/config/settings.js';
import { endIfFrozen } from '../../../store/database/time.js';
import { Records } from '../../ledger/records.service.js';
import { totalsOf } from '../billing/billing.service.js';
import { type Buckets, ceilTo, floorTo } from './buckets.js';
import type { Activity } from './overview.dto.js';
import { FRESH, NO_JIT, sliceOf, unsummed } from './sums.js';

/** The most slices of records that an answer sums for itself. */
const LONGEST_TAIL = 3;
const BUSIEST = 10;

const STORED = 'SELECT subject, start, key, allowed, denied, amount FROM activity WHERE';

// The period is from $3 to $4, in steps of $5 made of buckets of $6. Agents have most of the rows and are not shown
// over time, so theirs are read by the day for the whole days, which are from $7 to $8.
const SUMS = `
  WITH ${FRESH},
  totals AS (
    SELECT * FROM fresh
    UNION ALL ${STORED} subject IN ('code', 'currency') AND width_ms = $6 AND start >= $3 AND start < $4
    UNION ALL ${STORED} subject = 'agent' AND width_ms = $6 AND start >= $3 AND start < $7
    UNION ALL ${STORED} subject = 'agent' AND width_ms = ${DAY} AND start >= $7 AND start < $8
    UNION ALL ${STORED} subject = 'agent' AND width_ms = $6 AND start >= $8 AND start < $4),
  sums AS (
    SELECT subject, CASE WHEN subject <> 'agent' THEN start - start % $5 END AS start, key,
      sum(allowed)::bigint AS allowed, sum(denied)::bigint AS denied, sum(amount)::text AS amount
    FROM totals GROUP BY 1, 2, 3)
  SELECT * FROM sums WHERE subject <> 'agent'
  UNION ALL (SELECT * FROM sums WHERE subject = 'agent' ORDER BY allowed + denied DESC, key LIMIT ${BUSIEST})`;

interface Sum {
  subject: 'code' | 'currency' | 'agent';
  start: number | null;
  key: string;
  allowed: number;
  denied: number;
  amount: string;
}

/** Calls and charges over a period: the stored sums, and the latest records, which are not in them yet. */
@Injectable()
export class Activities {
  constructor(
    private readonly records: Records,
    private readonly settings: Settings,
    private readonly dataSource: DataSource,
  ) {}

  async during(buckets: Buckets): Promise<Activity> {
    const { from, to, step, width } = buckets;
    const span = await this.records.spanOf(buckets);
    const daysFrom = Math.min(ceilTo(from, DAY), to);
    const daysTo = Math.max(floorTo(to, DAY), daysFrom);
    // One snapshot, or a slice that is rolled up meanwhile would count twice.
    return this.dataSource.transaction('REPEATABLE READ', async (manager) => {
      await manager.query(endIfFrozen(10));
      const start = Math.max((await unsummed(manager)).start, span.start);
      const uncounted = span.end - start > LONGEST_TAIL * sliceOf(this.settings) ? span.end - start : 0;
      const tail = [start, uncounted ? start : span.end];
      await manager.query(NO_JIT);
      const sums = await manager.query<Sum[]>(SUMS, [...tail, from, to, step, width, daysFrom, daysTo]);
      return activityOf(buckets, sums, uncounted);
    });
  }
}

function activityOf({ from, to, step }: Buckets, sums: Sum[], uncounted_records: number): Activity {
  const charges = chargesIn(sums);
  const nothing = charges.map(({ currency }) => ({ currency, amount: '0' }));
  const byStart = new Map<number | null, Sum[]>();
  for (let start = from; start < to; start += step) byStart.set(start, []);
  for (const sum of sums) byStart.get(sum.start)?.push(sum);
  return {
    from: timestamp(from),
    to: timestamp(to),
    bucket_seconds: step / SECOND,
    uncounted_records,
    calls: callsIn(sums),
    charges,
    buckets: Array.from(byStart.values(), (within, place) => ({
      start: timestamp(from + place * step),
      ...callsIn(within),
      charges: totalsOf([...nothing, ...chargesIn(within)]),
    })),
    denials: denialsIn(sums),
    busiest_agents: about('agent', sums).map(({ key, allowed, denied }) => ({ agent_id: key, allowed, denied })),
  };
}

const about = (subject: Sum['subject'], sums: Sum[]): Sum[] => sums.filter((sum) => sum.subject === subject);

const chargesIn = (sums: Sum[]): Activity['charges'] =>
  totalsOf(about('currency', sums).map(({ key, amount }) => ({ currency: key, amount })));

const callsIn = (sums: Sum[]): Activity['calls'] =>
  about('code', sums).reduce(
    (total, { allowed, denied }) => ({ allowed: total.allowed + allowed, denied: total.denied + denied }),
    { allowed: 0, denied: 0 },
  );

function denialsIn(sums: Sum[]): Activity['denials'] {
  const counts = new Map<string, number>();
  for (const { key, denied } of about('code', sums)) if (denied) counts.set(key, (counts.get(key) ?? 0) + denied);
  return [...counts]
    .map(([code, count]) => ({ code, reason: REFUSALS[REFUSAL_BY_CODE[code as UimCode]].title, count }))
    .sort((a, b) => b.count - a.count || a.code.localeCompare(b.code));
}
